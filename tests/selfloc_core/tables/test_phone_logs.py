import gzip

import numpy as np
import pandas as pd
import pytest

from floorplans.georeference import ControlPoint, Georeference
from selfloc_core.errors import InputError
from selfloc_core.exchange.importing import import_tables
from selfloc_core.survey import floor_edits
from selfloc_core.survey.loading import load_scans
from selfloc_core.tables.reading import read_phone_log, read_scans
from tests.motion import walking
from tests.sites import HALL

ROUTE = [(0, 0, 0), (8, 10, 0), (16, 10, 10)]  # the corner has no waypoint
SAMPLES = walking(ROUTE, north_deg=20)
SCAN_TIMES_S = [4, 8, 12, 18]
PLACES_M = [(5, 0), (10, 0), (10, 5), (np.nan, np.nan)]
FRESH, REPEATED, OLD = "0a:00:00:00:00:01", "0a:00:00:00:00:02", "0a:00:00:00:00:03"
START_MS = 1_600_000_000_000
EARTH = Georeference.north_up(40, -3)


def sightings(time_s):
    return [(FRESH, -40 - time_s, time_s - 0.5), (REPEATED, -70, 3.5 + time_s / 10_000), (OLD, -80, time_s - 20)]


def trace():
    def ms(time_s):
        return START_MS + round(1000 * time_s)

    lines = ["#\tSiteID:1\tFloorId:2\tFloorName:F1", "#\tBrand:Acme\tModel:One\tAPILevel:27\t"]
    lines += [f"{ms(time_s)}\tTYPE_WAYPOINT\t{x}\t{y}" for time_s, x, y in ROUTE[::2]]
    for time_s, ax, ay, az, qx, qy, qz in SAMPLES.tolist():
        lines.append(f"{ms(time_s)}\tTYPE_ACCELEROMETER\t{ax}\t{ay}\t{az}\t2")
        lines.append(f"{ms(time_s)}\tTYPE_ACCELEROMETER_UNCALIBRATED\t1\t1\t1\t0.0\t0.0\t0.0\t3")
        lines.append(f"{ms(time_s)}\tTYPE_ROTATION_VECTOR\t{qx}\t{qy}\t{qz}\t3")
    for time_s in SCAN_TIMES_S:
        lines += [f"{ms(time_s)}\tTYPE_WIFI\t\t{ap}\t{rssi}\t5220\t{ms(at_s)}" for ap, rssi, at_s in sightings(time_s)]
    return "\n".join([*lines, f"#\tendTime:{ms(17)}"])


def get_sensor_data(frequency="2412;", sign=1, marks=((0, 0, 0, 2), (16, 10, 10, 2)), every=1):
    lines = ["% LogFile created by the 'GetSensorData' App for Android.", "% Manufacturer: \tAcme", "% Model:  \tOne"]
    for time_s, ax, ay, az, _, _, qz in SAMPLES[::every].tolist():
        times, yaw_deg = f"{round(time_s, 1):.3f};{900 + time_s:.3f}", np.degrees(2 * np.arcsin(qz))
        lines += [f"ACCE;{times};{ax};{ay};{az};3", f"AHRS;{times};0.0;0.0;{yaw_deg:.6f};0.0;0.0;{sign * qz:.8f};3"]
    for time_s in SCAN_TIMES_S:
        lines += [f"WIFI;{time_s};{900 + at_s};a;b;{ap};{frequency}{rssi}" for ap, rssi, at_s in sightings(time_s)]
    for time_s, x, y, floor in marks:
        lines.append("POSI;{};1;{:.8f};{:.8f};{};0".format(time_s, *EARTH.degrees_at(x, y), floor))
    return "\n".join([*lines, "POSI;17.000;3;0.00000000;0.00000000;0;0"])


def imported(survey, tmp_path, text, name="walk.txt"):
    (path := tmp_path / name).write_bytes((gzip.compress if name.endswith(".gz") else bytes)(text.encode()))
    return import_tables(survey, {path: None}, "", None, None)


@pytest.mark.parametrize(
    ("text", "name", "floor"),
    [
        (trace(), "walk.txt", "F1"),
        ("\N{BYTE ORDER MARK}" + trace().replace("\n", "\r\n"), "walk.txt.gz", "F1"),
        (get_sensor_data(), "walk.txt", "2"),
        (get_sensor_data(frequency="", sign=-1), "walk.csv", "2"),
    ],
    ids=["trace", "saved on Windows", "GetSensorData", "with no frequency and a negative qw"],
)
def test_a_log_is_placed_by_its_steps_and_has_only_fresh_readings(survey, tmp_path, text, name, floor):
    [(_, summary)] = imported(survey, tmp_path, text, name).summaries
    scans = load_scans(survey)
    assert {"Cached readings left out: 7", f"Motion samples: {len(SAMPLES):,}"} < set(summary)
    assert [[reading.ap for reading in scan.readings] for scan in scans] == [[FRESH, REPEATED], *[[FRESH]] * 3]
    assert [scan.readings[0].rssi_dbm for scan in scans] == [-44, -48, -52, -58]
    assert set(scans.rows["floor"]) == {floor}
    np.testing.assert_allclose(scans.xy_m, PLACES_M, atol=0.8)
    np.testing.assert_allclose(scans.motion["walk", "Acme One"]["qz"], SAMPLES["qz"], atol=1e-6)
    assert list(read_scans(tmp_path / name).motion) == [("walk", "Acme One")]


def test_logs_in_degrees_share_the_frame_that_the_first_one_announced(survey, tmp_path):
    first = imported(survey, tmp_path, get_sensor_data())
    assert any("origin at 40.000000, -3.000000" in line for line in first.summaries[0][1])
    second = imported(survey, tmp_path, get_sensor_data(marks=[(0, 50, 0, 3), (16, 60, 10, 3)]), "upstairs.txt")
    np.testing.assert_allclose(load_scans(survey).xy_m[4:], np.add(PLACES_M, (50, 0)), atol=0.8)
    for result in (second, first):
        result.undo.apply(survey)
    assert not any(floor.georeference for floor in survey.floors())


def test_degrees_need_the_georeference_of_a_survey_that_has_positions(survey, tmp_path):
    floor_edits.set_area("2", HALL).apply(survey)
    with pytest.raises(InputError, match="add a georeference first"):
        imported(survey, tmp_path, get_sensor_data())
    shifted = Georeference(tuple(ControlPoint(x + 7, y, *degrees) for x, y, *degrees in EARTH.points))
    floor_edits.set_georeference("2", shifted).apply(survey)
    imported(survey, tmp_path, get_sensor_data())
    np.testing.assert_allclose(load_scans(survey).xy_m, np.add(PLACES_M, (7, 0)), atol=0.8)


def test_scans_on_the_stairs_have_no_position(survey, tmp_path):
    imported(survey, tmp_path, get_sensor_data(marks=[(0, 0, 0, 0), (6, 7.5, 0, 0), (11, 10, 4, 1), (16, 10, 10, 1)]))
    rows = load_scans(survey).rows.sort_values("time")
    assert (list(rows["floor"]), list(rows["x"].notna())) == (list("0011"), [True, False, True, False])


def test_slow_motion_and_a_line_that_was_cut_short_cost_no_scan(survey, tmp_path):
    [(_, summary)] = imported(survey, tmp_path, get_sensor_data(every=10) + "\nACCE;19.0;91").summaries
    assert {"Damaged lines passed over: 1", "POSI lines with no position: 1"} < set(summary)
    assert any("motion is left out, since the motion has 5 different times" in line for line in summary)
    assert len(load_scans(survey)) == len(SCAN_TIMES_S)


@pytest.mark.parametrize(
    ("text", "cut"),
    [(trace(), f"{START_MS + 9000}\tTYPE_WAYPOINT\t10.5\t1"), (get_sensor_data(), f"WIFI;18;917.9;a;{FRESH};2412;-4")],
    ids=["waypoint", "reading"],
)
def test_a_last_number_that_was_cut_short_is_not_used(tmp_path, text, cut):
    (tmp_path / "whole.txt").write_text(text)
    (tmp_path / "cut.txt").write_text(f"{text}\n{cut}")
    whole, found = (read_phone_log(tmp_path / name) for name in ("whole.txt", "cut.txt"))
    assert (len(found.waypoints), len(found.scans.readings)) == (len(whole.waypoints), len(whole.scans.readings))
    assert "Damaged lines passed over: 1" in found.notes


def test_a_log_with_no_scans_is_refused_and_a_table_is_no_log(survey, tmp_path):
    with pytest.raises(InputError, match=r"walk\.txt, the log has no fresh Wi-Fi scan"):
        imported(survey, tmp_path, trace().replace("TYPE_WIFI", "TYPE_OTHER"))
    pd.DataFrame({"recording": ["WIFI"], "a rssi (dBm)": -50}).to_csv(tmp_path / "t.csv", sep=";", index=False)
    assert read_phone_log(tmp_path / "t.csv") is None
