"""Excel workbooks. A formula counts for the value that was saved with it, and is never run."""

import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import openpyxl
import pandas as pd

from floorplans.limits import open_member
from selfloc_core.errors import InputError
from selfloc_core.tables.layouts import Layout
from selfloc_core.tables.sheets.footer import MAX_FOOTER_ROWS, RemarkTest
from selfloc_core.tables.sheets.sheet import HEAD_ROWS, Sheet, cell_frame, check_unpacked, find_header

_MAX_BYTES = 200 * 10**6  # of XML, which is slow to read
_MAX_CELLS = 5_000_000
_MAX_ROWS = 2**20  # as in Excel
_CELLS_PER_PIECE = 100_000
_BYTES_PER_CELL = 30
_BLOCK_BYTES = 2**22
_DAMAGE = (zipfile.BadZipFile, zlib.error, ParseError, LookupError, ValueError, TypeError, EOFError, RuntimeError)


class WorkbookSheet(Sheet):
    escaped = True

    def __init__(self, path: Path, layout: Layout | None) -> None:
        self._path = path
        with _explained(), zipfile.ZipFile(path) as archive:
            self._size = sum(part.file_size for part in archive.infolist())
            check_unpacked(self._size, path.stat().st_size, _MAX_BYTES)
            _check_cells(max(_cells_in(archive, part) for part in archive.infolist()))
        with self._book(values=True) as book:
            heads = {page.title: list(map(_texts, islice(_rows(page), HEAD_ROWS))) for page in book.worksheets}
        if not heads:
            raise InputError("there is no sheet of cells: save it again as .xlsx, or as CSV.")
        headers = {title: find_header(rows, layout) for title, rows in heads.items()}
        if len(with_scans := [title for title, header in headers.items() if header.signals]) > 1:
            first, second = with_scans[:2]
            raise InputError(f"the sheets {first!r} and {second!r} both hold scans: save each as a file of its own.")
        self._title = max(headers, key=lambda title: headers[title].score)
        header = headers[self._title]
        super().__init__(header.names, path.stem)
        self._first_row = header.first_data_row
        head = [row for row in heads[self._title][self._first_row :] if any(row)]
        self._is_remark = RemarkTest(self.names, layout, head[0] if head else [])
        self._head = [row for _, row in self._above_footer(enumerate(head))]

    def row_count(self) -> int:
        """A guess, since the size that a workbook states for itself is often wrong."""
        return self._size // (_BYTES_PER_CELL * max(len(self.names), 1)) + 1

    def head(self) -> pd.DataFrame:
        return cell_frame(self._head, len(self.names))

    def pieces(self) -> Iterator[pd.DataFrame]:
        width = len(self.names)
        with self._book(values=True) as values, self._book(values=False) as formulas:
            rows = self._above_footer(self._filled_rows(values[self._title], formulas[self._title]))
            while piece := dict(islice(rows, _CELLS_PER_PIECE // max(width, 1) + 1)):
                yield cell_frame(list(piece.values()), width).set_axis(pd.Index(list(piece)))

    def row_name(self, index: int) -> str:
        return f"row {self._first_row + index + 1}"

    def _above_footer(self, rows: Iterator[tuple[int, list[str]]]) -> Iterator[tuple[int, list[str]]]:
        """A workbook keeps no empty cells, so a scan too may look like a remark. It counts as a scan if one follows."""
        remarks, above = list[tuple[int, list[str]]](), None
        for index, row in rows:
            filled = row[: max(at for at, cell in enumerate(row) if cell) + 1]
            remarks.append((index, row))
            if above in (None, row[0]) or not self._is_remark(filled) or len(remarks) > MAX_FOOTER_ROWS:
                yield from remarks
                remarks, above = [], row[0]
        self.footer = [row[0] for _, row in remarks]

    def _filled_rows(self, values: Any, formulas: Any) -> Iterator[tuple[int, list[str]]]:
        """Each with its index. A file leaves out empty rows and cells, and yet they take time."""
        both, cells = zip(_rows(values), _rows(formulas), strict=True), 0
        for number, (row, formula_row) in islice(enumerate(both), self._first_row, None):
            if number >= _MAX_ROWS:
                raise InputError(f"there are cells past row {_MAX_ROWS:,}: save it again in a spreadsheet.")
            if row:
                _check_cells(cells := cells + max(len(row), len(self.names)))
                if any(texts := self._saved_values(number, row, formula_row)):
                    yield number - self._first_row, texts

    def _saved_values(self, number: int, values: tuple[Any, ...], formulas: tuple[Any, ...]) -> list[str]:
        """A script writes formulas with no values, which would pass for "not heard"."""
        for position, (cell, formula) in enumerate(zip(values[: len(self.names)], formulas, strict=False)):
            if formula.data_type == "f" and cell.value is None and cell.data_type != "str":
                raise InputError(
                    f"the formula in row {number + 1}, column {self.caption(position)!r}, has no value: "
                    "open the workbook in a spreadsheet, and save it."
                )
        return _texts(values[: len(self.names)])

    @contextmanager
    def _book(self, *, values: bool) -> Iterator[Any]:
        with _explained(), self._path.open("rb") as file:
            with warnings.catch_warnings(action="ignore"):  # of styles, which do not matter here
                book = openpyxl.load_workbook(file, read_only=True, data_only=values, keep_links=False)
            with closing(book):
                yield book


def _cells_in(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> int:
    """Near enough, in a second, where parsing them would take minutes."""
    with open_member(archive, part) as xml:
        return sum(block.count(b"</c>") for block in iter(lambda: xml.read(_BLOCK_BYTES), b""))


def _check_cells(count: int) -> None:
    if count > _MAX_CELLS:
        raise InputError(f"there are over {_MAX_CELLS:,} cells: save the sheet as CSV.")


def _rows(page: Any) -> Iterator[tuple[Any, ...]]:
    page.reset_dimensions()
    return iter(page.iter_rows())


def _texts(cells: tuple[Any, ...]) -> list[str]:
    return ["" if cell.value is None else str(cell.value) for cell in cells]


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except _DAMAGE:
        raise InputError("there is no whole workbook: save it as .xlsx with no password, or as CSV.") from None
