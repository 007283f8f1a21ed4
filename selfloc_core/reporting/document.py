"""A document as blocks of plain text and pictures, and its two forms: a web page and a PDF.

Both templates get the text as data, so nothing in a name is ever taken for markup.
"""

import base64
import math
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import jinja2
import msgspec

from selfloc_core.evaluation.rooms import times_in_100
from selfloc_core.reporting import fonts

Tone = Literal["", "good", "bad", "caution", "note"]


class Block(msgspec.Struct, tag=str.lower):
    pass


class Heading(Block):
    text: str
    level: int = 1
    new_page: bool = False


class Paragraph(Block):
    text: str
    tone: Tone = ""


class Banner(Block):
    word: str
    text: str
    tone: Tone


class Figures(Block):
    """Large numbers side by side, by their captions."""

    values: dict[str, str]


class Facts(Block):
    values: dict[str, str]


class Cell(msgspec.Struct):
    text: str
    tone: Tone = ""


class Table(Block):
    headings: list[str]
    alignment: str  # a letter per column: l for a short text, w or the wider W for one that wraps, r for a number
    rows: list[list[Cell]]


class Picture(Block):
    png: bytes
    description: str
    large: bool = False  # may take more than half of a page


class Signatures(Block):
    """A line to sign on for each role, above the name if that is known."""

    names: dict[str, str]


class Document(msgspec.Struct):
    kind: str
    title: str
    footer: str
    logo: bytes | None
    blocks: list[Block]


def metres(length_m: float) -> str:
    return "–" if math.isnan(length_m) else f"{length_m:z,.2f}\N{NO-BREAK SPACE}m"


def percent(share: float) -> str:
    return "–" if math.isnan(share) else f"{times_in_100(share)}\N{NO-BREAK SPACE}%"


def table(columns: dict[str, str], rows: Sequence[Mapping[str, str | Cell]]) -> Table:
    """`columns` gives each heading's alignment. A column in which no row has anything is left out."""
    kept = [heading for heading in columns if any(row.get(heading) for row in rows)]
    cells = [[row.get(heading, "") for heading in kept] for row in rows]
    alignment = "".join(columns[heading] for heading in kept)
    return Table(kept, alignment, [[Cell(cell) if isinstance(cell, str) else cell for cell in row] for row in cells])


def as_html(document: Document) -> bytes:
    """One file that needs nothing else, and runs nothing."""
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["png"] = lambda picture: "data:image/png;base64," + base64.b64encode(picture).decode()
    return pages.get_template("document.html").render(msgspec.to_builtins(document, builtin_types=[bytes])).encode()


def as_pdf(document: Document) -> bytes:
    import typst

    content = msgspec.to_builtins(document, builtin_types=[bytes])
    with TemporaryDirectory() as name:
        folder = Path(name)
        holders = [(content, "logo"), *((block, "png") for block in content["blocks"])]
        for number, (holder, key) in enumerate(holders):
            if picture := holder.get(key):
                holder[key] = f"{number}.png"
                (folder / holder[key]).write_bytes(picture)
        (folder / "content.json").write_bytes(msgspec.json.encode(content | {"fonts": fonts.FAMILIES}))
        (folder / "document.typ").write_bytes(files(__package__).joinpath("document.typ").read_bytes())
        return typst.compile(folder / "document.typ", font_paths=list(fonts.FOLDERS))
