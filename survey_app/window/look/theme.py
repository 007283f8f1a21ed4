"""Every colour of the window. Those that carry meaning can be told apart with any kind of colour blindness."""

from dataclasses import asdict, dataclass
from pathlib import Path
from string import Template

import pyqtgraph as pg
import qtawesome
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

_FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Colours:
    paper: str = "#ffffff"
    panel: str = "#f3f5f8"
    line: str = "#d9dee6"
    ink: str = "#1c2530"
    muted: str = "#5d6877"
    faint: str = "#a3acb9"
    accent: str = "#0b6bcb"
    accent_dark: str = "#0957a5"
    accent_tint: str = "#e5f0fb"
    busy: str = "#e69f00"
    test: str = "#1c2530"
    caution: str = "#7a4b00"
    caution_tint: str = "#fff1d0"
    danger: str = "#a8261b"


COLOURS = Colours()
_PHONE_COLOURS = ("#00795a", "#6a2fc0", "#c81e6e", "#8a5a00", "#1c2530", "#0b6bcb")
# Pale enough to read a plan through, and never near white, which means that nothing was measured.
_ERROR_COLOURS = ("#6fb1e0", "#a9dbe3", "#fdf0a6", "#fbb271", "#e8665c")
ERROR_COLOUR_MAP = pg.ColorMap(None, _ERROR_COLOURS)


def phone_colour(number: int) -> QColor:
    return QColor(_PHONE_COLOURS[number % len(_PHONE_COLOURS)])


def icon(name: str, colour: str = COLOURS.muted) -> QIcon:
    """By its name among the Material Design Icons."""
    return qtawesome.icon(f"mdi6.{name}", color=colour, color_disabled=COLOURS.faint)


def apply_theme(application: QApplication) -> None:
    application.setStyle("Fusion")
    application.styleHints().setColorScheme(Qt.ColorScheme.Light)
    palette = QPalette(QColor(COLOURS.panel), QColor(COLOURS.panel))
    palette.setColor(QPalette.ColorRole.Highlight, QColor(COLOURS.accent))
    palette.setColor(QPalette.ColorRole.HighlightedText, QColor(COLOURS.paper))
    application.setPalette(palette)
    sheet = Template((_FOLDER / "style.qss").read_text(encoding="utf-8"))
    application.setStyleSheet(sheet.substitute(asdict(COLOURS), folder=_FOLDER.as_posix()))
    # A rate limit drops mouse moves, and a quick drag that lost its moves would count as a click.
    pg.setConfigOptions(antialias=True, background=COLOURS.paper, foreground=COLOURS.muted, mouseRateLimit=0)
