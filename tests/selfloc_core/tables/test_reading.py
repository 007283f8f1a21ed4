import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from selfloc_core.errors import InputError
from selfloc_core.scans.batch import Scans
from selfloc_core.scans.channels import Channels
from selfloc_core.scans.readings import FAILURE, Kind, Reading, Scan
from selfloc_core.tables import decoding, signals
from selfloc_core.tables.reading import read_head, read_table
from selfloc_core.tables.scan_table import from_table, to_table
from selfloc_core.tables.sheets import text
from selfloc_core.tables.writing import write_table

CLEAN = "recording,floor,x,y,hall rtt (m),hall rssi (dBm)\na,02,1.5,2,4.25,-55\na,02,1.5,2,,-56\nb,,,,-0.5,\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="scans.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return to_table(read_table(tmp_path / name).scans)

    return read


def test_a_table_is_taken_literally(read):
    table = read(CLEAN)
    assert table["floor"].tolist() == ["02", "02", ""]
    np.testing.assert_array_equal(table["hall rtt (m)"], [4.25, np.nan, -0.5])
    np.testing.assert_array_equal(table["x"], [1.5, 1.5, np.nan])


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        "Survey of the hall\n\n" + CLEAN + "\n  \n",
        CLEAN.replace("recording,floor,x,y", "Recording , FLOOR,X,Y").replace("rtt (m)", "RTT(m)"),
        CLEAN.replace("-55", "−55").replace("2,,", "2,NaN,"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("1.5", '"1,5"').replace("4.25", '"4,25"').replace("-0.5", '"-0,5"'),
        CLEAN.replace("\nb,", '\n "b",'),
        CLEAN.replace("hall rtt (m)", '"hall\nrtt (m)"'),
        CLEAN.replace("rtt (m)", "rtt (mm)").replace("4.25", "4250").replace("-0.5", "-500"),
        "".join(f"{number or ''},{line}\n" for number, line in enumerate(CLEAN.splitlines())),
        CLEAN.replace("-0.5,", "-0.5"),
        CLEAN + "\nEnd of log\n# 3 scans, 0 errors\n",
    ],
    ids=[
        *("bom and crlf", "semicolons", "tabs", "spaces", "title", "header case", "spellings", "cr"),
        *("quoted commas", "spaced quotes", "wrapped header", "millimetres", "index column", "short row", "footer"),
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(read, saved):
    pd.testing.assert_frame_equal(read(saved), read(CLEAN))


def test_gzip_is_read(read):
    pd.testing.assert_frame_equal(read(gzip.compress(CLEAN.encode()), "scans.csv.gz"), read(CLEAN))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("x,y,a rtt (m)\n", "no scans"),
        ("name,age\nx,3\n", "no column holds RTT or RSSI"),
        ("x (px),y (px),a rtt (m)\n1,2,3\n", r"'x \(px\)' has no known unit"),
        ("x,y,a rtt (yd),a rssi (dBm)\n1,2,3,-50\n", r"'a rtt \(yd\)' has no known unit"),
        ("x,y,a rtt (m),a rtt (m)\n1,2,3,4\n", "appears twice"),
        ("x,a rtt (m)\n1,3\n", "only one of the columns"),
        ("x,y,a rtt (m)\n1,2,3\n1,,3\n", "row 3.*no y"),
        ("Title\nx,y,a rtt (m)\n1,2,3\n\n1,2,far\n", r"'far' in row 5, column 'a rtt \(m\)'"),
        ('x,y,a rtt (m)\n1,2,"1,234"\n', "'1,234'.*thousands or decimals"),
        ("x;y;a rtt (m)\n1,5;2;1.234\n", "both . and ,"),
        ("x,y,a rtt (m)\n1,2,inf\n", "not a finite number"),
        pytest.param(f"device,a rtt (m)\na,1\n{'a' * 140_000},far\n", "'far' in data row 2", id="past a huge cell"),
        ("time,a rtt (m)\n01/02/2026 10:00,3\n", "row 2.*day or the month first"),
        ("time,a rtt (m)\n13/02/2026,3\n02/13/2026,3\n", "row 3.*not a clear time"),
        ("time,a rtt (m)\n31/03/26 10:00,3\n", "not a clear time"),
        ("x,y,a rtt (m)\n1e300,2,3\n", "too far for a position"),
        ("time (days),a rtt (m)\n-1e308,3\n", "too late a time"),
        ("time,a rtt (m)\nMarch,3\n", "not a clear time"),
        ("ap,rtt (m)\na,3\n", "which readings make one scan"),
        ("scan,ap,rtt (m)\n1,,3\n", "names no access point"),
        ("scan,ap,status,rtt (m)\n1,a,0.5,3\n", "is not a status"),
        ("time,a rtt (m)\n46112.58690,3\n46112.58691,3\n", "day number"),
        ("time,a rtt (m)\n1774965909000,3\n", "milliseconds"),
        (CLEAN + "Total,,3,4,3.75,-111\n", "row of totals"),
        ("role,a rtt (m)\nvalidation,3\n", "train, test or unlabelled"),
        ("x,y,a rtt (m)\n1,2,3\n1,2,3,4\n", "row 3.*4 cells.*3 columns"),
        ("x,y,a rtt (m),a rssi (dBm)\n1,2,3,-50\n1,2,1", "row 3.*cut off"),
        ("x,y,a rtt (m)\n1,2,3\nPaused\n1,2,3\n", "row 3.*is no scan"),
        ('device,a rtt (m)\na,1\n"a,2\na,3\n', "row 3.*never closed"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (b"\x89PNG\r\n\x1a\n" + bytes(50), "UTF-8"),
    ],
)
def test_bad_input_gets_one_sentence_that_names_the_cause(read, content, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(content)
    assert "scans.csv" in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_dates_become_seconds(read):
    table = read("time,a rtt (m)\n2026-03-31 14:05:09,1\n2026-03-31T16:05:09.5+02:00,1\n")
    assert table["time"].tolist() == [1774965909, 1774965909.5]


def test_without_recordings_a_position_is_a_stop_and_other_rows_stand_alone():
    x = [1, 1, 2, np.nan, np.nan, 1]
    scans = from_table(pd.DataFrame({"x": x, "y": x, "a rtt (m)": 3.0})).scans
    assert pd.factorize(scans.rows["recording"])[0].tolist() == [0, 0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    "spelled",
    [
        "31/03/2026 14:05:09",
        "3/31/2026 2:05:09 PM",
        "31.03.2026 14:05:09,0",
        "2026/03/31 14:05:09",
        "31 Mar 2026 14:05:09",
        '"March 31, 2026 14:05:09"',
    ],
)
def test_other_spellings_of_a_date_give_the_same_time(read, spelled):
    assert read(f"time;a rtt (m)\n{spelled};1\n")["time"].tolist() == [1774965909]


def test_one_clear_date_decides_for_the_whole_column(read):
    assert read("time,a rtt (m)\n01/04/2026,1\n31/03/2026,1\n")["time"].diff()[1] == -86_400


@pytest.mark.parametrize(
    ("unit", "value", "time_s"), [("ms", "1500", 1.5), ("days", "25569.5", 43_200), ("s", "01:00:02.5", 3602.5)]
)
def test_times_have_the_unit_that_the_header_gives(read, unit, value, time_s):
    assert read(f"time ({unit}),a rtt (m)\n{value},1\n")["time"].tolist() == [time_s]


def test_a_row_of_bare_separators_does_not_split_a_stop(read):
    assert read("x,y,a rtt (m)\n1,1,3\n,,\n1,1,4\n")["recording"][[0, 2]].tolist() == ["from row 1"] * 2


def test_a_long_table_may_be_sorted_any_way_and_read_in_any_pieces(read, monkeypatch):
    rows = [f"{scan},{ap},{scan + offset}\n" for scan in range(30) for ap, offset in (("a", 0.25), ("b", 0.5))]
    monkeypatch.setattr(text, "_PIECE_BYTES", 50)
    for ordered in (rows, rows[::2] + rows[1::2]):
        table = read("time,ap,rtt (m)\n" + "".join(ordered))
        assert table[["time", "a rtt (m)", "b rtt (m)"]].to_numpy().tolist() == [
            [n, n + 0.25, n + 0.5] for n in range(30)
        ]


@pytest.mark.parametrize(
    "footer", ["scans,30", "Stopped at 12:00,,", "30 scans written", "12:00:09 stopped", "# a,b,c,d,1", "END\n,,"]
)
def test_short_rows_and_a_footer_may_come_in_any_piece(read, monkeypatch, footer):
    monkeypatch.setattr(text, "_PIECE_BYTES", 50)
    even = [f"{n},{n}.5,-50\n" for n in range(30)]
    for rows in (even, [*even[:20], ",\n", *(row.replace(",-50", "") for row in even[20:])]):
        table = read("time,a rtt (m),a rssi (dBm)\n" + "".join(rows) + footer).dropna(subset="time")
        assert table["a rtt (m)"].tolist() == [n + 0.5 for n in range(30)]


@pytest.mark.parametrize(("step_s", "lost"), [(0.001, 0.2), (-0.001, 0.2), (0.02, 0.1), (0.0625, 0)])
@pytest.mark.parametrize("by", ["time", "ap"])
def test_readings_with_times_of_their_own_give_the_scans_of_their_rounds(step_s, lost, by):
    rng = np.random.default_rng(0)
    log = pd.MultiIndex.from_product([["p", "q"], range(40), range(4)], names=["device", "scan", "ap"]).to_frame(False)
    log = log.assign(time=log["scan"] / 4 + log["ap"] * step_s, **{"rtt (m)": rng.uniform(1, 9, len(log))})
    log = log[rng.random(len(log)) >= lost].sort_values(by, kind="stable")
    found, numbered = (to_table(from_table(table).scans) for table in (log.drop(columns="scan"), log))
    pd.testing.assert_frame_equal(found, numbered)


@pytest.mark.parametrize("time_s", [lambda n: n // 9, lambda n: 1.2 * n], ids=["whole seconds", "slow ranging"])
def test_rounds_are_found_on_a_coarse_clock_and_in_a_slow_log(read, time_s):
    table = read("x,y,time,ap,rtt (m)\n" + "".join(f"1,2,{time_s(n)},{'abc'[n % 3]},{n}\n" for n in range(18)))
    assert table.filter(like="rtt").to_numpy().tolist() == np.arange(18).reshape(6, 3).tolist()


def test_an_ap_that_is_listed_twice_starts_no_round(read):
    assert len(read("time,ap,rssi (dBm)\n0,a,-50\n0,b,-60\n0,a,-50\n")) == 1


@pytest.mark.parametrize("footer", ["Logger stopped,,", "# end,,\n,,\nTotal scans,3,", "Stopped,12:00:09,"])
def test_a_footer_may_be_padded_like_the_silent_scan_above_it(read, footer):
    clean = "recording,a rtt (m),b rtt (m)\nwalk 1,1,2\nwalk 2,,\nwalk 3,3,4\nwalk 3,,\n"
    assert read(clean + footer)["recording"].tolist() == ["walk 1", "walk 2", "walk 3", "walk 3"]


def test_a_round_does_not_reach_across_points_whose_clocks_start_again(read):
    rows = [f"{x},0,{n + at / 1000},{ap},{x}\n" for x in (1, 2) for n in (0, 1) for at, ap in enumerate("ab")]
    table = read("x,y,time,ap,rtt (m)\n" + "".join(rows))
    assert table[["x", "a rtt (m)", "b rtt (m)"]].to_numpy().tolist() == [[1] * 3] * 2 + [[2] * 3] * 2


def test_decimal_marks_that_differ_between_pieces_are_refused(read, monkeypatch):
    monkeypatch.setattr(text, "_PIECE_BYTES", 50)
    with pytest.raises(InputError, match=r"'1\.234' in row 42.*both"):
        read("time;a rtt (m)\n" + "1;2,5\n" * 20 + "1;2\n" * 20 + "1;1.234\n")


def workbook(path, **pages):
    book = openpyxl.Workbook()
    for title, rows in pages.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    book.save(path)
    return path


def test_a_workbook_reads_like_the_clean_table(read, tmp_path):
    header = CLEAN.splitlines()[0].split(",")
    rows = [["a", "02", 1.5, 2, 4.25, -55], [], ["a", "02", 1.5, 2, None, -56], ["b", None, None, None, -0.5]]
    path = workbook(tmp_path / "book.xlsx", notes=[["Taken in", 2026]], scans=[["The hall"], [], header, *rows])
    pd.testing.assert_frame_equal(to_table(read_table(path).scans), read(CLEAN))


@pytest.mark.parametrize("footer", [["End of log"], ["scans", 3], ["# stopped", "2 errors"], ["12:00:09 stopped"]])
@pytest.mark.parametrize("first", ["recording", "time"])
def test_a_workbooks_footer_is_passed_over(tmp_path, first, footer):
    rows = [[first, "a rtt (m)", "a rssi (dBm)"], [1, 2.5, -50], [2 if first == "time" else "Room 2"], [3, 4.5]]
    clean = read_table(workbook(tmp_path / "clean.xlsx", scans=rows))
    table = read_table(path := workbook(tmp_path / "log.xlsx", scans=[*rows, [], footer]))
    pd.testing.assert_frame_equal(to_table(table.scans), to_table(clean.scans))
    assert (len(table.scans), table.footer, read_head(path).row_count()) == (3, footer[:1], 3)


@pytest.mark.parametrize(
    ("pages", "cause"),
    [
        ({"one": [["a rtt (m)"], [3]], "two": [["a rtt (m)"], [4]]}, "'one' and 'two' both hold scans"),
        ({"one": [["a rtt (m)"], [3], ["=A2+1"]]}, "formula in row 3"),
        ({"one": [["Title"], ["a rtt (m)"], [3], [], ["far"]]}, "'far' in row 5"),
    ],
)
def test_an_unclear_workbook_is_refused(tmp_path, pages, cause):
    with pytest.raises(InputError, match=cause):
        read_table(workbook(tmp_path / "book.xlsx", **pages))


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.csv.gz", "a.xls"])
def test_a_file_that_is_not_what_its_name_says_is_refused(read, name):
    with pytest.raises(InputError, match=name):
        read(CLEAN, name)


def test_a_workbook_that_was_damaged_on_its_way_is_refused(read, tmp_path):
    path = workbook(tmp_path / "book.xlsx", scans=[["a rtt (m)"], [3]])
    with zipfile.ZipFile(path) as archive:
        part = archive.getinfo("xl/worksheets/sheet2.xml")
    content = bytearray(path.read_bytes())
    content[part.header_offset + len(part.FileHeader())] = 0xFF
    with pytest.raises(InputError, match="no whole workbook"):
        read(bytes(content), "book.xlsx")


def test_whole_numbers_with_gaps_stay_whole_in_parquet(tmp_path):
    pyarrow.parquet.write_table(pa.table({"floor": [2, None], "a rtt (m)": [1, 2]}), tmp_path / "a.parquet")
    assert read_table(tmp_path / "a.parquet").scans.rows["floor"].tolist() == ["2", ""]


@pytest.mark.parametrize(
    ("limit", "far_cell", "cause"), [("_MAX_ROWS", "A10", "past row 9"), ("_MAX_CELLS", "J3", "over 9 cells")]
)
def test_the_gaps_in_a_workbook_count_towards_its_limits(tmp_path, monkeypatch, limit, far_cell, cause):
    monkeypatch.setattr(f"selfloc_core.tables.sheets.workbook.{limit}", 9)
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"], book.active[far_cell] = "a rtt (m)", 3, 4
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / "book.xlsx")


def test_a_list_in_parquet_may_be_a_position(tmp_path):
    table = pa.table({"scan": [1], "x and y": [[1.5, 2]], "ap": ["a"], "rtt (m)": np.float16([3])})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    read = to_table(read_table(tmp_path / "a.parquet").scans)
    assert read[["x", "y", "a rtt (m)"]].to_numpy().tolist() == [[1.5, 2, 3]]


@pytest.mark.parametrize(
    ("module", "limit", "cause"), [(decoding, "MAX_SCANS", "2 scans"), (signals, "MAX_APS", "2 access points")]
)
def test_a_long_table_has_limits_too(read, monkeypatch, module, limit, cause):
    monkeypatch.setattr(module, limit, 2)
    assert len(read("scan,ap,rtt (m)\n1,a,3\n1,b,3\n2,a,3\n")) == 2
    with pytest.raises(InputError, match=f"over {cause}"):
        read("scan,ap,rtt (m)\n1,a,3\n2,b,3\n3,c,3\n")


def test_files_past_a_limit_are_refused_before_they_are_parsed(read, tmp_path):
    with pytest.raises(InputError, match="unpacks to over"):
        read(gzip.compress(b"a rtt (m)\n") + gzip.compress(b"1\n" * 500_000) * 3000, "bomb.csv.gz")
    with pytest.raises(InputError, match="over 5,000,000 scans"):
        read("a rtt (m)\n" + "1\n" * 5_000_001)
    with pytest.raises(InputError, match="over 10,000 columns"):
        read(",".join(f"{ap} rtt (m)" for ap in range(10_001)) + "\n1\n")
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(51_000_000))
    with pytest.raises(InputError, match="unpacks to over"):
        read_table(tmp_path / "bomb.xlsx")
    names = pa.DictionaryArray.from_arrays(np.zeros(3000, np.int32), ["n" * 1_000_000])
    pyarrow.parquet.write_table(pa.table({"device": names, "a rtt (m)": np.ones(3000)}), tmp_path / "bomb.parquet")
    with pytest.raises(InputError, match="over 2,000 MB"):
        read_table(tmp_path / "bomb.parquet")


@pytest.mark.parametrize("name", ["scans.csv", "scans.parquet"])
def test_a_wide_table_tells_not_asked_from_not_heard(tmp_path, name):
    far, near = Reading('the "hall", east', Kind.RANGE_MC, FAILURE), Reading("lab", Kind.RANGE_AZ, range_m=3)
    scanned = Reading(far.ap, Kind.WIFI_SCAN, rssi_dbm=-60)
    scans = Scans.of([Scan(0, (far, near, scanned), True), Scan(1, (scanned,), True), Scan(2, (near,))], recording="a")
    write_table(to_table(scans), tmp_path / name)
    channels = Channels.asked_in(scans)
    np.testing.assert_equal(channels.measure(read_table(tmp_path / name).scans), channels.measure(scans))


def test_a_range_that_failed_does_not_replace_one_that_was_heard_in_the_same_scan(read):
    assert read("scan,ap,rtt (m)\n1,a,3\n1,a,4\n1,a,\n")["a rtt (m)"].tolist() == [4]
