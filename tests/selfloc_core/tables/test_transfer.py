import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from selfloc_core.errors import InputError
from selfloc_core.scans.batch import Role, Scans
from selfloc_core.scans.channels import Channels
from selfloc_core.scans.readings import Kind, Reading, Scan
from selfloc_core.survey.loading import load_scans
from selfloc_core.survey.storing import add_scans
from selfloc_core.survey.survey import Survey
from selfloc_core.tables.scan_table import from_table, to_table
from selfloc_core.tables.transfer import Incoming, export_scans, import_scans, read_incoming
from tests.sites import GRID, HALL, stops

names = st.text("aé7=+-@' ,;\"", min_size=1, max_size=5).filter(lambda name: name == name.strip())
values = st.one_of(st.just(np.nan), st.floats(-5e6, 5e6))


@st.composite
def tables(draw):
    aps = draw(st.lists(names, min_size=1, max_size=2, unique=True))
    rows = []
    for name in draw(st.lists(names, min_size=1, max_size=3, unique=True)):
        labels = {"recording": name, "device": draw(names), "floor": draw(names), "role": "test"}
        for _ in range(draw(st.integers(1, 3))):
            x = draw(values)
            signals = {f"{ap} {unit}": draw(values) for ap in aps for unit in ("rtt (m)", "rssi (dBm)")}
            rows.append(labels | {"time": draw(st.floats(0, 2e9)), "x": x, "y": -x} | signals)
    return pd.DataFrame(rows)


def incoming(table):
    return Incoming(from_table(table).scans, [])


@given(tables(), st.sampled_from([".csv", ".csv.gz", ".parquet"]))
def test_export_then_import_gives_the_same_table(table, suffix):
    with tempfile.TemporaryDirectory() as folder, Survey.create(Path(folder, "site.survey")) as survey:
        import_scans(survey, [incoming(table)])
        export_scans(survey, path := Path(folder, f"out{suffix}"))
        again = to_table(read_incoming(path).scans)
    pd.testing.assert_frame_equal(again, table, check_like=True, check_exact=True)


def test_no_exported_cell_is_a_formula(survey, tmp_path):
    table = pd.DataFrame({"recording": ["=1+1"], "device": ["@x"], "floor": ["-1"], "=a rtt (m)": [-2.0]})
    import_scans(survey, [incoming(table)])
    export_scans(survey, tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert lines == ["recording,device,floor,role,x,y,'=a rtt (m)", "'=1+1,'@x,-1,unlabelled,,,-2.0"]


def test_not_asked_survives_export_and_kinds_of_range_stay_apart(survey, tmp_path):
    ranged = Reading("a", Kind.RANGE_MC, range_m=3, rssi_dbm=-50)
    others = (Reading("a", Kind.RANGE_ONE_SIDED, range_m=2400), Reading("b", Kind.WIFI_SCAN, rssi_dbm=-70))
    add_scans(survey, Scans.of([Scan(0, (ranged, *others), True), Scan(1, (ranged,), False)], recording="r"))
    export_scans(survey, tmp_path / "out.csv")
    again = read_incoming(tmp_path / "out.csv").scans
    values, asked = Channels(("a", "a one-sided"), ("a", "b")).measure(again)
    assert values[0].tolist() == [3, 2400, -50, -70]
    assert asked[1, 2:].tolist() == [True, False]


def test_two_tables_that_number_recordings_alike_stay_apart(survey):
    import_scans(survey, [incoming(stops(GRID[:2])), incoming(stops(GRID[2:4]))])
    assert load_scans(survey).rows["recording"].nunique() == 4


def test_rows_with_no_floor_go_to_the_only_floor_and_an_import_can_be_undone(survey):
    import_scans(survey, [incoming(stops(GRID[:1]))], floor="Level 2")
    undo = import_scans(survey, [incoming(stops(GRID[1:2]))], area=HALL).undo
    assert [(floor.name, floor.area) for floor in survey.floors()] == [("Level 2", HALL)]
    undo.apply(survey)
    assert (len(survey.recordings()), survey.floors()[0].area) == (1, None)


def test_an_import_cautions_against_repeats_and_an_area_that_misses_the_points(survey):
    table = stops(GRID[:3], scans=4)
    assert import_scans(survey, [incoming(table)], area=HALL).cautions == []
    [repeats] = import_scans(survey, [incoming(table)]).cautions
    assert repeats.endswith("twice: 12")
    [astray] = import_scans(survey, [incoming(stops(GRID[3:5]))], area=shapely.box(100, 100, 110, 110)).cautions
    assert astray.startswith("Points outside")
    assert astray.endswith(": 5")


def test_a_cell_size_never_scales_a_table_in_metres(tmp_path):
    (tmp_path / "metres.csv").write_text("x,y,a rtt (m)\n10,20,3\n")
    read = read_incoming(tmp_path / "metres.csv", cell_m=0.6)
    assert read.scans.xy_m.tolist() == [[10, 20]]
    assert "Cell size not used" in read.summary[-1]


def test_a_role_given_on_import_replaces_the_tables(tmp_path):
    stops(GRID[:1], role="train").to_csv(tmp_path / "scans.csv")
    assert set(read_incoming(tmp_path / "scans.csv", role=Role.TEST).scans.rows["role"]) == {"test"}


def test_an_import_that_fills_the_disk_stores_nothing(survey):
    survey.database.execute(f"PRAGMA max_page_count = {survey.database.value('PRAGMA page_count') + 4}")
    with pytest.raises(InputError, match="full"):
        import_scans(survey, [incoming(stops(GRID[:1])), incoming(stops(GRID, scans=50))])
    assert survey.recordings().empty
