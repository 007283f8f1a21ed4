"""Map layers: the values, scale and caption of each kind, and a cache that computes them on demand."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import shapely
from contourpy import contour_generator
from numpy.typing import NDArray

from floorplans.frame import rotation
from floorplans.zones import shapes_of
from selfloc_core.common.arrays import Floats
from selfloc_core.common.names import natural_key, unused_name
from selfloc_core.editing.ap_table import ApStatistics, ranging_pins
from selfloc_core.evaluation.assessment import Assessment
from selfloc_core.evaluation.evaluate import Evaluation
from selfloc_core.evaluation.rooms import times_in_100
from selfloc_core.positioning.methods.registry import method_entry
from selfloc_core.positioning.model import Model
from selfloc_core.reporting import scales
from selfloc_core.reporting.coverage import Coverage
from selfloc_core.reporting.heatmap import Heatmap
from selfloc_core.reporting.kinds import LayerChoice, LayerKind
from selfloc_core.reporting.scales import Scale
from selfloc_core.scans.batch import Role
from selfloc_core.survey.access_points import display_names
from selfloc_core.survey.floors import Floor
from selfloc_core.survey.inventory import Inventory
from selfloc_core.survey.loading import load_scans
from selfloc_core.survey.survey import Survey

if TYPE_CHECKING:
    from selfloc_core.reporting.planned import PlannedMaps

_PREDICTIONS = 400  # on a floor, at about a millisecond each
_FINEST_PREDICTIONS_M, _COARSEST_PREDICTIONS_M = 0.5, 5.0
_NEAR_LOG_PRIOR = 0.5  # one spacing of the points away
_HEAD_SHARE = 0.0025  # of the way round the layer

_LABELLED_ROLES = (Role.TRAIN, Role.TEST)
_CACHED_LAYERS = 6


@dataclass(frozen=True, eq=False)
class Layer:
    caption: str
    noun: str  # goes before a value
    scale: Scale
    heatmap: Heatmap
    nothing: str = ""  # what grey means, if there is any
    arrows_m: Floats = field(default_factory=lambda: np.empty((0, 2, 2)))  # each from the truth to the mean fix
    aps_m: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # those that it is predicted from, by name

    @cached_property
    def pixels(self) -> NDArray[np.uint8]:
        """(rows, columns, 4) RGBA, in the heatmap's frame."""
        return np.dstack([self.scale.rgb(self.heatmap.values), (255 * self.heatmap.opacity).astype(np.uint8)])

    @cached_property
    def arrow_lines_m(self) -> Floats:
        """(n, 2) corners of the arrows with their heads, and a row of NaN wherever the pen lifts."""
        tails, tips = self.arrows_m[:, 0], self.arrows_m[:, 1]
        lengths_m = np.linalg.norm(tails - tips, axis=1, keepdims=True)
        back = (tails - tips) * np.minimum(0.4, _HEAD_SHARE * self.heatmap.outline.length / (lengths_m + 1e-9))
        left, right = (tips + back @ rotation(angle_deg) for angle_deg in (25, -25))
        lift = np.full_like(tips, np.nan)
        return np.stack([tails, tips, lift, left, tips, right, lift], axis=1).reshape(-1, 2)

    @cached_property
    def contour_m(self) -> Floats:
        """(n, 2) corners of the line at the scale's mark, with rows of NaN likewise."""
        if self.scale.mark is None or min(self.heatmap.values.shape) < 2:
            return np.empty((0, 2))
        shown = np.ma.masked_where(self.heatmap.opacity < 1, self.heatmap.values)
        [corners_px], *_ = contour_generator(z=shown, line_type="ChunkCombinedNan").lines(self.scale.mark)
        return np.empty((0, 2)) if corners_px is None else self.heatmap.frame.to_metres(corners_px + 0.5)

    def reading_at(self, xy_m: tuple[float, float]) -> str:
        if (value := self.heatmap.value_at(xy_m)) is None:
            return ""
        return self.nothing if np.isnan(value) else f"{self.noun} about {self.scale.text(value)}".lstrip()


def error_layer(evaluation: Evaluation, floor: Floor) -> Layer | None:
    """The mean error at each point. All floors share its scale."""
    columns = ["x", "y", "fix_x", "fix_y", "error_m"]
    by_place = evaluation.scans.assign(error_m=evaluation.errors_m).groupby("place")
    points = by_place.agg({"floor": "first"} | dict.fromkeys(columns, "mean"))
    here = points[points["floor"] == floor.name]
    scale = _error_scale(evaluation)
    arrows_m = here[columns[:4]].dropna().to_numpy().reshape(-1, 2, 2)
    caption = f"Mean error at {evaluation.basis}"
    return _spread(here, here["error_m"], floor, caption, "error", scale, "no fix", arrows_m=arrows_m)


def expected_layer(model: Model, model_name: str, measured: Evaluation | None, floor: Floor) -> Layer | None:
    """What a radio map predicts of its own error, all over the walkable area, on the measured error's scale."""
    from selfloc_core.planning.advice import expected_errors_m
    from selfloc_core.planning.walkable import unvisited_rooms
    from selfloc_core.positioning.methods.radio_map import map_method_of

    if floor.name not in model.site.floors:
        return None
    cell_grid = map_method_of(model.method).filter.map.grid
    here = cell_grid.floor == (number := model.site.floors.index(floor.name))
    if floor.area is None:  # then the cells are a guess, so keep those near the points
        here &= cell_grid.log_prior >= cell_grid.log_prior.max() - _NEAR_LOG_PRIOR
    cells_m = cell_grid.xy_m[here] + model.site.origin_of(number)
    if not len(cells_m):
        return None
    pitch_m = float(
        np.clip(
            cell_grid.pitch_m * (len(cells_m) / _PREDICTIONS) ** 0.5, _FINEST_PREDICTIONS_M, _COARSEST_PREDICTIONS_M
        )
    )
    # The mean of the cells in each square, so that a corridor narrower than the squares still gets its share.
    points = pd.DataFrame(cells_m, columns=["x", "y"]).groupby(list((cells_m // pitch_m).T)).mean()
    if floor.area is not None:  # a room may be smaller than a square
        missed = shapely.point_on_surface(shapes_of(unvisited_rooms(floor.area, points.to_numpy())))
        points = pd.DataFrame(np.vstack([points, shapely.get_coordinates(missed)]), columns=["x", "y"])
    errors_m = pd.Series(expected_errors_m(model, floor.name, points.to_numpy()))
    caption = f"Expected error of {model_name}: predicted, not measured"
    scale = _error_scale(measured) if measured else scales.ERROR.fitted_to(errors_m)
    return _spread(points, errors_m, floor, caption, "expected error", scale)


def planned_layer(maps: "PlannedMaps", aps_m: Mapping[str, tuple[float, float]], kind: LayerKind) -> Layer:
    prediction = maps.predict(aps_m.values())
    rooms = "" if prediction.zone_right is None else f", right room {times_in_100(prediction.zone_right)} in 100"
    aps = f"{prediction.aps} {'AP' if prediction.aps == 1 else 'APs'}"
    caption = f"Predicted for {aps} with RTT: mean error {prediction.mean_m:.2f} m{rooms}"
    if kind == LayerKind.PLANNED:
        return Layer(caption, "predicted error", scales.PLANNED_ERROR, maps.heatmap(prediction.errors_m), aps_m=aps_m)
    if not rooms:
        raise NoLayerError("this floor has no rooms, so mark them first")
    return Layer(caption, "right room", scales.RIGHT_ROOM, maps.heatmap(100 * prediction.right_room), aps_m=aps_m)


def coverage_layer(coverage: Coverage, kind: LayerKind, ap: str | None, ap_name: str, floor: Floor) -> Layer | None:
    match kind:
        case LayerKind.RSSI:
            values, scale, noun = coverage.rssi_dbm(ap), scales.RSSI, "RSSI"
            caption = f"Median RSSI of {ap_name or 'the strongest AP'}"
        case LayerKind.RANGE:
            values, scale, noun = coverage.range_m(ap), scales.RANGE, "range"
            scale = scale.fitted_to(values)
            caption = f"Median range to {ap_name or 'the nearest AP'}"
        case LayerKind.APS:
            values, noun, caption = coverage.aps_heard(), "", "APs heard in at least half of the scans"
            scale = scales.APS.fitted_to(values)
        case _:
            values, noun, caption = coverage.places["scans"], "", "Scans at each point, of all phones"
            scale = scales.SCANS.fitted_to(values)
    if values.isna().all():
        return None
    here = coverage.places["floor"] == floor.name
    nothing = "no range" if kind == LayerKind.RANGE else "not heard"
    return _spread(coverage.places[here], values[here], floor, caption, noun, scale, nothing)


def _error_scale(evaluation: Evaluation) -> Scale:
    """The typical error is no further along than the middle, or an even site would be red all over."""
    errors_m = evaluation.errors_m.groupby(evaluation.scans["place"]).mean().dropna()
    return scales.ERROR.fitted_to(errors_m).fitted_to([2 * errors_m.median()])


def _spread(
    points: pd.DataFrame,
    values: pd.Series,
    floor: Floor,
    caption: str,
    noun: str,
    scale: Scale,
    nothing: str = "",
    **more: Any,
) -> Layer | None:
    if points.empty:
        return None
    heatmap = Heatmap.spread(points[["x", "y"]].to_numpy(), values.to_numpy(np.float64), floor.area)
    return Layer(caption, noun, scale, heatmap, nothing if values.isna().any() else "", **more)


class NoLayerError(Exception):
    """Its message says why there is nothing to draw, and completes "There is no such map: ..."."""


class LayerCache:
    """For one survey and one thread. While nothing under a layer changes, it gives the very same `Layer` again."""

    def __init__(self) -> None:
        self._coverage: tuple[Inventory, Coverage] | None = None
        self._made = lru_cache(maxsize=_CACHED_LAYERS)(_make)
        self._statistics = ApStatistics()
        self._planned_maps: tuple[object, PlannedMaps] | None = None

    def planned(
        self, survey: Survey, floor_name: str, moved_m: Mapping[str, tuple[float, float]] | None = None
    ) -> "tuple[PlannedMaps, dict[str, tuple[float, float]]]":
        """The floor's maps, and its APs with RTT by name. `moved_m` overrides pins, by key."""
        from selfloc_core.reporting.planned import PlannedMaps  # slow to import
        from selfloc_core.simulation.own_site import site_of

        floor = survey.floor(floor_name)
        if (site := site_of(floor.area, survey.plan(floor_name))) is None:
            raise NoLayerError("a prediction needs a plan with a scale, or a walkable area")
        if self._planned_maps is None or self._planned_maps[0] != (site, floor.zones):
            self._planned_maps = (site, floor.zones), PlannedMaps(site, floor.zones)
        if not (pins := ranging_pins(survey, self._statistics.read(survey), floor_name)):
            raise NoLayerError("no AP with RTT is planned or pinned on this floor")
        names: dict[tuple[float, float], str] = {}  # the BSSIDs of one box are one AP
        for ap, name in display_names(survey).items():
            if ap in pins:
                xy_m = (moved_m or {}).get(ap, pins[ap].xy_m)
                names.setdefault(xy_m, unused_name(name, names.values()))
        return self._planned_maps[1], {name: xy_m for xy_m, name in names.items()}

    def coverage(self, survey: Survey) -> Coverage:
        data = Inventory.of(survey, _LABELLED_ROLES)
        if self._coverage is None or self._coverage[0] != data:
            self._coverage = data, Coverage.of(load_scans(survey, _LABELLED_ROLES))
        return self._coverage[1]

    def aps(self, survey: Survey, kind: LayerKind) -> dict[str, str]:
        """The APs that have a layer of this kind: their names by their keys, in order of name."""
        keys = self.coverage(survey).aps("range_m" if kind == LayerKind.RANGE else "rssi_dbm") if kind.per_ap else []
        names = display_names(survey)
        return {key: names[key] for key in sorted(keys, key=lambda key: natural_key(names[key]))}

    def layer(
        self,
        survey: Survey,
        choice: LayerChoice,
        floor_name: str,
        assessment: Assessment | None,
        draft: Model | None = None,
        moved_m: Mapping[str, tuple[float, float]] | None = None,
    ) -> Layer:
        """`draft` is a radio map fitted in the background. It stands in for a model that is older or has none."""
        if choice.kind.planned:
            return planned_layer(*self.planned(survey, floor_name, moved_m), choice.kind)
        floor = Floor(floor_name, survey.floor(floor_name).area)
        sources: tuple[object, ...]
        if choice.kind == LayerKind.ERROR:
            if assessment is None:
                raise NoLayerError("train a model to measure its error")
            if not assessment.measured:
                raise NoLayerError("capture test points to measure the error")
            sources, reason = (error_layer, assessment.evaluation), "no error was measured"
        elif choice.kind == LayerKind.EXPECTED:
            measured = assessment.evaluation if assessment else None
            sources, reason = (expected_layer, *_predictor(assessment, draft), measured), "the radio map has no points"
        else:
            ap = choice.ap if choice.kind.per_ap else None
            name = display_names(survey).get(ap, ap) if ap else ""
            sources = (coverage_layer, self.coverage(survey), choice.kind, ap, name)
            reason = f"no point has {'a range' if choice.kind == LayerKind.RANGE else 'a signal'}"
        if (layer := self._made(survey.simulated, *sources, floor)) is None:
            raise NoLayerError(f"{reason} on this floor")
        return layer


def _predictor(assessment: Assessment | None, draft: Model | None) -> tuple[Model, str]:
    if assessment and method_entry(assessment.model.provenance.method).maps and not (assessment.changes and draft):
        return assessment.model, "the model"
    if draft is None:
        raise NoLayerError("it needs a radio map, so capture a few points, or train selfloc or radio-map")
    return draft, "a quick model"


def _make(simulated: bool, make: Callable[..., Layer | None], *arguments: object) -> Layer | None:
    layer = make(*arguments)
    return replace(layer, caption=f"{layer.caption} (simulated)") if layer and simulated else layer
