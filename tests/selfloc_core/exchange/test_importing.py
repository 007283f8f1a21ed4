import numpy as np
import pytest
import shapely

from floorplans.georeference import Georeference
from selfloc_core.errors import InputError
from selfloc_core.exchange.importing import import_scans, read_incoming
from selfloc_core.scans.batch import Role
from selfloc_core.survey import floor_edits
from selfloc_core.survey.loading import load_scans
from selfloc_core.tables.reading import read_scans
from tests.selfloc_core.tables.helpers import incoming
from tests.sites import GRID, HALL, stops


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


def test_test_scans_do_not_become_training_scans_in_silence(tmp_path):
    stops(GRID[:1], role="test").to_csv(tmp_path / "scans.csv")
    assert read_incoming(tmp_path / "scans.csv").cautions == []
    [caution] = read_incoming(tmp_path / "scans.csv", role=Role.TRAIN).cautions
    assert caution.endswith("now train: 8")


def test_an_import_that_fills_the_disk_stores_nothing(survey):
    survey.database.execute(f"PRAGMA max_page_count = {survey.database.value('PRAGMA page_count') + 4}")
    with pytest.raises(InputError, match="No room"):
        import_scans(survey, [incoming(stops(GRID[:1])), incoming(stops(GRID, scans=50))])
    assert survey.recordings().empty


def test_a_table_that_comes_twice_in_one_import_is_noticed(survey):
    table = incoming(stops(GRID[:2]))
    [caution] = import_scans(survey, [table, table]).cautions
    assert "imported before" in caution


def test_an_undone_import_can_be_redone_or_made_again_without_a_caution(survey):
    table = incoming(stops(GRID[:2]))
    redo = import_scans(survey, [table]).undo.apply(survey)
    undo = redo.apply(survey)
    assert len(survey.recordings()) == 2
    undo.apply(survey)
    assert import_scans(survey, [table]).cautions == []


def test_a_bssid_in_another_case_is_the_same_access_point(survey):
    import_scans(survey, [incoming(stops(GRID[:1], aps={"0a:1b": (0, 0)}))])
    [(_, summary)] = import_scans(survey, [incoming(stops(GRID[1:2], aps={"0A:1B": (0, 0)}))]).summaries
    assert survey.access_points() == ["0a:1b"]
    assert "0A:1B as 0a:1b" in summary[-1]


@pytest.mark.parametrize("unused", ["", "rtt"])
def test_a_table_in_another_frame_is_pointed_out(survey, unused):
    points, aps = GRID * 4, {name: (48 * (at % 2), 32 * (at // 2)) for at, name in enumerate("abcd")}

    def table(seed):
        made = stops(points, scans=2, seed=seed, aps=aps)
        made[made.filter(like="rssi").columns] *= 2
        return made.drop(columns=made.filter(like=unused).columns if unused else [])

    import_scans(survey, [incoming(table(0))])
    assert import_scans(survey, [incoming(table(1))]).cautions == []
    [caution] = import_scans(survey, [incoming(table(2).eval("x = 48 - x"))]).cautions
    assert ("RSSI differs" if unused else "ranges differ") in caution


@pytest.mark.parametrize(("scale", "pointed_out"), [(1, False), (1 / 0.6, True), (100, True), (0.3, True)])
def test_positions_whose_scale_disagrees_with_the_ranges_are_pointed_out(survey, scale, pointed_out):
    table = stops(GRID, scans=2)
    table[["x", "y"]] *= scale
    cautions = import_scans(survey, [incoming(table)]).cautions
    assert ["each metre of x and y" in line for line in cautions] == [True] * pointed_out


@pytest.mark.parametrize(
    ("column", "value", "doubt"),
    [
        ("a rssi (dBm)", -100, "RSSI -100 probably stands for"),
        ("a rssi (dBm)", 0, "RSSI 0 probably stands for"),
        ("a rtt (m)", -1, "range -1 probably stands for"),
        ("a rtt (m)", 9999, "range 9999 probably stands for"),
    ],
)
def test_a_sentinel_in_a_scan_table_is_kept_and_pointed_out(tmp_path, column, value, doubt):
    table = stops(GRID[:5])
    table.loc[::4, column] = value
    table.to_csv(tmp_path / "scans.csv")
    read = read_incoming(tmp_path / "scans.csv")
    assert np.sum(read.scans.readings["rssi_dbm" if "rssi" in column else "range_m"] == value) == 10
    [caution] = read.cautions
    assert doubt in caution


def test_times_that_lost_their_seconds_are_pointed_out(tmp_path):
    (tmp_path / "scans.csv").write_text("time,a rtt (m)\n" + "2026-03-31 14:05,3\n" * 3)
    assert "no seconds" in read_incoming(tmp_path / "scans.csv").cautions[0]


def test_a_split_by_row_is_pointed_out_once(survey):
    table = stops(GRID[:3])
    halves = [incoming(table[::2]), incoming(table[1::2].assign(role="test"))]
    [overlap] = import_scans(survey, halves).cautions
    assert overlap.endswith("may look too small: 3")
    assert import_scans(survey, [incoming(stops(GRID[3:4]))]).cautions == []


def test_imported_floors_are_listed_by_number(survey):
    import_scans(survey, [incoming(stops(GRID[:1], floor=floor)) for floor in ("2", "10", "-1", "0")])
    assert [floor.name for floor in survey.floors()] == ["-1", "0", "2", "10"]


@pytest.mark.parametrize(
    ("name", "columns", "role", "expected"),
    [
        ("office_test", {}, None, "test"),
        ("validationData", {}, None, "test"),
        ("latest", {}, None, "train"),
        ("test site train", {}, None, "train"),
        ("office_test", {"role": "train"}, None, "train"),
        ("office_test", {}, Role.TRAIN, "train"),
    ],
)
def test_a_files_name_holds_it_out_unless_a_role_is_given(survey, tmp_path, name, columns, role, expected):
    stops(GRID[:1], **columns).to_csv(path := tmp_path / f"{name}.csv", index=False)
    [(_, summary)] = import_scans(survey, [read_incoming(path, role=role)]).summaries
    assert survey.recordings()["role"].tolist() == [expected]
    assert summary[1] == f"Scans for {expected}ing: 8"
    assert ("because of its name" in summary[-1]) == (expected == "test")


def test_a_command_trains_on_a_test_file_only_while_nothing_else_trains(survey, tmp_path):
    for number in (0, 1):
        stops(GRID[[number]]).to_csv(path := tmp_path / f"test {number}.csv", index=False)
        cautions = import_scans(survey, [read_incoming(path)], keep_trainable=True).cautions
        assert ["--role test" in caution for caution in cautions] == [True] * (number == 0)
    assert survey.recordings()["role"].tolist() == ["train", "test"]


def test_a_file_named_test_still_trains_beside_one_with_no_labels(survey, tmp_path):
    stops(GRID[:1]).to_csv(labelled := tmp_path / "field test.csv", index=False)
    stops(GRID[1:2]).drop(columns=["x", "y"]).to_csv(unlabelled := tmp_path / "walk.csv", index=False)
    import_scans(survey, [read_incoming(labelled), read_incoming(unlabelled)], keep_trainable=True)
    assert set(survey.recordings()["role"]) == {"train", "unlabelled"}


@pytest.mark.parametrize("names", [["latitude", "longitude"], ["Lat (°)", "LON"]])
def test_latitude_and_longitude_are_placed_by_the_floors_georeference(survey, tmp_path, names):
    table, georeference = stops(GRID, scans=2), Georeference.north_up(52.2, 0.12)
    table[names] = georeference.to_degrees(table[["x", "y"]])
    table.loc[0, names] = 0
    table.drop(columns=["x", "y"]).to_csv(path := tmp_path / "scans.csv", index=False)
    assert not read_scans(path).labelled.any()
    floor_edits.set_area("", HALL).apply(survey)
    with pytest.raises(InputError, match=r"scans\.csv are in degrees.*add a georeference"):
        import_scans(survey, [read_incoming(path)])
    floor_edits.set_georeference("", georeference).apply(survey)
    assert import_scans(survey, [read_incoming(path)]).cautions == []
    np.testing.assert_allclose(load_scans(survey).xy_m, [(np.nan, np.nan), *table[["x", "y"]].to_numpy()[1:]], 1e-6)


def test_x_and_y_come_before_degrees_and_metres_do_not_pass_for_degrees(tmp_path):
    (path := tmp_path / "scans.csv").write_text("x,y,lat,lon,a rtt (m)\n1,2,4864,-7541,3\n")
    assert read_incoming(path).scans.xy_m.tolist() == [[1, 2]]
    path.write_text("lat,lon,a rtt (m)\n4864,-7541,3\n")
    with pytest.raises(InputError, match="not in degrees"):
        read_incoming(path)
