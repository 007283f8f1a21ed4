"""What a reader finds in a file: a plan, and all that the file says of its scale."""

import math
import re
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction

from floorplans.errors import PlanError
from floorplans.frame import Frame
from floorplans.limits import FARTHEST
from floorplans.plan import Plan
from floorplans.transform import SimilarityTransform

_MIN_BUILDING_M, _MAX_BUILDING_M = 4, 3000

_USUAL_RATIOS = {20, 25, 48, 50, 75, 96, 100, 125, 150, 192, 200, 250, 300, 400, 500, 750, 1000, 1250, 2000, 2500}
_MIN_UNLABELLED = 60  # below this, 1:20 may be a ramp and 1:50 a time of day
_LABELLED = re.compile(
    r"(?:scale|ma(?:ß|ss)stab|[ée]chelle|e?scala|schaal|skala|\bM)\W{0,4}1\s*[:/]\s*(\d{2,4})\b(?!\s*[\"”″])"
    r"|\b1\s*[:/]\s*(\d{2,4})(?:th)?\s+scale",
    re.IGNORECASE,
)
_BARE = re.compile(r"(?<![\d:.])1\s*:\s*(\d{2,4})(?![\d:])")
_IMPERIAL = re.compile(
    r"(?<![\d/])(?:(\d)[ -])?(\d{1,2}(?:/[1-9]\d?)?)\s*(?:[\"”″]|in(?:ch)?\.?)"
    r"\s*(?:=|to)\s*(\d{1,3})\s*(?:['’′]|ft|f[eo]{2}t)",  # noqa: RUF001
    re.IGNORECASE,
)


class NativeUnit(Enum):
    """What a file's own unit is."""

    PIXELS = auto()
    PAPER = auto()  # a metre of the printed sheet, so that the scale 1:100 is 100 metres per unit
    DRAWING_UNITS = auto()  # chosen by the drawing's author
    METRES = auto()  # a metre, by the format's own rules


@dataclass(frozen=True)
class MarkedAccessPoint:
    name: str
    xy_px: tuple[float, float]
    height_m: float | None = None


@dataclass(frozen=True)
class Drawing:
    plan: Plan  # with no frame
    native: Frame  # from pixels to the file's own units
    native_unit: NativeUnit
    claimed_m_per_unit: float | None = None
    claim: str = ""  # a sentence on what the file says of its scale
    pages: tuple[str, ...] = ()
    layers: tuple[str, ...] = ()
    access_points: tuple[MarkedAccessPoint, ...] = ()
    floor_name: str = ""
    left_out: str = ""  # sentences on what the file holds and the picture lacks

    def __post_init__(self) -> None:
        units_per_px, (left, top) = self.native.metres_per_pixel, self.native.top_left_m
        if not (1 / FARTHEST < units_per_px < FARTHEST and math.hypot(left, top) < FARTHEST):
            raise PlanError(f"{self.plan.file_name} has an impossible size or position: export it again.")

    def size_m(self, m_per_unit: float) -> tuple[float, float]:
        return self.at(m_per_unit).size_m

    def is_plausible(self, m_per_unit: float) -> bool:
        return _MIN_BUILDING_M <= max(self.size_m(m_per_unit)) <= _MAX_BUILDING_M

    @property
    def trusted_m_per_unit(self) -> float | None:
        """The scale that the file states, unless it makes the building implausibly small or large."""
        claimed = self.claimed_m_per_unit
        return claimed if claimed and (self.native_unit == NativeUnit.METRES or self.is_plausible(claimed)) else None

    @property
    def verdict(self) -> str:
        """What the file states about its scale, and whether that is plausible."""
        if self.claimed_m_per_unit and not self.trusted_m_per_unit:
            size = size_text(self.size_m(self.claimed_m_per_unit))
            return f"{self.claim} That is doubtful: it makes the plan {size}."
        return self.claim or "The file gives no scale."

    def at(self, m_per_unit: float) -> Plan:
        """The file's origin becomes the site's."""
        if not 0 < m_per_unit < math.inf:
            raise PlanError(f"A plan cannot have a scale of {m_per_unit:g}: give a positive number.")
        return self.plan.with_frame(SimilarityTransform(m_per_unit).frame(self.native))

    def in_place_of(self, earlier: "Drawing", placed: Plan) -> Plan:
        """For other layers of the file that `placed` came from: every line stays where it was on the site."""
        transform = SimilarityTransform.between(earlier.native, placed.scaled_frame)
        plan = self.plan.with_frame(transform.frame(self.native))
        return plan.cropped(placed.outline()) if placed.view.crop_px else plan


def sheet_frame(units_per_px: float, height_px: float) -> Frame:
    """For a file with no coordinates of its own, the origin is the bottom-left corner."""
    return Frame(units_per_px, (0.0, height_px * units_per_px))


def size_text(size_m: tuple[float, float]) -> str:
    decimals = 2 if max(size_m) < _MIN_BUILDING_M else 1
    return "{:,.{n}f} × {:,.{n}f} m".format(*size_m, n=decimals)


def check_page(name: str, page: int, count: int, noun: str = "page") -> None:
    if not 0 <= page < count:
        raise PlanError(f"{name} has no {noun} {page + 1}: it has {count}.")


def printed_scale(text: str) -> tuple[float | None, str]:
    """The n of 1:n, if the text states just one, and a sentence that says what was found."""
    ratios = {float(before or after) for before, after in _LABELLED.findall(text)}
    for whole, part, feet in _IMPERIAL.findall(text):
        if inches := int(whole or 0) + Fraction(part):
            ratios.add(float(12 * int(feet) / inches))
    bare = {int(ratio) for ratio in _BARE.findall(text)} & _USUAL_RATIOS
    labelled = "scale" in text.lower()  # a title block's captions and values seldom come out side by side
    ratios = (ratios - {0}) or {float(ratio) for ratio in bare if labelled or ratio >= _MIN_UNLABELLED}
    listed = " and ".join(f"1:{ratio:g}" for ratio in sorted(ratios))
    if len(ratios) > 1:
        return None, f"The sheet states several scales: {listed}."
    return (ratios.pop(), f"The sheet states the scale {listed}.") if ratios else (None, "The sheet states no scale.")
