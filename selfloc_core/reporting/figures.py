"""Maps and charts as PNG pictures, drawn with no window."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Outline
from matplotlib.ticker import PercentFormatter
from matplotlib.transforms import Affine2D, Bbox
from numpy.typing import NDArray

from floorplans.frame import Frame
from floorplans.zones import Zones, middle_of
from selfloc_core.common.files import check_output, replacing
from selfloc_core.errors import InputError, listed
from selfloc_core.evaluation.assessment import Assessment, Assessor, cdf_span_m
from selfloc_core.reporting.acceptance import Result
from selfloc_core.reporting.fonts import families_for
from selfloc_core.reporting.kinds import LayerChoice, LayerKind
from selfloc_core.reporting.layers import Layer, LayerCache, NoLayerError
from selfloc_core.reporting.scales import LINE_COLOURS, MARK_COLOUR, NOTHING_COLOUR
from selfloc_core.scans.batch import Role
from selfloc_core.scans.spelling import spelled_as
from selfloc_core.survey.floor_map import FloorMap, read_floor_map
from selfloc_core.survey.floors import floor_title
from selfloc_core.survey.points import State
from selfloc_core.survey.survey import Survey

_WIDTH_IN, _DPI = 8.0, 200
_FLATTEST, _TALLEST = 0.22, 0.95  # of a map, as height over width
_MARGINS_IN = 1.15  # above and below it, for the words
_PLAN_PX = 2000
_MAX_AP_NAMES, _MAX_BOLD_ARROWS = 24, 100
_INK, _MUTED, _BLUE, _AP = "#1c2530", "#5d6877", "#0b6bcb", "#6a2fc0"
_MARKERS = {State.CAPTURED: ("Training point", "o", _BLUE), State.TEST: ("Test point", "D", _INK)}
_RESULT_COLOURS = {
    Result.PASS: "#b5dff0",
    Result.MEASURED: "#b5dff0",
    Result.FAIL: "#f7b2a5",
    Result.UNMEASURED: "#e2e2e2",
}
_MIN_NAME_PT, _MAX_NAME_PT = 4.0, 7.0
_PAPER = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}


@dataclass(frozen=True)
class Annotations:
    aps_m: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # by name
    results: Mapping[str, Result] = field(default_factory=dict)  # by room
    weak_spots_m: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # by number


_NO_NOTES = Annotations()


def write_map(survey: Survey, floor_map: FloorMap, layer: Layer | None, path: Path, opacity: float = 1.0) -> None:
    _check_name(path)
    title = survey.path.stem + f", {floor_title(floor_map.floor.name)}" * bool(floor_map.floor.name)
    notes = Annotations(layer.aps_m) if layer else _NO_NOTES
    picture = map_png(floor_map, layer, title + " (simulated)" * (survey.simulated and not layer), notes, opacity)
    with replacing(path) as scratch:
        scratch.write_bytes(picture)


def write_named_map(survey: Survey, kind: LayerKind | None, ap_name: str | None, floor: str, path: Path) -> None:
    """Looks the layer up by its kind and an AP's name, as the command line gives them."""
    _check_name(path)
    check_output(path)
    floor_map, cache, layer = read_floor_map(survey, floor), LayerCache(), None
    if (plan := floor_map.plan) and not plan.frame and floor_map.floor.area is None and floor_map.recordings.empty:
        raise InputError(f"{plan.file_name} has no scale yet: give it again to `selfloc plan`, with --width.")
    if ap_name is not None and not (kind and kind.per_ap):
        raise InputError("Only the rssi and range layers are of one AP: choose one of them with --layer.")
    if kind:
        choice = LayerChoice(kind, None if ap_name is None else _key_of(ap_name, cache.aps(survey, kind), kind))
        assessment = Assessor().in_use(survey) if kind in (LayerKind.ERROR, LayerKind.EXPECTED) else None
        try:
            layer = cache.layer(survey, choice, floor_map.floor.name, assessment)
        except NoLayerError as reason:
            raise InputError(f"There is nothing to draw: {reason}.") from None
    write_map(survey, floor_map, layer, path)


def _check_name(path: Path) -> None:
    if path.suffix.lower() != ".png":
        raise InputError(f"A map is saved as PNG, so it cannot be named {path.name}: end the name in .png.")


def _key_of(name: str, aps: dict[str, str], kind: LayerKind) -> str:
    [spelled] = spelled_as([name], aps)
    if found := [key for key in aps if key == spelled] or [key for key, shown in aps.items() if shown == name]:
        return found[0]
    raise InputError(f"No AP {name!r} has a {kind} layer: those that do are {listed(list(aps.values()))}.")


def map_png(
    floor_map: FloorMap,
    layer: Layer | None,
    title: str = "",
    notes: Annotations = _NO_NOTES,
    opacity: float = 1.0,
    around: shapely.Polygon | None = None,
) -> bytes:
    """`around` is what to show of a floor that has no plan, area, point or layer."""
    left, bottom, right, top = bounds_m = floor_map.bounds_m(layer.heatmap.outline if layer else around)
    if aps_m := notes.aps_m:  # those a little way outside are worth the room, but a poor fit may be far off
        near = shapely.MultiPoint(list(aps_m.values())) & shapely.box(*bounds_m).buffer(0.2 * (right - left))
        left, bottom, right, top = (shapely.box(*bounds_m) | near.buffer(0.03 * (right - left))).bounds
    shape = float(np.clip((top - bottom) / (right - left), _FLATTEST, _TALLEST))
    figure = Figure(figsize=(_WIDTH_IN, 0.9 * _WIDTH_IN * shape + _MARGINS_IN), layout="constrained")
    axes = _plain_axes(figure)
    if layer:
        _draw_layer(figure, axes, layer, opacity)
    _fill_rooms(axes, floor_map.floor.zones, notes.results)
    _draw_plan(axes, floor_map, as_ink=bool(layer or notes.results))
    if layer is None:
        _draw_walks(axes, floor_map)
    _draw_points(axes, floor_map, quiet=layer is not None)
    _draw_aps(axes, aps_m)
    _draw_weak_spots(axes, notes.weak_spots_m)
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    axes.set_xlabel("metres", loc="right", color=_MUTED, fontsize=7, labelpad=1)
    axes.ticklabel_format(useOffset=False, style="plain")
    heading = "\n".join(filter(None, [title, layer.caption if layer else ""]))
    axes.set_title(heading, loc="left", fontsize=9, color=_INK, parse_math=False, family=families_for(heading))
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside lower left", ncols=7, frameon=False, fontsize=7.5, handletextpad=0.3)
    _name_rooms(figure, axes, floor_map.floor.zones)
    return _png(figure)


def cdf_png(assessment: Assessment) -> bytes:
    figure = Figure(figsize=(_WIDTH_IN, 2.8), layout="constrained")
    axes = _plain_axes(figure)
    axes.plot(*assessment.evaluation.cdf, color=LINE_COLOURS[0], linewidth=2)
    axes.set(xlim=(0, cdf_span_m([assessment])), ylim=(0, 1.02), yticks=[0, 0.25, 0.5, 0.75, 0.9, 1])
    axes.set_xlabel("Error (m)", fontsize=8)
    axes.set_ylabel("Scans located within that error", fontsize=8)
    axes.yaxis.set_major_formatter(PercentFormatter(1, symbol=" %"))
    axes.grid(alpha=0.3)
    return _png(figure)


def _plain_axes(figure: Figure) -> Axes:
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(_MUTED)
    axes.tick_params(labelsize=7, colors=_MUTED)
    return axes


def _draw_layer(figure: Figure, axes: Axes, layer: Layer, opacity: float) -> None:
    _draw_image(axes, (layer.pixels * (1, 1, 1, opacity)).astype(np.uint8), layer.heatmap.frame)
    colours = ScalarMappable(cmap=LinearSegmentedColormap.from_list("", layer.scale.colours))
    bar = figure.colorbar(colours, cax=axes.inset_axes((1.02, 0, 0.02, 1)), alpha=opacity)
    bar.set_ticks(list(layer.scale.ticks), labels=list(layer.scale.ticks.values()), fontsize=7.5)
    if (mark := layer.scale.mark) is not None:
        bar.ax.axhline(layer.scale.share(mark), color=MARK_COLOUR, linewidth=1.2)
        label = layer.scale.text(mark) * bool(len(layer.contour_m))
        axes.plot(*layer.contour_m.T, color=MARK_COLOUR, linewidth=0.9, zorder=3, label=label)
    bar.ax.spines["outline"].set_visible(False)
    if layer.nothing:
        axes.scatter([], [], 40, NOTHING_COLOUR, marker="s", label=layer.nothing.capitalize())
    if len(layer.arrows_m):
        width = 0.8 if len(layer.arrows_m) <= _MAX_BOLD_ARROWS else 0.3
        axes.plot(*layer.arrow_lines_m.T, color=_INK, linewidth=width, zorder=3, solid_capstyle="round")
        axes.scatter([], [], 70, _INK, marker=r"$\rightarrow$", linewidths=0, label="From the truth to the mean fix")


def _draw_plan(axes: Axes, floor_map: FloorMap, *, as_ink: bool) -> None:
    if floor_map.plan and floor_map.plan.frame:
        image, frame = floor_map.plan.overview(_PLAN_PX)
        pixels = np.asarray(image)
        if as_ink:  # black, and as opaque as the plan is dark, so that a layer's colours come through unchanged
            pixels = np.dstack([np.zeros_like(pixels), 255 - np.asarray(image.convert("L"))])
        _draw_image(axes, pixels, frame)
    elif floor_map.floor.area is not None:
        for ring in shapely.get_rings(shapely.get_parts(floor_map.floor.area)):
            axes.plot(*shapely.get_coordinates(ring).T, color=_MUTED, linewidth=1)


def _draw_walks(axes: Axes, floor_map: FloorMap) -> None:
    for role, name, colour in ((Role.TRAIN, "Training walk", _BLUE), (Role.TEST, "Test walk", _INK)):
        if paths_m := [walk.path_m for walk in floor_map.walks if walk.role == role and walk.enabled]:
            axes.add_collection(LineCollection(paths_m, colors=colour, linewidths=0.8, label=name, zorder=4))


def _draw_points(axes: Axes, floor_map: FloorMap, *, quiet: bool) -> None:
    left, _, right, _ = floor_map.bounds_m()
    spacing_pt = floor_map.points.spacing_m / (right - left) * _WIDTH_IN * 72
    size = np.clip(0.35 * spacing_pt, 1.5, 3.5 if quiet else 5.5) ** 2
    for state, (name, marker, colour) in _MARKERS.items():
        if xy_m := [point.xy_m for point in floor_map.points if point.state == state]:
            x, y = np.transpose(xy_m)
            axes.scatter(x, y, size, colour, marker=marker, edgecolors="white", linewidths=0.3, label=name, zorder=4)


def _draw_aps(axes: Axes, aps_m: Mapping[str, tuple[float, float]]) -> None:
    if aps_m:
        x, y = np.transpose(list(aps_m.values()))
        axes.scatter(x, y, 60, _AP, marker="^", edgecolors="white", linewidths=0.6, label="Access point", zorder=5)
    for name, xy_m in aps_m.items() if len(aps_m) <= _MAX_AP_NAMES else ():
        text = axes.annotate(name, xy_m, (0, 6), textcoords="offset points", ha="center", parse_math=False)
        text.set(color=_AP, fontsize=7, bbox=_PAPER, zorder=5, in_layout=False, family=families_for(name))


def _draw_weak_spots(axes: Axes, spots_m: Mapping[str, tuple[float, float]]) -> None:
    if spots_m:
        x, y = np.transpose(list(spots_m.values()))
        axes.scatter(x, y, 110, MARK_COLOUR, edgecolors="white", linewidths=0.6, label="Weak spot", zorder=6)
    for number, (x, y) in spots_m.items():
        axes.text(x, y, number, color="white", fontsize=6, weight="bold", ha="center", va="center_baseline", zorder=7)


def _fill_rooms(axes: Axes, zones: Zones, results: Mapping[str, Result]) -> None:
    for zone in zones:
        rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(zone.shape)))
        outline = Outline.make_compound_path(*(Outline(shapely.get_coordinates(ring), closed=True) for ring in rings))
        fill = _RESULT_COLOURS[results[zone.name]] if results else "none"
        axes.add_artist(
            PathPatch(outline, facecolor=fill, edgecolor=_MUTED, linewidth=0.3, zorder=-1 if results else 1)
        )
    for result, colour in _RESULT_COLOURS.items():
        if result in results.values():
            axes.scatter([], [], 40, colour, marker="s", label=result.value)


def _name_rooms(figure: Figure, axes: Axes, zones: Zones) -> None:
    """Each name is as large as fits across its room, and is left out if that is too small to read or is in the way."""
    if not zones:
        return
    figure.draw_without_rendering()  # so that the map has its final size
    taken: list[Bbox] = []
    for zone in sorted(zones, key=lambda zone: -shapely.area(zone.shape)):
        x, y = middle_of(zone.shape)
        left, bottom, right, top = shapely.bounds(zone.shape)
        (left_px, _), (right_px, _) = axes.transData.transform([(left, bottom), (right, top)])
        text = axes.text(x, y, zone.name, ha="center", va="center", parse_math=False, in_layout=False, clip_on=True)
        text.set(color=_INK, fontsize=_MAX_NAME_PT, family=families_for(zone.name), bbox=_PAPER, zorder=4.5)
        fitting_pt = _MAX_NAME_PT * (right_px - left_px) / max(1, text.get_window_extent().width)
        text.set(fontsize=np.clip(fitting_pt, _MIN_NAME_PT, _MAX_NAME_PT))
        if fitting_pt < _MIN_NAME_PT or (box := text.get_window_extent().padded(1)).count_overlaps(taken):
            text.remove()
        else:
            taken.append(box)


def _draw_image(axes: Axes, pixels: NDArray[np.uint8], frame: Frame) -> None:
    origin, along_row, down_column = frame.to_metres([(0, 0), (1, 0), (0, 1)])
    to_metres = Affine2D.from_values(*(along_row - origin), *(down_column - origin), *origin)
    rows, columns, _ = pixels.shape
    axes.imshow(pixels, extent=(0, columns, rows, 0), transform=to_metres + axes.transData)


def _png(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=_DPI, metadata={"Software": "SelfLoc Survey"})
    return file.getvalue()
