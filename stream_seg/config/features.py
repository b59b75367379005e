"""The `[analysis.features]` table: how the named features are computed."""

from typing import Annotated, Literal

from msgspec import Meta

from stream_seg.config.table import Table
from stream_seg.errors import SettingsError

Window = Literal[
    "rectangular", "hann", "hamming", "bartlett", "triangular", "bartlett_hann", "blackman", "blackman_harris"
]
Share = Annotated[float, Meta(ge=0, le=1)]


class FeatureSettings(Table, frozen=True):
    domain: Literal["time", "frequency", "peak", "harmonic"] = "time"
    spectrum: Literal["magnitude", "log_magnitude", "power", "log_power"] = "magnitude"
    window: Window = "hann"
    rolloff_share: Share = 0.85
    mel_bands: Annotated[int, Meta(ge=1, le=128)] = 40
    mfcc_count: Annotated[int, Meta(ge=1, le=128)] = 13
    # A longer window finds lower pitches and closer peaks, but follows a melody later.
    pitch_window_samples: Literal[1024, 2048, 4096, 8192] = 2048
    # A higher threshold finds a pitch in noisier sound, and more often one an octave too high.
    pitch_threshold: Share = 0.15
    # Just above the side lobes of the Hann window, which would otherwise count as peaks.
    peak_threshold: Share = 0.03
    # A wider tolerance follows a piano's stretched partials, and takes in more peaks of other notes.
    harmonic_tolerance: Annotated[float, Meta(ge=0, le=0.5)] = 0.2

    def __post_init__(self) -> None:
        if self.mfcc_count > self.mel_bands:
            raise SettingsError(f"mfcc_count ({self.mfcc_count}) must not exceed mel_bands ({self.mel_bands})")
