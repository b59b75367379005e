"""The fitted models: their one file format, and the files that the package ships. See docs/research/models.md."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from stream_seg.errors import InputError, SettingsError, suggestion

SHIPPED = Path(__file__).parent
SUFFIX = ".safetensors"
MAX_BYTES = 16 << 20

_DESCRIPTION_KEY = "stream-seg"


class Layer(NamedTuple):
    kind: str  # dense or lstm
    matrix: NDArray[np.float32]  # laid out as cext/api/network.h says


class _Description(msgspec.Struct):
    format: Literal[1]
    name: str
    inputs: tuple[str, ...]
    training_data_sha256: str
    weights_sha256: str


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    inputs: tuple[str, ...]
    layers: tuple[Layer, ...]
    training_data_sha256: str
    path: Path | None = None

    def refusal(self, cause: str) -> InputError:
        return InputError(f"the {self.name} model ({self.path}) does not fit this version: {cause}; fit it again")

    def require(self, inputs: Sequence[str], outputs: int) -> None:
        """Refuse a model that was fitted to anything but these inputs, in this order."""
        if new := [name for name in inputs if name not in self.inputs]:
            gone = [name for name in self.inputs if name not in inputs]
            raise self.refusal(f"it lacks the input {new[0]!r}" + (f", and has {gone[0]!r}" if gone else ""))
        for number, (fitted, given) in enumerate(zip_longest(self.inputs, inputs), 1):
            if fitted not in inputs:
                raise self.refusal(f"its input {fitted!r} is not computed")
            if fitted != given:
                raise self.refusal(f"its input {number} is {fitted!r}, where the code has {given!r}")
        first, last = self.layers[0], self.layers[-1]
        remembered = first.matrix.shape[1] // 4 if first.kind == "lstm" else 0
        if len(first.matrix) != 1 + len(inputs) + remembered:
            raise self.refusal(f"its first layer does not take {len(inputs)} inputs")
        if last.kind != "dense" or last.matrix.shape[1] != outputs:
            raise self.refusal(f"its last layer is not a dense one with {outputs} outputs")


def _digest(layers: Sequence[Layer]) -> str:
    return hashlib.sha256(b"".join(layer.matrix.astype("<f4").tobytes() for layer in layers)).hexdigest()


def write_model(model: Model, folder: Path) -> None:
    description = _Description(1, model.name, model.inputs, model.training_data_sha256, _digest(model.layers))
    tensors = {
        f"layer{number}.{kind}": np.ascontiguousarray(matrix, np.float32)
        for number, (kind, matrix) in enumerate(model.layers)
    }
    metadata = {_DESCRIPTION_KEY: msgspec.json.encode(description).decode()}
    (folder / f"{model.name}{SUFFIX}").write_bytes(save(tensors, metadata))


def read_model(path: Path) -> Model:
    """The model that the file is named after."""

    def refusal(cause: str) -> InputError:
        return InputError(f"cannot use {path} as the {path.stem} model: {cause}")

    try:
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            raise refusal(f"it is not a file of at most {MAX_BYTES >> 20} MiB")
        with safe_open(path, "numpy") as file:
            if _DESCRIPTION_KEY not in (file.metadata() or {}):
                raise refusal("it was not made for stream-seg")
            description = msgspec.json.decode(file.metadata()[_DESCRIPTION_KEY], type=_Description)
            layers = []
            for number, key in enumerate(sorted(file.keys())):
                named, part = re.fullmatch(rf"layer{number}\.(dense|lstm)", key), file.get_slice(key)
                if not named or part.get_dtype() != "F32" or len(part.get_shape()) != 2:
                    raise refusal(f"{key!r} is not a layer that this version knows")
                layers.append(Layer(named[1], file.get_tensor(key)))
    except OSError as error:
        raise refusal(str(error)) from None
    except (SafetensorError, msgspec.DecodeError, RecursionError) as error:
        raise refusal(f"it is damaged, or of another format ({error})") from None
    if description.name != path.stem:
        raise refusal(f"it holds the model {description.name!r}")
    if not layers or _digest(layers) != description.weights_sha256:
        raise refusal("it is damaged (its weights do not match their checksum)")
    if not all(np.isfinite(layer.matrix).all() for layer in layers):
        raise refusal("some of its weights are not finite numbers")
    return Model(description.name, description.inputs, tuple(layers), description.training_data_sha256, path)


@cache
def _files(folder: Path) -> dict[str, Path]:
    try:
        return {path.stem: path for path in folder.iterdir() if path.suffix == SUFFIX and path.name[0] != "."}
    except OSError as error:
        raise SettingsError(f"cannot read the models folder {folder}: {error.strerror}") from None


_read_once = cache(read_model)


def load_model(name: str, folder: str | None = None) -> Model:
    """From the user's folder, or else the package. Each file is read once in a process."""
    files = _files(SHIPPED)
    if folder is not None:
        own = _files(Path(folder).absolute())
        if not own:
            raise SettingsError(f"the models folder {folder} holds no {SUFFIX} file")
        for stem in own.keys() - files.keys():
            raise SettingsError(f"{own[stem]} is not named after a model; {suggestion(stem, sorted(files))}")
        files = files | own
    return _read_once(files.get(name, SHIPPED / f"{name}{SUFFIX}"))
