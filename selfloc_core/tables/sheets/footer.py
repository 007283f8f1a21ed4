"""Tells a logger's closing remarks from the scans above them."""

import re

from selfloc_core.tables.layouts import Layout, recognised

MAX_FOOTER_ROWS = 30
# The start of a number, a position or a date, though not of "12 scans"; or a way to write no value.
_VALUE = re.compile(r"(?i)[-+−.\[(]*[0-9](?![0-9]* +[a-z]+\b(?!\W+[0-9]{4}))|(nan?|#?n/a|null|none)?$")
_PROSE = re.compile(r"(?i)\W|.*[\s:=]|(end|eof)$")
_DATED_REMARK = re.compile(r"(?i):[0-9]{2}\S* .*[a-z]{4}")
_CAPTION = re.compile(r"(?i)(.*\b(rows|lines|records|scans|samples|readings|count)|(log\w* )?stopped( at)?)\W*$")
_NUMERIC = ("scan", "time", "x", "y", "x and y", "rtt", "rtt sd", "rssi")


class RemarkTest:
    """Called with a row, says whether it is one such as '# stopped, 2 errors', 'End of log' or 'scans,120'."""

    def __init__(self, names: list[str], layout: Layout | None, first_row: list[str]) -> None:
        first = next(iter((layout or recognised(names)).meanings(names)), None)
        self._width = len(names)
        self._numbers_first = bool(first and first.holds in _NUMERIC and first_row and _VALUE.match(first_row[0]))

    def __call__(self, row: list[str]) -> bool:
        first = row[0].strip()
        if not any(row[2 if _CAPTION.match(first) else 1 :]):  # a spreadsheet pads it with empty cells
            row = row[:1]
        short = len(row) < self._width
        if self._width < 2 or _VALUE.match(first):
            return short and len(row) == 1 and bool(_DATED_REMARK.search(first))
        has_values = any(cell and _VALUE.match(cell) for cell in row[1:])
        if self._numbers_first:
            return first.startswith("#") or short or not has_values
        prose = _PROSE.match(first) and not has_values
        return short and bool(prose or first.startswith("# ") or _CAPTION.match(first))
