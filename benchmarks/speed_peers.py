"""The reference set in other libraries, each written as its own documentation would have a careful user write it.

Every `with_` function returns a pair of callables: one for a single block, and one for a whole array.
"""

import ctypes
import ctypes.util
import math
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from stream_seg.audio import BLOCK_SIZE, SAMPLE_RATE, Samples

Work = Callable[[Samples], object]

BINS = BLOCK_SIZE // 2 + 1
MEL_BANDS, MFCC_COUNT, ROLLOFF_SHARE = 40, 13, 0.85
# NumPy is fastest when a batch's temporary arrays stay in the cache.
NUMPY_BATCH_BLOCKS = 256


def each_block(work: Work) -> Work:
    return lambda samples: [work(block) for block in samples.reshape(-1, BLOCK_SIZE)]


def with_numpy() -> tuple[Work, Work]:
    import librosa
    import scipy.fft
    import scipy.signal

    window = scipy.signal.get_window("hann", BLOCK_SIZE).astype(np.float32)
    hz = np.fft.rfftfreq(BLOCK_SIZE, 1 / SAMPLE_RATE).astype(np.float32)
    powers_of_hz = np.stack([np.ones_like(hz), hz, hz * hz], axis=1)
    hz_mean, hz_scatter = hz.mean(), hz.var() * BINS
    mel = np.ascontiguousarray(librosa.filters.mel(sr=SAMPLE_RATE, n_fft=BLOCK_SIZE, n_mels=MEL_BANDS).T)
    cosines = (10 * scipy.fft.dct(np.eye(MEL_BANDS), norm="ortho")[:, :MFCC_COUNT]).astype(np.float32)
    averaging = np.full(BINS, 1 / BINS, np.float32)

    def one(block: Samples) -> object:
        """Scalars where the batch has arrays, since each call into NumPy costs more than its arithmetic."""
        magnitude = np.maximum(np.abs(scipy.fft.rfft(block * window)), 1e-10)
        total, first, second = magnitude.dot(powers_of_hz).tolist()
        centroid, negative = first / total, block < 0
        return (
            centroid,
            math.sqrt(max(second / total - centroid * centroid, 0)),
            hz[magnitude.cumsum().searchsorted(ROLLOFF_SHARE * total)],
            math.exp(np.log(magnitude).dot(averaging)) * BINS / total,
            (centroid - hz_mean) / hz_scatter,
            math.sqrt(block.dot(block) / BLOCK_SIZE),
            np.count_nonzero(negative[1:] != negative[:-1]) / BLOCK_SIZE,
            np.log10(np.maximum((magnitude * magnitude).dot(mel), 1e-10)).dot(cosines),
        )

    def batch(samples: Samples) -> Samples:
        blocks = samples.reshape(-1, BLOCK_SIZE)
        rows = np.empty((len(blocks), 7 + MFCC_COUNT), np.float32)
        magnitude = np.abs(scipy.fft.rfft(blocks * window, overwrite_x=True))
        np.maximum(magnitude, 1e-10, out=magnitude)
        total, first, second = (magnitude @ powers_of_hz).T
        rows[:, 0] = centroid = first / total
        rows[:, 1] = np.sqrt(np.maximum(second / total - centroid * centroid, 0))
        rows[:, 2] = hz[(magnitude.cumsum(axis=1) >= ROLLOFF_SHARE * total[:, None]).argmax(axis=1)]
        rows[:, 3] = np.exp(np.log(magnitude) @ averaging) * BINS / total
        rows[:, 4] = (centroid - hz_mean) / hz_scatter
        rows[:, 5] = np.sqrt(np.einsum("ij,ij->i", blocks, blocks) / BLOCK_SIZE)
        negative = blocks < 0
        rows[:, 6] = (negative[:, 1:] != negative[:, :-1]).sum(axis=1, dtype=np.uint16) / BLOCK_SIZE
        rows[:, 7:] = np.log10(np.maximum(np.square(magnitude, out=magnitude) @ mel, 1e-10)) @ cosines
        return rows

    def whole(samples: Samples) -> Samples:
        step = NUMPY_BATCH_BLOCKS * BLOCK_SIZE
        return np.concatenate([batch(samples[start : start + step]) for start in range(0, len(samples), step)])

    return one, whole


def with_aubio() -> tuple[Work, Work]:
    """aubio has no flatness, so it does less than the others."""
    import aubio

    transform = aubio.pvoc(BLOCK_SIZE, BLOCK_SIZE)
    centroid, spread, rolloff, slope = (
        aubio.specdesc(name, BLOCK_SIZE) for name in ("centroid", "spread", "rolloff", "slope")
    )
    mfcc = aubio.mfcc(BLOCK_SIZE, MEL_BANDS, MFCC_COUNT, SAMPLE_RATE)

    def one(block: Samples) -> object:
        spectrum = transform(block)
        return (
            centroid(spectrum)[0], spread(spectrum)[0], rolloff(spectrum)[0], slope(spectrum)[0],
            aubio.level_lin(block), aubio.zero_crossing_rate(block), mfcc(spectrum).copy(),
        )  # fmt: skip

    return one, each_block(one)


def _essentia_algorithms(mode: object) -> dict[str, object]:
    nyquist = SAMPLE_RATE / 2
    parameters = {
        "Windowing": {"type": "hann", "size": BLOCK_SIZE},
        "Spectrum": {"size": BLOCK_SIZE},
        "Centroid": {"range": nyquist},
        "CentralMoments": {"range": nyquist},
        "RollOff": {"cutoff": ROLLOFF_SHARE},
        "Flatness": {},
        "Decrease": {"range": nyquist},
        "RMS": {},
        "ZeroCrossingRate": {},
        "MFCC": {"inputSize": BINS, "numberBands": MEL_BANDS, "highFrequencyBound": nyquist},
    }
    return {name: getattr(mode, name)(**values) for name, values in parameters.items()}


def with_essentia() -> tuple[Work, Work]:
    import essentia

    essentia.log.infoActive = False
    import essentia.standard
    import essentia.streaming

    window, transform, *spectral, rms, zcr, mfcc = _essentia_algorithms(essentia.standard).values()

    def one(block: Samples) -> object:
        spectrum = transform(window(block))
        return [algorithm(spectrum) for algorithm in spectral], rms(block), zcr(block), mfcc(spectrum)

    folder = TemporaryDirectory()

    def whole(samples: Samples) -> object:
        """The streaming mode runs all in C++. It is quick only from a file, which is written once per array."""
        path = Path(folder.name, f"{samples.ctypes.data}.wav")
        if not path.exists():
            soundfile.write(path, samples, SAMPLE_RATE, "FLOAT")
        source, pool = essentia.streaming.MonoLoader(filename=str(path)), essentia.Pool()
        cutter = essentia.streaming.FrameCutter(frameSize=BLOCK_SIZE, hopSize=BLOCK_SIZE, startFromZero=True)
        network = _essentia_algorithms(essentia.streaming)
        source.audio >> cutter.signal
        for name, algorithm in network.items():
            reads_samples = name in ("Windowing", "RMS", "ZeroCrossingRate")
            feed = cutter if reads_samples else network["Windowing" if name == "Spectrum" else "Spectrum"]
            getattr(feed, feed.outputNames()[0]) >> getattr(algorithm, algorithm.inputNames()[0])
            if name not in ("Windowing", "Spectrum"):
                for output in algorithm.outputNames():
                    getattr(algorithm, output) >> (None if output == "bands" else (pool, name))
        essentia.run(source)
        return pool

    return one, whole


def with_librosa() -> tuple[Work, Work]:
    import librosa
    from librosa import feature

    mel = librosa.filters.mel(sr=SAMPLE_RATE, n_fft=BLOCK_SIZE, n_mels=MEL_BANDS)
    framing = {"hop_length": BLOCK_SIZE, "center": False}

    def whole(samples: Samples) -> object:
        magnitude = np.abs(librosa.stft(samples, n_fft=BLOCK_SIZE, **framing))
        centroid = feature.spectral_centroid(S=magnitude, sr=SAMPLE_RATE)
        return (
            centroid,
            feature.spectral_bandwidth(S=magnitude, sr=SAMPLE_RATE, centroid=centroid),
            feature.spectral_rolloff(S=magnitude, sr=SAMPLE_RATE, roll_percent=ROLLOFF_SHARE),
            feature.spectral_flatness(S=magnitude, power=1),
            feature.poly_features(S=magnitude, sr=SAMPLE_RATE),
            feature.rms(y=samples, frame_length=BLOCK_SIZE, **framing),
            feature.zero_crossing_rate(samples, frame_length=BLOCK_SIZE, **framing),
            feature.mfcc(S=librosa.power_to_db(mel @ magnitude**2, top_db=None), n_mfcc=MFCC_COUNT),
        )

    return whole, whole


def bare_fftw() -> Work:
    """One 512-point transform per block, on FFTW's best plan. It always reads one block, from the nearest cache."""
    library = ctypes.util.find_library("fftw3f")
    if library is None:
        raise ModuleNotFoundError(name="FFTW (Debian: libfftw3-single3)")
    fftw, pointer, integer = ctypes.CDLL(library), ctypes.c_void_p, ctypes.c_int
    fftw.fftwf_alloc_real.restype = fftw.fftwf_plan_many_dft_r2c.restype = pointer
    fftw.fftwf_plan_many_dft_r2c.argtypes = [
        integer,
        pointer,
        integer,
        *[pointer, pointer, integer, integer] * 2,
        integer,
    ]
    fftw.fftwf_execute.argtypes = [pointer]
    repeats, patient = 64, 1 << 5
    block, bins = (fftw.fftwf_alloc_real(ctypes.c_size_t(count)) for count in (BLOCK_SIZE, 2 * BINS))
    size = ctypes.byref(integer(BLOCK_SIZE))
    plan = fftw.fftwf_plan_many_dft_r2c(1, size, repeats, block, None, 1, 0, bins, None, 1, 0, patient)

    def whole(samples: Samples) -> None:
        ctypes.memmove(block, samples.ctypes.data, BLOCK_SIZE * samples.itemsize)
        for _ in range(len(samples) // BLOCK_SIZE // repeats):
            fftw.fftwf_execute(plan)

    return whole
