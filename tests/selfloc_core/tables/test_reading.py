import gzip

import numpy as np
import pandas as pd
import pytest

from selfloc_core.errors import InputError
from selfloc_core.tables.reading import read_table
from selfloc_core.tables.scan_table import from_table, to_table
from selfloc_core.tables.transfer import CellSizeNeeded, read_incoming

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
        "".join(f"{number or ''},{line}\n" for number, line in enumerate(CLEAN.splitlines())),
    ],
    ids=["bom and crlf", "semicolons", "tabs", "spaces", "title", "header case", "spellings", "index column"],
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
        ("x,y,a rtt (ft),a rssi (dBm)\n1,2,3,-50\n", r"'a rtt \(ft\)' has no known unit"),
        ("x,y,a rtt (m),a rtt (m)\n1,2,3,4\n", "appears twice"),
        ("x,a rtt (m)\n1,3\n", "only one of the columns"),
        ("x,y,a rtt (m)\n1,2,3\n1,,3\n", "data row 2.*no y"),
        ("x,y,a rtt (m)\n1,2,3\n1,2,far\n", r"'far' in data row 2, column 'a rtt \(m\)'"),
        ('x,y,a rtt (m)\n1,2,"1,234"\n', "'1,234'.*not a number"),
        ("x;y;a rtt (m)\n1,5;2;1.234\n", "both . and ,"),
        ("x,y,a rtt (m)\n1,2,inf\n", "not a finite number"),
        ("time,a rtt (m)\n01/02/2026 10:00,3\n", "not a clear time"),
        ("time,a rtt (m)\n46112.58690,3\n46112.58691,3\n", "day number"),
        ("time,a rtt (m)\n1774965909000,3\n", "milliseconds"),
        (CLEAN + "Total,,3,4,3.75,-111\n", "row of totals"),
        ("role,a rtt (m)\nvalidation,3\n", "train, test or unlabelled"),
        ("x,y,a rtt (m)\n1,2,3\n1,2,3,4\n", "Expected 3 columns"),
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


def test_cells_millimetres_and_sentinels_are_converted(tmp_path):
    path = tmp_path / "cells.csv"
    path.write_text("X,Y,AP1 RTT(mm),AP1 RSS(dBm),LOS APs\n2,1,-350.0,-52.0,1\n2,1,100000.0,-200.0,\n")
    with pytest.raises(CellSizeNeeded, match="--cell"):
        read_incoming(path)
    incoming = read_incoming(path, cell_m=0.6)
    values = to_table(incoming.scans)[["x", "y", "AP1 rtt (m)", "AP1 rssi (dBm)"]]
    np.testing.assert_array_equal(values, [[1.2, 0.6, -0.35, -52], [1.2, 0.6, np.nan, np.nan]])
    assert {"Negative ranges: 1", "Scans with nothing heard: 1", "Columns not used: LOS APs"} < set(incoming.summary)


def test_the_feng_office_is_read_as_published(feng):
    scans = read_incoming(feng / "database_office_train.csv", cell_m=0.6).scans
    assert (len(scans), scans.rows["recording"].nunique()) == (4860, 81)
    assert np.nanmax(scans.readings["range_m"]) < 40
    assert np.nanmin(scans.readings["rssi_dbm"]) > -110
