"""Named features of each block of samples."""

from collections.abc import Iterable
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from stream_seg.analysis.kernels import ffi, lib
from stream_seg.audio import BLOCK_SIZE, Samples
from stream_seg.config.feature_choice import Feature, FeatureFunction, checked_feature
from stream_seg.config.features import FeatureSettings
from stream_seg.config.table import convert
from stream_seg.errors import InputError, SettingsError

Rows = NDArray[np.float32]

# Looked up once, since a block's features take no longer than a dozen attribute look-ups.
_ARRAY = np.ndarray
_FLOAT32 = np.dtype(np.float32)
_ONE_BLOCK = (BLOCK_SIZE,)
_FLOATS = ffi.typeof("float[]")
_from_buffer = ffi.from_buffer
_process = lib.ss_extractor_process

# Functions get their blocks in runs of this many samples, so that long audio is never copied whole.
_FUNCTION_RUN_SAMPLES = 256 * BLOCK_SIZE


class Extractor:
    """Computes the chosen features, and only those, for each 512 samples of mono audio at 44.1 kHz.

    >>> extractor = Extractor(["centroid", "mfcc"])
    >>> rows = extractor.process(np.zeros(44_100, np.float32))
    >>> rows.shape, rows[:, extractor.columns["mfcc"]].shape
    ((86, 14), (86, 13))

    A feature may also be a function that takes a block and returns a number or a vector. It is called once on
    silence to learn its width. An extractor serves one stream, on one thread at a time.
    """

    dimensions: int
    columns: dict[str, slice]
    """Each feature's columns, in the order given. A function stands under its `__name__`."""
    handle: Any
    """The `ss_extractor *` whose rows these are, for other kernels to drive; None if any feature is a function."""

    def __init__(self, names: Feature | Iterable[Feature], settings: FeatureSettings | None = None) -> None:
        features = [checked_feature(name) for name in ([names] if isinstance(names, str) or callable(names) else names)]
        built_in = [feature for feature in features if isinstance(feature, str)]
        if not features:
            raise SettingsError("no feature is named; give at least one, such as 'mfcc'")
        if repeated := [name for name in built_in if built_in.count(name) > 1]:
            raise SettingsError(f"the feature {repeated[0]!r} is given twice; give it once")
        has_functions = len(built_in) < len(features)
        self._kernel = _new_kernel([*built_in, "samples"] if has_functions else built_in, settings or FeatureSettings())
        self._kernel_dimensions: int = lib.ss_extractor_dimensions(self._kernel)
        self.handle = None if has_functions else self._kernel
        self._lay_out(features)
        self._row = np.empty((1, self._kernel_dimensions), np.float32)
        self._row_pointer = _from_buffer(_FLOATS, self._row)

    def _lay_out(self, features: list[Feature]) -> None:
        self.dimensions, self.columns = 0, {}
        self._functions: dict[str, FeatureFunction] = {}
        self._built_in_columns: list[int] = []
        for feature in features:
            if isinstance(feature, str):
                name, width = feature, lib.ss_extractor_width(self._kernel, _constant("feature", feature))
                self._built_in_columns += range(self.dimensions, self.dimensions + width)
            else:
                name = getattr(feature, "__name__", type(feature).__name__)
                while name in self.columns or name in features:
                    name += "_"
                width = len(_call(name, feature, np.zeros(BLOCK_SIZE, np.float32)))
                self._functions[name] = feature
            self.columns[name] = slice(self.dimensions, self.dimensions + width)
            self.dimensions += width

    def process(self, samples: ArrayLike) -> Rows:
        """A row for each block that these samples complete, shaped (blocks, dimensions). The rest are kept."""
        if (
            type(samples) is _ARRAY
            and samples.shape == _ONE_BLOCK
            and samples.dtype is _FLOAT32
            and not self._functions
        ):
            try:
                _process(self._kernel, _from_buffer(_FLOATS, samples), BLOCK_SIZE, self._row_pointer)
                return self._row.copy()
            except ValueError:  # One channel of several is not contiguous; asking first would slow every block.
                pass
        mono = mono_samples(samples)
        return self._run_functions(mono) if self._functions else self._run_kernel(mono)

    def reset(self) -> None:
        """Drop the unfinished block and empty the longer windows, as after a gap in the audio."""
        lib.ss_extractor_reset(self._kernel)

    def per_column(self, values: Iterable[float]) -> NDArray[np.float32]:
        """One value for each feature, such as its weight, repeated over that feature's columns."""
        widths = [columns.stop - columns.start for columns in self.columns.values()]
        return np.repeat(np.fromiter(values, np.float32), widths)

    def _run_kernel(self, samples: Samples) -> Rows:
        rows = np.empty((lib.ss_extractor_rows_for(self._kernel, len(samples)), self._kernel_dimensions), np.float32)
        _process(self._kernel, _from_buffer(_FLOATS, samples), len(samples), _from_buffer(_FLOATS, rows))
        return rows

    def _run_functions(self, samples: Samples) -> Rows:
        rows = np.empty((lib.ss_extractor_rows_for(self._kernel, len(samples)), self.dimensions), np.float32)
        done = 0
        for start in range(0, len(samples), _FUNCTION_RUN_SAMPLES):
            for measured in self._run_kernel(samples[start : start + _FUNCTION_RUN_SAMPLES]):
                rows[done, self._built_in_columns] = measured[:-BLOCK_SIZE]
                for name, function in self._functions.items():
                    values, target = (
                        _call(name, function, measured[-BLOCK_SIZE:].copy()),
                        rows[done, self.columns[name]],
                    )
                    if len(values) != len(target):
                        raise SettingsError(
                            f"the feature {name!r} gave {len(target)} values and then {len(values)}; "
                            "it must give as many for every block"
                        )
                    target[:] = values
                done += 1
        return np.nan_to_num(rows, copy=False, nan=0, posinf=0, neginf=0)


def mono_samples(samples: ArrayLike) -> Samples:
    """The samples as the kernels read them: one channel of contiguous float32."""
    array = np.asarray(samples)
    if array.ndim == 0 or (array.size and array.squeeze().ndim > 1):
        raise InputError(f"expected one channel of samples, not an array shaped {array.shape}; mix it to mono first")
    if array.dtype.kind != "f":
        raise InputError(f"expected samples as floats from -1 to 1, not {array.dtype}; convert and scale them first")
    if array.dtype != _FLOAT32:
        with np.errstate(over="ignore"):
            array = array.astype(np.float32)
    return np.require(array.reshape(-1), requirements=("C", "A"))


def _call(name: str, function: FeatureFunction, block: Samples) -> NDArray[np.float32]:
    with np.errstate(all="ignore"):
        result = function(block)
        values = np.ravel(result)
        if values.dtype.kind not in "biuf" or not values.size:
            raise SettingsError(
                f"the feature {name!r} must return a real number or a vector of them, not {result!r:.60}"
            )
        return values.astype(np.float32)


def _constant(kind: str, name: str) -> int:
    return int(getattr(lib, f"SS_{kind}_{name}".upper()))


def _new_kernel(names: list[str], settings: FeatureSettings) -> Any:
    # Settings that were built in Python have not been checked yet.
    fields = msgspec.structs.asdict(settings)
    convert(fields, FeatureSettings, "analysis.features")
    fields |= {kind: _constant(kind, fields[kind]) for kind in ("domain", "spectrum", "window")}
    numbers = [_constant("feature", name) for name in names]
    kernel = lib.ss_extractor_new(numbers, len(numbers), ffi.new("ss_feature_settings *", fields))
    if not kernel:
        raise MemoryError
    return ffi.gc(kernel, lib.ss_extractor_free)
