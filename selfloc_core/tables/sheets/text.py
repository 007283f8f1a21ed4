"""Delimited text in UTF-8, gzipped or not."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from selfloc_core.errors import InputError
from selfloc_core.tables.layouts import Layout
from selfloc_core.tables.sheets.footer import MAX_FOOTER_ROWS, RemarkTest
from selfloc_core.tables.sheets.sheet import HEAD_ROWS, MAX_COLUMNS, Sheet, cell_frame, check_unpacked, find_header

_DELIMITERS = ";\t|,"  # commas last, since they may be decimal marks
_PIECE_BYTES = 4 * 2**20
_HEAD_CHARACTERS = 2**20
_CELLS_PER_PIECE = 500_000


class TextSheet(Sheet):
    escaped = True

    def __init__(self, path: Path, layout: Layout | None) -> None:
        self._path, self._gzipped = path, path.suffix.lower() == ".gz"
        check_unpacked(path.stat().st_size, path.stat().st_size)
        with self._open_text() as text:
            head = text.read(_HEAD_CHARACTERS)
        lines = list(islice(io.StringIO(head, newline=""), HEAD_ROWS + 1))
        if len(head) == _HEAD_CHARACTERS and len(lines) > 1:
            lines.pop()  # it may be cut short
        splits = {delimiter: list(_rows(iter(lines), delimiter)) for delimiter in _DELIMITERS}
        headers = {mark: find_header([row[: MAX_COLUMNS + 1] for row in rows], layout) for mark, rows in splits.items()}
        self._delimiter = max(headers, key=lambda mark: (headers[mark].score, len(headers[mark].names)))
        self._header = headers[self._delimiter]
        self.commas_expected = self._delimiter != ","
        super().__init__(self._header.names, Path(path.stem).stem if self._gzipped else path.stem)
        rows = [row for row in splits[self._delimiter][self._header.first_data_row :] if not _is_empty(row)]
        self._is_remark = RemarkTest(self.names, layout, rows[0] if rows else [])
        self._head = rows[:1] + [row for row in rows[1:] if not self._is_remark(row)]

    def row_count(self) -> int:
        size = feeds = returns = 0
        with self._open() as stream:
            while block := stream.read(_PIECE_BYTES):
                size, feeds = size + len(block), feeds + block.count(b"\n")
                returns += 0 if feeds else block.count(b"\r")
                check_unpacked(size, self._path.stat().st_size)
        return max(feeds, returns) + 1

    def head(self) -> pd.DataFrame:
        return cell_frame(self._head, len(self.names))

    def pieces(self) -> Iterator[pd.DataFrame]:
        """Arrow is quick, but takes only even rows. From a short row or a footer on, Python reads the rest."""
        if not self._head:
            return
        done = 0
        with suppress(pa.ArrowInvalid):
            for piece in self._even_pieces():
                if any(map(self._is_remark, piece.dropna(subset=[0]).tail(1).fillna("").to_numpy().tolist())):
                    break
                yield piece.set_axis(pd.RangeIndex(done, done := done + len(piece)))
            else:
                return
        rows = islice(self._rows_above_footer(), done, None)
        while some := list(islice(rows, _CELLS_PER_PIECE // len(self.names) + 1)):
            yield cell_frame(some, len(self.names)).set_axis(pd.RangeIndex(done, done := done + len(some)))

    def _even_pieces(self) -> Iterator[pd.DataFrame]:
        keys = [str(position) for position in range(len(self.names))]
        reading = pyarrow.csv.ReadOptions(
            skip_rows=self._header_lines(), column_names=keys, use_threads=False, block_size=_PIECE_BYTES
        )
        parsing = pyarrow.csv.ParseOptions(
            delimiter=self._delimiter, newlines_in_values=True, invalid_row_handler=_skip_if_blank
        )
        converting = pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(keys, pa.large_string()), null_values=["", " "], strings_can_be_null=True
        )
        with self._open() as stream, pyarrow.csv.open_csv(stream, reading, parsing, converting) as batches:
            yield from (batch.to_pandas().set_axis(range(len(keys)), axis=1) for batch in batches)

    def row_name(self, index: int) -> str:
        with suppress(InputError):  # as past a huge cell
            for number, _, _ in islice(self._data_rows(), index, None):
                return f"row {number}"
        return super().row_name(index)

    def _rows_above_footer(self) -> Iterator[list[str]]:
        """Some loggers leave out the empty cells at a row's end. A remark above a scan must be a scan too."""
        width = shortest = len(self.names)
        remarks, above = list[tuple[int, list[str]]](), ""
        for number, row, ended in self._data_rows():
            if not any(row) and not remarks:
                yield []
            elif not any(row) or (row[0] != above and self._is_remark(row) and len(remarks) < MAX_FOOTER_ROWS):
                remarks.append((number, row))
            elif uneven := [(at, remark) for at, remark in remarks if any(remark) and len(remark) != width]:
                raise _bad_row(*uneven[0], "is no scan: remove it")
            elif len(row) > width:
                problem = f"has {len(row)} cells where the table has {width} columns"
                raise _bad_row(number, row, f"{problem}: remove it, or put text and decimal commas in quotes")
            elif len(row) < shortest == width and not ended:
                raise _bad_row(number, row, "is cut off, as when a logger is killed: remove it")
            else:
                yield from (*(earlier for _, earlier in remarks), row)
                shortest, above, remarks = min(shortest, len(row)), row[0], []
        self.footer = [row[0] for _, row in remarks if any(row)]

    def _data_rows(self) -> Iterator[tuple[int, list[str], bool]]:
        """Each with its number in a spreadsheet, and whether its line has an end."""
        number, line = 0, ""
        with self._open_text() as text:
            lines = ((line := each) for each in text)
            try:
                for number, row in enumerate(csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True), 1):
                    if number > self._header.first_data_row and not _is_empty(row):
                        if len(row) < len(self.names) and "\n" in row[-1].replace("\r", "\n"):
                            raise _bad_row(number, row, "has a quote that is never closed: remove that")
                        yield number, row, line.endswith(("\n", "\r"))
            except csv.Error:
                raise InputError(f"row {number + 1} has a huge cell: look for a quote that is never closed.") from None

    def _header_lines(self) -> int:
        """A name in the header may have a line break in it."""
        with self._open_text() as text:
            rows = csv.reader(text, delimiter=self._delimiter, skipinitialspace=True)
            for _ in islice(rows, self._header.first_data_row):
                pass
            return rows.line_num

    def _open(self) -> pa.NativeFile:
        return pa.input_stream(self._path, compression="gzip" if self._gzipped else None)

    def _open_text(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self._open(), encoding="utf-8-sig", newline="")


def _rows(lines: Iterator[str], delimiter: str) -> Iterator[list[str]]:
    """Ends early where a wrong delimiter or a stray quote makes a cell of all that follows."""
    try:
        yield from csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    except csv.Error:
        return


def _bad_row(number: int, row: list[str], problem: str) -> InputError:
    return InputError(f"row {number}, which starts with {row[0][:40]!r}, {problem}.")


def _is_empty(row: list[str]) -> bool:
    return len(row) < 2 and not "".join(row).strip()


def _skip_if_blank(row: pyarrow.csv.InvalidRow) -> str:
    return "error" if row.text.strip() else "skip"
