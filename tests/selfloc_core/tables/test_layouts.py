import json

import msgspec
import numpy as np
import pandas as pd
import pytest

from selfloc_core.errors import InputError
from selfloc_core.exchange.importing import CellSizeNeeded, import_scans, read_incoming
from selfloc_core.scans.batch import Role
from selfloc_core.scans.channels import Channels
from selfloc_core.survey.loading import load_scans
from selfloc_core.tables.guessing import guess_layout
from selfloc_core.tables.layouts import Layout, LayoutNeeded, find_layout, presets, write_layout
from selfloc_core.tables.reading import read_head, read_table
from selfloc_core.tables.scan_table import to_table

NAN = np.nan
UPC_HEADER = "batch,y,x,z,brand,model,angle,sampleNumber,"
FOREIGN = "Export of 31 March\n\nEast;North;d1;d2;lvl\n150;200;4250;9999;-55\n150;200;4300;7000;-56\n"
FOREIGN_COLUMNS = {"East": "x (cm)", "North": "y (cm)", "d{}": "ap{} rtt (mm)", "lvl": "ap1 rssi (dBm)"}


@pytest.fixture
def saved(tmp_path):
    def saved(text, name="scans.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return saved


def values(scans, *columns):
    return to_table(scans)[list(columns)].to_numpy()


def test_feng_counts_cells_and_millimetres(saved):
    path = saved("X,Y,AP1 RTT(mm),AP1 RSS(dBm),LOS APs\n2,1,-350.0,-52.0,1\n2,1,100000.0,-200.0,\n")
    with pytest.raises(CellSizeNeeded, match="--cell"):
        read_incoming(path)
    with pytest.raises(InputError, match="cannot measure -1"):
        read_incoming(path, cell_m=-1)
    assert len(read_table(path).scans) == 2  # to locate its scans, the size does not matter
    read = read_incoming(path, cell_m=0.6)
    found = values(read.scans, "x", "y", "AP1 rtt (m)", "AP1 rssi (dBm)")
    np.testing.assert_array_equal(found, [[1.2, 0.6, -0.35, -52], [1.2, 0.6, NAN, NAN]])
    assert {"Negative ranges: 1", "Scans with nothing heard: 1", "Columns not used: LOS APs"} < set(read.summary)


@pytest.mark.parametrize(
    ("truth", "first", "second", "device"),
    [
        ("M1 Ground Truth", '"[-2.5, 1]"', '"[-2.25, 1]"', "1"),
        ("M1 Ground Truth_x,M1 Ground Truth_y,user", "-2.5,1,2", "-2.25,1,2", "2"),
    ],
)
def test_a_yu_file_is_one_walk_without_its_true_distances(saved, truth, first, second, device):
    header = f"M1 Time Stamp (ms),AP1 True Distance (m),AP1 RTT Distance (m),AP1 RTT std (m),AP1 RSS (dBm),{truth}"
    scans = read_incoming(saved(f"{header}\n0,7,8.5,0.25,-60,{first}\n200,0,0,0,0,{second}\n", "lap.csv")).scans
    assert to_table(scans).shape == (2, 8)
    found = values(scans, "time", "x", "y", "AP1 rtt (m)", "AP1 rssi (dBm)")
    np.testing.assert_array_equal(found, [[0, -2.5, 1, 8.5, -60], [0.2, -2.25, 1, NAN, NAN]])
    np.testing.assert_array_equal(scans.readings["range_sd_m"], [0.25, NAN])
    assert values(scans, "recording", "device").tolist() == [["lap", device]] * 2


def test_upc_ranges_and_rssi_are_joined_scan_by_scan(saved, survey):
    ranges = saved(f"{UPC_HEADER}aa#1\nb,2,1,0,g,P,0,1,3.5\nb,2,1,0,g,P,0,2,-100\n", "rtt.csv")
    levels = saved(f"{UPC_HEADER}aa#0,bb#0\nb,2,1,0,g,P,0,2,-61,-100\nb,2,1,0,g,P,0,1,-60,-80\n", "rss.csv")
    another_day = saved(f"{UPC_HEADER}aa#0\nc,2,1,0,g,P,0,1,-70\nc,2,1,0,g,P,0,2,-71\n", "later.csv")
    import_scans(survey, [read_incoming(path) for path in (ranges, another_day, levels)])
    found = values(load_scans(survey), "x", "y", "aa rtt (m)", "aa rssi (dBm)", "bb rssi (dBm)")
    np.testing.assert_array_equal(found[:2], [[1, 2, 3.5, -60, -80], [1, 2, NAN, -61, NAN]])
    assert len(found) == 4


def test_uji_gathers_a_points_scans_from_all_over_the_file(saved):
    rows = "100,-7500,4864900.25,1,7,10\n-60,-7400,4864900,1,7,20\n-61,-7500,4864900.25,1,7,30\n"
    scans = read_incoming(saved("WAP001,LONGITUDE,LATITUDE,FLOOR,PHONEID,TIMESTAMP\n" + rows)).scans
    np.testing.assert_array_equal(values(scans, "y", "WAP001 rssi (dBm)")[0], [4864900.25, NAN])
    assert pd.factorize(scans.rows["recording"])[0].tolist() == [0, 1, 0]


def test_esp32c3_has_no_header_and_gives_round_trips_in_picoseconds(saved):
    path = saved("".join(f"{time},1,2{',100000,-46' * 8}\n" for time in (0.5, 0.6)))
    with pytest.raises(LayoutNeeded):
        read_incoming(path)
    found = values(read_incoming(path, presets()["esp32c3"]).scans, "time", "AP8 rtt (m)", "AP8 rssi (dBm)")
    np.testing.assert_allclose(found, [[0.5, 14.9896229, -46], [0.6, 14.9896229, -46]])


def test_a_saved_layout_reads_a_foreign_table(saved, tmp_path):
    write_layout(Layout(FOREIGN_COLUMNS, unheard_range=(9999,)), tmp_path / "ours.toml")
    scans = read_incoming(saved(FOREIGN), find_layout(str(tmp_path / "ours.toml"))).scans
    found = values(scans, "x", "y", "ap1 rtt (m)", "ap2 rtt (m)", "ap1 rssi (dBm)")
    np.testing.assert_array_equal(found, [[1.5, 2, 4.25, NAN, -55], [1.5, 2, 4.3, 7, -56]])


@pytest.mark.parametrize(
    ("table", "changes", "cause"),
    [
        (FOREIGN, {"d{}": "ap{} rtt (m)"}, "unit is probably not m"),
        (FOREIGN.replace("9999", "100000"), {}, "range 100000 probably"),
        (FOREIGN.replace("-55", "100"), {}, "RSSI 100 probably"),
        (FOREIGN.replace("-5", "5"), {}, "minus signs"),
    ],
)
def test_a_layout_that_misreads_is_refused_unless_the_user_insists(saved, table, changes, cause):
    layout = Layout(FOREIGN_COLUMNS | changes)
    with pytest.raises(LayoutNeeded, match=cause):
        read_incoming(saved(table), layout)
    assert read_incoming(saved(table), msgspec.structs.replace(layout, literal=True)).cautions


def test_a_layout_whose_column_is_missing_is_refused(saved):
    with pytest.raises(LayoutNeeded, match="'Floor' is missing"):
        read_incoming(saved(FOREIGN), Layout(FOREIGN_COLUMNS | {"Floor": "floor"}))


def test_a_layout_settles_the_order_of_day_and_month(saved):
    path = saved("time,a rtt (m)\n02/01/1970,3\n")
    days = [read_table(path, Layout(day_first=first)).scans.rows["time"][0] / 86_400 for first in (True, False)]
    assert days == [1, 31]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("unheard = [0]", "unknown field `unheard`"), ('[columns]\nd = "rtt"', "'rtt', for 'd'"), ("[", "TOML")],
)
def test_a_faulty_layout_is_refused(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        find_layout(str(saved(text, "ours.toml")))


def test_a_loggers_header_is_guessed(saved):
    head = read_head(
        saved("timestampMs,bssid,distanceMm,distanceStdDevMm,rssi,true_distance,pos_x,pos_y\n1,a,2,3,4,5,6,7")
    )
    assert list(guess_layout(head).columns.values()) == [
        *("time (ms)", "ap", "rtt (mm)", "rtt sd (mm)", "rssi (dBm)", "unused", "x (m)", "y (m)")
    ]


@pytest.mark.parametrize(
    ("table", "meant"),
    [
        ("AA-BB-CC-00-00-01,WAP002,MAC3\n-50,100,\n", "AA-BB-CC-00-00-01 rssi (dBm),WAP002 rssi (dBm),MAC3 rssi (dBm)"),
        ("AP1,AP2,MAC3\n3.5,-0.2,ab\n4,1,cd\n", "AP1 rtt (m),AP2 rtt (m),unused"),
        ("MAC1,RSSI1\na,-50\nb,-60\n", "unused,unused"),
        ("ts,mac,Estimated range,Actual range,Real X\n0,a,3,3,1\n", "time (s),ap,rtt (m),unused,x (m)"),
        ("ts,mac,rssi\n9000,a,-5\n9001,b,-5\n9200,a,-5\n9201,b,-5\n", "time (ms),ap,rssi (dBm)"),
        ("time,a rssi\n1774965909000000,-5\n1774965939000000,-5\n", "time (us),a rssi (dBm)"),
        ("time,a rssi\n1774965909,-5\n1774966209,-5\n", "time (s),a rssi (dBm)"),
        ("ts,mac,rssi\n1774965909,a,-5\n1774966029,a,-5\n", "time (s),ap,rssi (dBm)"),
        ("East,North,dist_a,a sd\n1,2,4210,90\n", "x (m),y (m),a rtt (mm),a rtt sd (mm)"),
        ("dist_a\n800\n", "a rtt (m)"),
        ("acc_x,est_x,true_x,mac,Tape range,Measured range\n1,2,3,a,4,5\n", "unused,unused,x (m),ap,unused,rtt (m)"),
        ("eduroam (aa:bb:cc:00:00:01)\n-50\n", "aa:bb:cc:00:00:01 rssi (dBm)"),
        ("ts,a rssi\n9000,-5\n9050,-5\n", "time (ms),a rssi (dBm)"),
        ("ts,a rssi\n9000,-5\n9030,-5\n", "time (s),a rssi (dBm)"),
        ("ts,mac,range\n9000,a,3\n9020,a,3\n", "time (ms),ap,rtt (m)"),
        ("ts,mac,range\n1774965909,a,3\n1774965939,a,3\n", "time (s),ap,rtt (m)"),
        ("elapsedNanos,a rssi\n1,-5\n", "time (ns),a rssi (dBm)"),
    ],
)
def test_the_values_settle_what_the_header_does_not(saved, table, meant):
    assert ",".join(guess_layout(read_head(saved(table))).columns.values()) == meant


@pytest.mark.parametrize(
    "table",
    [
        "Time,a rtt (m)\n7000,3\n7050,3\n",
        "recording,time,x,y,a rssi (dBm)\nw,7000,1,1,-50\nw,7050,1.05,1,-50\n",
        "time,ap,rtt (m)\n7000,a,3\n7001,b,3\n7002,c,3\n7050,a,3\n7051,b,3\n7052,c,3\n",
    ],
)
def test_times_that_may_be_milliseconds_must_name_their_unit(saved, table):
    with pytest.raises(LayoutNeeded, match=r"'time \(ms\)'"):
        read_incoming(saved(table))
    in_ms = read_incoming(saved(table.replace("ime", "ime (ms)")))
    assert list(in_ms.scans.rows["time"]) == [7, 7.05]
    assert read_incoming(saved(table.replace("ime", "ime (s)"))).scans.rows["time"][0] == 7000
    assert read_incoming(saved(table), Layout({"time": "time (s)"})).scans.rows["time"][0] == 7000


@pytest.mark.parametrize(
    "rows", ["a,0\nb,900\na,0.5\nb,900.5", "a,0\nb,90", "a,14:05:09\na,14:05:59", "a,1774965909\na,1774965959"]
)
def test_times_that_are_clear_need_no_unit(saved, rows):
    table = "a rtt (m),recording,time\n" + "".join(f"3,{row}\n" for row in rows.splitlines())
    assert not read_incoming(saved(table)).cautions


def test_names_that_a_layout_would_misread_are_guessed_by_their_place(saved):
    guess = guess_layout(read_head(saved("column 2,dist {}{},rssi " + "a" * 495 + "\n1,2,3")))
    assert list(guess.columns.values()) == ["unused", "{}{} rtt (m)", "unused"]
    assert list(guess.columns)[:2] == ["column 1", "column 2"]


# For each data set: a file of it, its columns of ranges and of RSSI, units in a metre, "not heard", and x and y.
PUBLISHED = [
    ("feng/database_office_train.csv", "RTT", "RSS", 1000, (100_000, -200), lambda raw: raw[["X", "Y"]] * 0.6),
    ("yu/Canteen/3/324.csv", "RTT Dist", "RSS", 1, (0, 0), lambda raw: list(map(json.loads, raw.iloc[:, -1]))),
    ("yu/Laboratory/1/124.csv", "RTT Dist", "RSS", 1, (0, 0), lambda raw: raw.filter(like="Truth")),
    ("upc/*RTT-day 2.csv", "#1", "#0", 1, (-100, -100), lambda raw: raw[["x", "y"]]),
    ("ujiindoorloc/validationData.csv.gz", "RTT", "WAP", 1, (0, 100), lambda raw: raw[["LONGITUDE", "LATITUDE"]]),
]


@pytest.mark.parametrize(("pattern", "rtt", "rssi", "per_m", "unheard", "xy"), PUBLISHED)
def test_published_files_are_read_value_for_value(public_data, pattern, rtt, rssi, per_m, unheard, xy):
    for path in sorted(public_data.glob(pattern)) or [public_data / pattern]:
        raw, read = pd.read_csv(path, low_memory=False), read_incoming(path, role=Role.TRAIN, cell_m=0.6)
        ranges, levels = (
            raw.filter(like=name).replace(none, NAN) for name, none in zip((rtt, rssi), unheard, strict=True)
        )
        channels = Channels(*(read.scans.aps[: part.shape[1]] for part in (ranges, levels)))
        np.testing.assert_allclose(channels.measure(read.scans)[0], np.hstack([ranges / per_m, levels]))
        np.testing.assert_allclose(read.scans.xy_m, xy(raw))
        assert read.cautions == []


def test_the_traps_of_published_files_are_pointed_out(public_data, survey):
    wrong_cells = import_scans(survey, [read_incoming(public_data / "feng/database_office_test.csv", cell_m=1)])
    assert "each metre of x and y" in wrong_cells.cautions[0]
    wrong_cells.undo.apply(survey)
    [caution] = import_scans(survey, list(map(read_incoming, sorted(public_data.glob("upc/*RTT*"))))).cautions
    assert "day 2.csv: At points that the survey already had, ranges differ" in caution
