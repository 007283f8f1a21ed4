"""A first guess at the layout of a table that is not known, for the user to correct, and what a layout makes of it."""

import re
from dataclasses import dataclass, field, replace

import msgspec
import pandas as pd

from selfloc_core.errors import InputError
from selfloc_core.tables.cells import tidied
from selfloc_core.tables.checks import check_values
from selfloc_core.tables.decoding import decode
from selfloc_core.tables.header import read_header
from selfloc_core.tables.layouts import Layout, is_plain_key, numbered, recognised
from selfloc_core.tables.meanings import SIGNALS, UNITS, UNUSED, Meaning, parse_meaning, standard_unit
from selfloc_core.tables.scan_table import to_table
from selfloc_core.tables.sheets.sheet import Sheet

_WORDS = {  # the first that fits a name wins
    "rtt sd": "std|stdev|stddev|sd|dev",
    "rssi": "rssi|rss|level|dbm",
    "rtt": "rtt|ftm|range|dist|distance",
    "time": "time|timestamp|date|datetime|uptime|elapsed|millis|ts",
    "x": "x|east|easting|ecoord",
    "y": "y|north|northing|ncoord",
    "latitude": "latitude|lat",
    "longitude": "longitude|lon|lng|long",
    "device": "device|phone",
    "floor": "floor|storey",
    "ap": "bssid|mac",
}
_FILLERS = "|".join([*(_WORDS[signal] for signal in SIGNALS), *UNITS["rtt"]])
_REFERENCE = re.compile("true|(ground)?truth|gt|real|actual|ref(erence)?|known|expected|target|tape|laser|err(or)?")
_NOT_A_LABEL = re.compile("(est|pred|acc|gyr|mag|grav|rot|vel|err).*|ap")
_BSSID = re.compile("(?i)[0-9a-f]{2}([:-][0-9a-f]{2}){5}")
_UNIT_WORDS = {"ms": "millis(ec.*)?|msecs?", "us": "micros(ec.*)?|usecs?", "ns": "nanos(ec.*)?", "s": "sec(ond)?s?"}
_NAMES_AP = re.compile(r"(?i)[0-9a-f]{2}([:._-]?[0-9a-f]{2}){5}|^(w?ap|mac|bssid|beacon|router)[\W_]*[0-9]+$")
_LATEST_TIME, _DATES_S = 1e11, (1e9, 2.2e9)  # 2001 to 2039
_SLOWEST_SCAN_S = 60
_SLOWEST_WIFI_SCAN_S, SLOWEST_RANGING_S = 40, 10  # Android throttles Wi-Fi scans to one in 30 s
_USUAL_RANGE_MM = (2_500, 30_000)  # less may be centimetres, and more picoseconds
_USUAL_UNHEARD_RSSI = 100
_SHOWN_SCANS = 20


@dataclass(frozen=True)
class TablePreview:
    table: pd.DataFrame = field(default_factory=pd.DataFrame)  # the first scans, as a scan table
    problem: str = ""
    warnings: list[str] = field(default_factory=list)


def guess_layout(head: Sheet) -> Layout:
    """Names every column, so that each is easy to change."""
    names, cells, layout = head.names, head.head(), recognised(head.names)
    known = layout.meanings(names)
    if layout.columns:
        return with_meanings(layout, names, [meaning or UNUSED for meaning in known])
    meanings = [meaning or _guess(name) for name, meaning in zip(names, known, strict=True)]
    meanings, unheard_rssi = _with_ap_columns(names, meanings, cells)
    ap_at = next((at for at, meaning in enumerate(meanings) if meaning.holds == "ap"), None)
    aps = None if ap_at is None else cells[ap_at]
    ranges = [_numbers(cells[at]) for at, meaning in enumerate(meanings) if meaning.holds == "rtt"]
    in_mm = bool(ranges) and _USUAL_RANGE_MM[0] < pd.concat(ranges).drop_duplicates().median() < _USUAL_RANGE_MM[1]
    taken = set()
    for at in sorted(range(len(names)), key=lambda at: (known[at] is None, len(meanings[at].ap))):
        meaning = meanings[at]
        if aps is not None and known[at] is None and not re.search("[0-9]", meaning.ap):
            meaning = replace(meaning, ap="")  # 'Estimated distance' names no AP where a column does
        if meaning.holds == "time" and not _stated_unit(names[at], "time"):
            meaning = replace(meaning, unit=_time_unit(_numbers(cells[at]), aps, ranging=bool(ranges)))
        if in_mm and meaning.holds in ("rtt", "rtt sd") and not _stated_unit(names[at], meaning.holds):
            meaning = replace(meaning, unit="mm")
        is_new = (meaning.holds, meaning.ap) not in taken
        meanings[at] = meaning if is_new and parse_meaning(str(meaning)) else UNUSED  # it may be too long
        taken.add((meaning.holds, meaning.ap))
    return with_meanings(Layout(unheard_rssi=unheard_rssi), names, meanings)


def with_meanings(layout: Layout, names: list[str], meanings: list[Meaning]) -> Layout:
    repeated = pd.Index(names).duplicated(keep=False)
    keys = [numbered(at) if repeated[at] or not is_plain_key(name) else name for at, name in enumerate(names)]
    return msgspec.structs.replace(layout, columns=dict(zip(keys, map(str, meanings), strict=True)), optional=())


def ap_in(name: str) -> str:
    """The BSSID in a signal column's name, or else what is left without words such as 'range' and 'mm'."""
    if bssid := _BSSID.search(name):
        return bssid[0]
    return re.sub(rf"(?i)(?<![a-z])({_FILLERS})(?![a-z])", "", _spaced(name)).strip(" _-.()[]")


def preview(head: Sheet, layout: Layout) -> TablePreview:
    try:
        table = decode(head, read_header(head.names, layout))
    except InputError as error:
        return TablePreview(problem=str(error))
    scans = table.scans.where(~table.blank)
    return TablePreview(to_table(next(scans.pieces(_SHOWN_SCANS))), warnings=check_values(scans, table.header))


def _guess(name: str) -> Meaning:
    words = set(_words(name))
    holds = next((holds for holds, hints in _WORDS.items() if set(hints.split("|")) & words), UNUSED.holds)
    if holds in SIGNALS and any(map(_REFERENCE.fullmatch, words)):  # a distance worked out from the label
        return UNUSED
    if holds in ("x", "y") and any(map(_NOT_A_LABEL.fullmatch, words)):  # an estimate, a sensor's axis or an AP's place
        return UNUSED
    return Meaning(holds, ap_in(name) if holds in SIGNALS else "", _unit(name, holds))


def _with_ap_columns(
    names: list[str], meanings: list[Meaning], cells: pd.DataFrame
) -> tuple[list[Meaning], tuple[float, ...]]:
    """A column that is named like an AP holds its RSSI or its range. Also returns the RSSI that means not heard."""
    of_aps = [at for at, name in enumerate(names) if meanings[at].holds not in SIGNALS and _NAMES_AP.search(name)]
    texts = [at for at in of_aps if tidied(cells[at]).dropna().str.contains("[a-zA-Z:]").mean() > 1 / 2]
    # In MAC1, RSSI1, MAC2, RSSI2, a number is a place in the row, and its AP may change from row to row.
    places = {re.sub("[^0-9]", "", names[at]) for at in texts if cells[at].nunique() > 1}
    meanings = [UNUSED if at in texts or meaning.ap in places else meaning for at, meaning in enumerate(meanings)]
    if not (signals := [at for at in of_aps if at not in texts]):
        return meanings, ()
    values = pd.concat([_numbers(cells[at]) for at in signals]).dropna()
    holds = "rtt" if values[~values.isin([0, _USUAL_UNHEARD_RSSI])].gt(0).mean() > 1 / 2 else "rssi"
    for at in signals:
        meanings[at] = Meaning(holds, ap_in(names[at]), _unit(names[at], holds))
    return meanings, (_USUAL_UNHEARD_RSSI,) if holds == "rssi" and values.eq(_USUAL_UNHEARD_RSSI).any() else ()


def _unit(name: str, holds: str) -> str:
    return _stated_unit(name, holds) or standard_unit(holds)


def _stated_unit(name: str, holds: str) -> str | None:
    spellings = {unit: f"{unit}|{_UNIT_WORDS.get(unit, unit)}" for unit in UNITS[holds]}
    return next((unit for word in _words(name) for unit, ways in spellings.items() if re.fullmatch(ways, word)), None)


def _time_unit(times: pd.Series, aps: pd.Series | None, *, ranging: bool) -> str:
    """The largest that makes the times no later than a date, and the scans no slower than a logger's."""
    steps = (times if aps is None else times.groupby(aps)).diff().abs()
    step = steps[steps > 0].median()
    dated, per_s = times.between(*_DATES_S).any(), UNITS["time"]
    if dated and (aps is None or not ranging):  # points may be minutes apart
        return "s"
    too_large = {u for u in per_s if times.max() > _LATEST_TIME * per_s[u] or step > _SLOWEST_SCAN_S * per_s[u]}
    if not dated and step > (SLOWEST_RANGING_S if ranging else _SLOWEST_WIFI_SCAN_S):
        too_large.add("s")
    return min({"s", "ms", "us"} - too_large, key=per_s.__getitem__, default="ns")


def _numbers(column: pd.Series) -> pd.Series:
    return pd.to_numeric(tidied(column).str.replace(",", "."), errors="coerce").astype(float)


def _words(name: str) -> list[str]:
    return re.findall("[a-z]+", _spaced(name).lower())


def _spaced(name: str) -> str:
    """distanceMm becomes distance Mm."""
    return re.sub("(?<=[a-z]{2})(?=[A-Z])", " ", name)
