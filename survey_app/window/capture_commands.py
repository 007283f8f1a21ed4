"""What the user can do with the phones."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from survey_app.window.drawer import Drawer
from survey_app.window.look.widgets import Menus, action
from survey_app.window.map.pane import MapPane
from survey_app.window.phone_prompts import ask_to_connect, ask_to_open_network, ask_to_pair, ask_to_reinstall
from survey_app.window.session.session import Session


class CaptureCommands(QObject):
    def __init__(self, session: Session, pane: MapPane, drawer: Drawer, parent: QWidget) -> None:
        super().__init__(parent)
        make = partial(action, self)
        self._session, self._parent = session, parent
        self.cancel = make("Cancel capture", "close", session.capturing.cancel, short_text="Cancel")
        fleet = session.fleet
        self.stagger = make("Take turns at the APs", "format-list-numbered", self._toggle_stagger)
        self.network = make("Network mode…", "wifi", self._toggle_network)
        self.pair = make("Pair for wireless debugging…", "link-plus", partial(ask_to_pair, parent, fleet))
        self.connect_phone = make("Connect by wireless debugging…", "link", partial(ask_to_connect, parent, fleet))
        for switch in (self.stagger, self.network):
            switch.setCheckable(True)
            switch.setIconVisibleInMenu(False)  # or it would hide the tick
        for for_real_phones in (self.network, self.pair, self.connect_phone):
            for_real_phones.setEnabled(fleet.uses_adb)
        fleet.reinstall_offered.connect(partial(ask_to_reinstall, parent, session.capturing))
        self.menus: Menus = {
            "&Capture": [[self.cancel]],
            "P&hones": [[self.stagger, self.network], [self.pair, self.connect_phone]],
        }
        for signal in (session.capturing.changed, fleet.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _toggle_stagger(self) -> None:
        self._session.capturing.staggered = self.stagger.isChecked()

    def _toggle_network(self) -> None:
        if self._session.fleet.network_endpoint:
            self._session.fleet.close_network()
        else:
            self.network.setChecked(False)  # until the hub is listening
            ask_to_open_network(self._parent, self._session.fleet)

    def _refresh(self) -> None:
        self.cancel.setEnabled(self._session.capturing.target is not None)
        self.network.setChecked(self._session.fleet.network_endpoint is not None)
