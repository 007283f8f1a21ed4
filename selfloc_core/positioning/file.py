"""The .model file: safetensors, with a JSON description among its arrays. Opening one runs no code."""

import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy
import shapely.errors
from numpy.typing import NDArray
from scipy.spatial import KDTree

from selfloc_core.common.arrays import from_json_array, json_array, nest, unnest
from selfloc_core.common.checks import require
from selfloc_core.common.files import is_survey, replacing
from selfloc_core.errors import InputError
from selfloc_core.positioning.atlas import Atlas
from selfloc_core.positioning.features.site import Site
from selfloc_core.positioning.features.stream import KINDS_OF_PHONE, Lacking
from selfloc_core.positioning.held_out import HeldOut
from selfloc_core.positioning.methods.registry import METHODS, method_class
from selfloc_core.positioning.migration import MIGRATIONS
from selfloc_core.positioning.model import Model, Provenance
from selfloc_core.positioning.replay import scans_from_arrays, scans_to_arrays, still_among
from selfloc_core.scans.batch import Scans
from selfloc_core.scans.places import FINGERPRINT_M

FORMAT_VERSION = len(MIGRATIONS) + 1
_MAX_BYTES = 2 * 10**9
_DAMAGE = (
    safetensors.SafetensorError,
    msgspec.MsgspecError,
    shapely.errors.ShapelyError,
    AttributeError,
    KeyError,
    TypeError,
    ValueError,
    RecursionError,
    zlib.error,
)


@dataclass(frozen=True)
class _Versioned:
    format_version: int


@dataclass(frozen=True)
class _Description(_Versioned):
    provenance: Provenance
    settings: dict[str, Any]
    site: Site

    def check(self) -> None:
        require(self.provenance.method in METHODS and 0 <= self.provenance.seed < 2**32)
        self.site.check()


def model_to_bytes(model: Model) -> bytes:
    settings = msgspec.to_builtins(model.method.settings)
    description = _Description(FORMAT_VERSION, model.provenance, settings, model.site)
    arrays = {
        "description": json_array(description),
        "atlas": json_array(model.atlas.to_json()),
        "seen_recordings": model.seen_recordings,
        **nest("method", model.method.arrays()),
        **{
            f"held_out.{kind:d}.{field.name}": getattr(held_out, field.name)
            for kind, held_out in model.validation.items()
            for field in fields(HeldOut)
        },
        **nest("replay", scans_to_arrays(model.replay) if model.replay is not None else {}),
    }
    return _packed(arrays)


def model_from_bytes(data: bytes, name: str = "The model") -> Model:
    with _refusing_damage(name):
        description, arrays = _unpacked(data, name)
        described = msgspec.convert(description, _Description)
        described.check()
        method_type = method_class(described.provenance.method)
        method = method_type(described.site, msgspec.convert(described.settings, method_type.settings_type))
        method.restore(unnest("method", arrays))
        validation = {
            kind: HeldOut(**part) for kind in KINDS_OF_PHONE if (part := unnest(f"held_out.{kind:d}", arrays))
        }
        for held_out in validation.values():
            held_out.check(len(described.site.floors))
        seen = arrays["seen_recordings"]
        require(Lacking.NOTHING in validation and seen.ndim == 1 and seen.dtype.kind in "iu")
        replay = scans_from_arrays(stored) if (stored := unnest("replay", arrays)) else None
        atlas = Atlas.from_json(from_json_array(arrays["atlas"], dict[str, Any]) if "atlas" in arrays else {})
    return Model(described.site, method, described.provenance, validation, seen, replay, atlas)


def with_atlas(data: bytes, atlas: Atlas) -> bytes:
    """For a file that was just made or checked. It does not load the method."""
    arrays = {name: array for name, array in safetensors.numpy.load(data).items() if name != "crc32"}
    return _packed(arrays | {"atlas": json_array(atlas.to_json())})


def without_other_scans(data: bytes, scans: Scans, name: str = "The model", *, keep_fixes: bool = False) -> bytes:
    """A model file in the present format, whose replay buffer holds only what is among `scans`.

    A method that memorises fingerprints loses those of other points too, unless its fixes must stay as they are.
    """
    with _refusing_damage(name):
        description, arrays = _unpacked(data, name)
        if stored := unnest("replay", arrays):
            arrays |= nest("replay", scans_to_arrays(still_among(scans_from_arrays(stored), scans)))
        if "method.fingerprints" in arrays and not keep_fixes:
            surveyed = KDTree(msgspec.convert(description["site"], Site).targets(scans)[scans.labelled])
            if not np.any(kept := surveyed.query(arrays["method.targets"], p=np.inf)[0] <= FINGERPRINT_M):
                raise InputError(f"The points that {name} was trained on have all been deleted or moved: train again.")
            arrays |= {key: arrays[key][kept] for key in ("method.fingerprints", "method.targets")}
        if description["format_version"] < FORMAT_VERSION:
            arrays["description"] = json_array(description | {"format_version": FORMAT_VERSION})
    return _packed(arrays)


def read_model(path: str | PathLike[str]) -> Model:
    if is_survey(Path(path)):
        raise InputError(f"{path} is a survey, not a model: write its model with `selfloc export {path} OUT.model`.")
    if Path(path).stat().st_size > _MAX_BYTES:
        raise InputError(f"{path} is over {_MAX_BYTES / 1e9:.0f} GB, which no model is: give a .model file.")
    return model_from_bytes(Path(path).read_bytes(), str(path))


def write_model(model_file: bytes, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(model_file)


def _packed(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    checked = {**arrays, "crc32": _checksum(arrays)}
    return safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in checked.items()})


def _unpacked(data: bytes, name: str) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The description and the arrays, migrated to the present format."""
    arrays = safetensors.numpy.load(data)
    if (version := from_json_array(arrays["description"], _Versioned).format_version) > FORMAT_VERSION:
        raise InputError(f"{name} is in the newer model format {version}: upgrade SelfLoc Survey to open it.")
    if "crc32" in arrays:  # a program that edits a model may drop it
        require(np.array_equal(arrays.pop("crc32"), _checksum(arrays)))
    require(version > 0)
    description = from_json_array(arrays["description"], dict[str, Any])
    for migrate in MIGRATIONS[version - 1 :]:
        migrate(description, arrays)
    return description, arrays


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE:
        raise InputError(
            f"{name} is damaged, or is not a SelfLoc model: give a file made by `selfloc train --out`."
        ) from None


def _checksum(arrays: Mapping[str, NDArray[Any]]) -> NDArray[np.uint32]:
    """A flipped bit in a weight leaves a model that loads, and is wrong."""
    crc = 0
    for name in sorted(arrays):
        crc = zlib.crc32(arrays[name].tobytes(), crc)
    return np.array(crc, np.uint32)
