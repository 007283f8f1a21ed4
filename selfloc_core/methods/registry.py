"""The one list of methods. It names their classes as text, so that listing them imports none."""

from dataclasses import dataclass
from enum import StrEnum
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from selfloc_core.errors import InputError

if TYPE_CHECKING:
    from selfloc_core.methods.method import Method


class Signals(StrEnum):
    BOTH = "both"
    RTT = "rtt"
    RSSI = "rssi"


@dataclass(frozen=True)
class Entry:
    summary: str
    class_path: str
    needs: tuple[Signals, ...] = ()
    ignores: Signals | None = None
    maps: bool = False  # has a radio map, so it can advise, be updated, and learn an AP from unlabelled scans


DEFAULT_METHOD = "selfloc"
METHODS = {
    "selfloc": Entry("SelfLoc, taught by the radio map and fused with it", "networks.guided:GuidedSelfLoc", maps=True),
    "radio-map": Entry("A physical map of the signals; fits in seconds", "methods.radio_map:RadioMapMethod", maps=True),
    "selfloc-paper": Entry("SelfLoc's four phases at their published size; slow", "networks.selfloc:SelfLoc"),
    "supervised": Entry("SelfLoc's network, trained on the labels alone", "networks.selfloc:Supervised"),
    "dual-modality": Entry("Dense layers, then a 1-D convolution", "networks.dual_modality:DualModality"),
    "rrloc": Entry(
        "Deep CCA of RTT and RSSI, then a regressor", "networks.rrloc:RRLoc", needs=(Signals.RTT, Signals.RSSI)
    ),
    "wideep": Entry(
        "An RSSI autoencoder per point", "networks.wideep:WiDeep", needs=(Signals.RSSI,), ignores=Signals.RTT
    ),
    "winar": Entry("RTT fingerprints, weighted by RSSI", "methods.winar:WiNar", needs=(Signals.RTT,)),
    "ranging": Entry(
        "Multilateration that rejects blocked paths",
        "methods.ranging:Ranging",
        needs=(Signals.RTT,),
        ignores=Signals.RSSI,
    ),
    "knn": Entry("Weighted nearest neighbours", "methods.knn:NearestNeighbours"),
    "forest": Entry("Extremely randomized trees", "methods.forest:Forest"),
}


def method_entry(name: str) -> Entry:
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}: choose one of {', '.join(METHODS)}.")
    return METHODS[name]


def method_class(name: str) -> "type[Method[Any]]":
    return resolve_name(f"selfloc_core.{method_entry(name).class_path}")
