"""The .model file: safetensors, with a JSON description among its arrays. Opening one runs no code."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy

from selfloc_core.errors import InputError
from selfloc_core.files import replacing
from selfloc_core.methods.registry import method_class
from selfloc_core.model.model import Model, Provenance
from selfloc_core.model.site import Site

FORMAT_VERSION = 1
_METHOD_PREFIX = "method."


@dataclass(frozen=True)
class _Versioned:
    format_version: int


@dataclass(frozen=True)
class _Description(_Versioned):
    provenance: Provenance
    settings: dict[str, Any]
    site: Site
    radius_m: float


def model_to_bytes(model: Model) -> bytes:
    settings = msgspec.to_builtins(model.method.settings)
    description = _Description(FORMAT_VERSION, model.provenance, settings, model.site, model.radius_m)
    arrays = {
        "description": np.frombuffer(msgspec.json.encode(description), np.uint8),
        "seen_recordings": model.seen_recordings,
        "held_out": model.held_out,
        **{_METHOD_PREFIX + name: array for name, array in model.method.arrays().items()},
    }
    return safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in arrays.items()})


def model_from_bytes(data: bytes, name: str = "The model") -> Model:
    try:
        arrays = safetensors.numpy.load(data)
        text = arrays["description"].tobytes()
        if (version := msgspec.json.decode(text, type=_Versioned).format_version) > FORMAT_VERSION:
            raise InputError(f"{name} is in the newer model format {version}: upgrade SelfLoc Survey to open it.")
        described = msgspec.json.decode(text, type=_Description)
        method_type = method_class(described.provenance.method)
        method = method_type(described.site, msgspec.convert(described.settings, method_type.settings_type))
        method.restore({key.removeprefix(_METHOD_PREFIX): array for key, array in arrays.items() if "." in key})
        seen, held_out = arrays["seen_recordings"], arrays["held_out"]
    except (safetensors.SafetensorError, msgspec.MsgspecError, KeyError, ValueError):
        raise InputError(f"{name} is not a whole SelfLoc model: give a file made by `selfloc train --out`.") from None
    return Model(described.site, method, described.provenance, described.radius_m, seen, held_out)


def read_model(path: str | PathLike[str]) -> Model:
    return model_from_bytes(Path(path).read_bytes(), str(path))


def write_model(model_file: bytes, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(model_file)
