"""The AP table, and what can be done in it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QLayout, QLineEdit

from selfloc_core.editing.ap_table import ApRow, ApStatistics, ap_table
from selfloc_core.survey import edits
from selfloc_core.survey.access_points import on_networks
from selfloc_core.survey.change import together
from selfloc_core.survey.survey import Pin, Survey
from survey_app.window.features.editing.ap_layer import ApLayer, PinTool
from survey_app.window.features.editing.ap_tree import ApTree
from survey_app.window.features.editing.panel import Panel
from survey_app.window.map.tool import Position
from survey_app.window.map.toolbox import Toolbox
from survey_app.window.map.view import MapView, pins_under
from survey_app.window.session.session import Session
from survey_app.window.widgets.dialogs import ask_name
from survey_app.window.widgets.factories import STRETCH, action, action_button, column, counted, label, row, switch

_ON_THE_MAP = "aps on the map"


class ApPanel(Panel):
    def __init__(self, session: Session, view: MapView, tools: Toolbox) -> None:
        super().__init__("APs", "access-point", session.document)
        self._view, self._tools, self._statistics = view, tools, ApStatistics()
        self.aps: list[ApRow] = []
        self.layer = ApLayer(view)
        self.on_map = switch(self, "APs on the map", "triangle-outline", self.draw_on_map, "Ctrl+4")
        self.on_map.setIconText("On map")
        self.on_map.setChecked(self._document.preference(_ON_THE_MAP, False))
        self.refresh()

    @property
    def active(self) -> bool:
        return self.isVisible() or self.on_map.isChecked()

    def _build(self) -> QLayout:
        self.tree = ApTree()
        self.search = QLineEdit(placeholderText="Find an AP or a network", clearButtonEnabled=True)
        self.details = label(kind="note", wrap=True)
        self.details.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.details.setMinimumHeight(50)
        self.details.setAlignment(Qt.AlignmentFlag.AlignTop)

        make = partial(action, self)
        self.rename = make("Rename…", "pencil-outline", self._ask_name, short_text="Rename")
        self.pin = make("Pin on the map…", "pin-outline", self._start_pinning, short_text="Pin")
        self.unpin = make("Unpin", "pin-off-outline", self._unpin)
        self.own = switch(self, "The site's own network, which reports may name", "home-outline", self._mark_own)
        self.own.setIconText("Own")
        self.drop_hotspots = make("Switch off the likely hotspots", "cellphone-off", self._drop_hotspots)
        self.tree.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.tree.addActions([self.rename, self.pin, self.unpin, self.own])
        self._hotspot_button = action_button(self.drop_hotspots)
        buttons = row(*map(action_button, (self.rename, self.pin, self.unpin)), STRETCH, self._hotspot_button)

        self.search.textChanged.connect(self._list)
        self.tree.itemSelectionChanged.connect(self._on_selection)
        self.tree.drag_began.connect(partial(self.draw_on_map, True))
        self.tree.dropped.connect(self._drop)
        self.tree.switched.connect(self._switch, Qt.ConnectionType.QueuedConnection)
        return column(row(self.search, *map(action_button, (self.own, self.on_map))), self.tree, self.details, buttons)

    def _read(self) -> None:
        def tabulate(survey: Survey) -> list[ApRow]:
            statistics = self._statistics.read(survey, lambda: self._closing)
            return ap_table(survey, statistics)

        self._query(tabulate, self._show)

    def _show(self, aps: list[ApRow]) -> None:
        self._show_content(bool(aps), "APs are listed here once a phone has heard them: capture a point, or walk.")
        if aps == self.aps:
            self._draw()  # the floor may have changed
        else:
            self.aps = aps
            self._list()

    def _list(self) -> None:
        words = self.search.text().casefold()
        self.tree.show_aps([ap for ap in self.aps if words in f"{ap.name} {ap.key} {ap.beacon.ssid or ''}".casefold()])
        hotspots = len(self._hotspots())
        self.drop_hotspots.setIconText(f"Untick {counted(hotspots, 'hotspot')}")
        self._hotspot_button.setVisible(hotspots > 0)
        self._on_selection()

    def _on_selection(self) -> None:
        selected = self.tree.selected
        self.rename.setEnabled(len({ap.radio for ap in selected}) == 1)
        self.pin.setEnabled(bool(selected))
        self.unpin.setEnabled(any(ap.pinned for ap in selected))
        named = [ap for ap in selected if ap.beacon.ssid]
        implied = {ap.beacon.ssid for ap in self.aps if ap.pinned or ap.name != ap.key}
        self.own.setEnabled(any(ap.beacon.ssid not in implied for ap in named))
        self.own.setChecked(bool(named) and all(ap.own for ap in named))
        self.details.setText(_details(selected) if self.rename.isEnabled() else _overview(self.aps))
        self._draw()

    def _draw(self) -> None:
        shown = self.aps if self.on_map.isChecked() else []
        self.layer.show_aps(shown, self._document.map.floor.name, {ap.key for ap in self.tree.selected})

    def draw_on_map(self, shown: bool) -> None:
        self.on_map.setChecked(shown)
        self._document.set_preference(_ON_THE_MAP, shown)
        self.refresh()
        self._draw()

    def _hotspots(self) -> list[str]:
        return [ap.key for ap in self.aps if ap.hotspot and ap.enabled]

    def _drop_hotspots(self) -> None:
        self._switch(self._hotspots(), False)

    def _switch(self, keys: Sequence[str], on: bool) -> None:
        self._document.do(edits.switch_access_points(keys, on=on))
        self._list()  # a tick follows the survey, which may refuse the edit

    def _ask_name(self) -> None:
        selected = self.tree.selected

        def rename(name: str) -> None:
            self._document.do(together("rename", *(edits.rename_access_point(ap.key, name) for ap in selected)))

        explanation = f"Scans and models still call it {selected[0].key}. Leave the name empty to show that here."
        ask_name(self, "Rename the AP", explanation, selected[0].name, rename)

    def _start_pinning(self) -> None:
        if self._document.allow_change():
            self.draw_on_map(True)
            self._tools.use(PinTool(self.tree.selected, self._pin_at))

    def _drop(self, screen_position: QPoint) -> None:
        if (xy_m := self._view.position_at(screen_position)) and (aps := self.tree.selected):
            self._pin_at(aps, xy_m, aps[0].position.height_m if isinstance(aps[0].position, Pin) else None)

    def _pin_at(self, aps: Sequence[ApRow], xy_m: Position, height_m: float | None) -> None:
        """Heard APs that land on a planned one are that AP."""
        keys, under = [ap.key for ap in aps], pins_under(self._document.map, self._view, xy_m)
        planned = [ap for ap in self.aps if ap.planned and ap.key in under]
        if planned and all(ap.heard for ap in aps):
            pin = replace(under[planned[0].key], height_m=height_m or under[planned[0].key].height_m)
            self._document.do(edits.match_planned(keys, [ap.key for ap in planned], pin, planned[0].name))
        else:
            self._document.do(edits.pin_access_points(keys, Pin(self._document.map.floor.name, xy_m, height_m)))

    def _mark_own(self, own: bool) -> None:
        ssids = {ap.beacon.ssid for ap in self.tree.selected if ap.beacon.ssid}
        self._document.record(lambda survey: edits.mark_own(on_networks(survey, ssids), own=own).apply(survey))
        self._on_selection()  # the switch follows the survey, which may refuse the edit

    def _unpin(self) -> None:
        self._document.do(edits.unpin_access_points(ap.key for ap in self.tree.selected if ap.pinned))


def _overview(aps: Sequence[ApRow]) -> str:
    radios, ranging = len({ap.radio for ap in aps}), sum(bool(ap.rtt) for ap in aps)
    return (
        f"{counted(len(aps), 'AP')} on {counted(radios, 'radio')}, {ranging:,} with RTT. "
        "Drag one onto the map to pin it. Untick one to leave it out of training, evaluation and export."
    )


def _details(radio: Sequence[ApRow]) -> str:
    ap = radio[0]
    facts = (
        ap.key if len(radio) == 1 else f"{len(radio)} BSSIDs of one radio",
        ", ".join(dict.fromkeys(member.beacon.ssid + " (own)" * member.own for member in radio if member.beacon.ssid)),
        f"{ap.beacon.frequency_mhz} MHz" if ap.beacon.frequency_mhz else "",
        ap.rtt and f"RTT: {ap.rtt}",
    )
    reason = max(member.hotspot for member in radio)
    return " · ".join(filter(None, facts)) + "\n" + (f"Likely a hotspot. {reason}" if reason else _position_text(ap))


def _position_text(ap: ApRow) -> str:
    if not (at := ap.position):
        if not ap.enabled:
            return "It is switched off, so no position is fitted."
        remedy = "pin it, or capture training points on several sides of it"
        return f"Its ranges do not fix a position: {remedy}." if ap.rtt else "Fitting a position needs ranges."
    where = f"x {at.xy_m[0]:,.2f} m, y {at.xy_m[1]:,.2f} m{at.floor and f' on floor {at.floor}'}"
    if isinstance(at, Pin):
        return (
            f"{'Planned' if ap.planned else 'Pinned'} at {where}{f', {at.height_m:g} m high' if at.height_m else ''}."
        )
    return f"Fitted at {where}, {ap.uncertainty}."
