import numpy as np

from stream_seg.audio import Chunk
from stream_seg.web.live.spectrogram import BANDS, Spectrogram
from tests.support import music


def picture(*, watched):
    """Three seconds of a low tone, a gap of two, and three of a high one, at eight columns a second."""
    spectrogram = Spectrogram(10, 80, 2)
    for began, hertz in ((0, 200), (5, 4000)):
        for number, samples in enumerate(music.tone(3, hertz).reshape(15, -1, 1)):
            spectrogram.add(Chunk(samples, 44100), began + number / 5)
            if watched:
                spectrogram.since(0)
    return np.frombuffer(spectrogram.since(0)[1], np.uint8).reshape(-1, BANDS)


def test_the_picture_shows_tones_and_gaps_whether_or_not_a_browser_was_watching():
    columns = picture(watched=False)
    peaks = np.geomspace(40, 16_000, BANDS + 1)[columns.argmax(axis=1)]
    np.testing.assert_allclose(peaks[:24], 200, rtol=0.15)
    assert not columns[24:40].any()
    np.testing.assert_allclose(peaks[40:], np.full(24, 4000), rtol=0.15)
    np.testing.assert_array_equal(columns, picture(watched=True))
