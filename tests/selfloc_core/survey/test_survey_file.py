import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from selfloc_core.errors import InputError
from selfloc_core.scans.batch import Role
from selfloc_core.scans.readings import FAILURE, Kind, Reading, Scan
from selfloc_core.survey.database import file_uri
from selfloc_core.survey.loading import load_scans
from selfloc_core.survey.recording import Target, append_scans, begin_capture
from selfloc_core.survey.survey import Survey, open_or_create

RAW = Scan(
    12.5,
    (
        Reading("near", Kind.RANGE_AZ, range_m=-0.412, range_sd_m=0.08, rssi_dbm=-31),
        Reading("far", Kind.RANGE_MC, FAILURE),
        Reading("printer", Kind.WIFI_SCAN, rssi_dbm=-103),
    ),
    wifi_scan=True,
)
SILENT = Scan(13.0, ())


def capture(survey, xy_m=(4_864_920.123456, 2.0), role=Role.TRAIN):
    return begin_capture(survey, Target("A1", "", xy_m, role), {"id": "Pixel"}, 0).recording_ids["id"]


def test_scans_come_back_raw_from_the_one_file(survey):
    recording = capture(survey)
    append_scans(survey, [(recording, 0, RAW), (recording, 1, SILENT)])
    assert [path.name for path in survey.path.parent.iterdir()] == ["site.survey"]
    with Survey(survey.path) as reopened:
        scans = load_scans(reopened)
    assert list(scans) == [RAW, SILENT]
    assert scans.xy_m[0].tolist() == [4_864_920.123456, 2.0]


def test_a_scan_sent_twice_or_late_is_stored_once_and_in_order(survey):
    recording = capture(survey)
    assert append_scans(survey, [(recording, 1, SILENT)]) == 1
    assert append_scans(survey, [(recording, 1, SILENT), (recording, 0, RAW)]) == 1
    assert list(load_scans(survey)) == [RAW, SILENT]


@pytest.mark.parametrize("sql", ["DELETE FROM scans", "UPDATE scans SET time_s = 0"])
def test_scans_are_append_only(survey, sql):
    append_scans(survey, [(capture(survey), 0, RAW)])
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        survey.database.execute(sql)


def test_twin_phones_and_repeated_points_get_names_of_their_own(survey):
    for _ in range(2):
        begin_capture(survey, Target("A1", "", (0, 0)), {"one": "Pixel", "two": "Pixel"}, 0)
    assert survey.phone_names() == {"one": "Pixel", "two": "Pixel (2)"}
    assert survey.recordings()["name"].is_unique


@pytest.mark.parametrize("content", [b"", b"x,y\n1,2\n" * 100])
def test_another_kind_of_file_is_refused_and_left_alone(tmp_path, content):
    path = tmp_path / "not.survey"
    path.write_bytes(content)
    with pytest.raises(InputError, match="not a survey"):
        Survey(path)
    assert path.read_bytes() == content


def test_a_newer_format_is_refused(survey):
    with closing(sqlite3.connect(survey.path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="newer survey format 99"):
        Survey(survey.path)


@pytest.mark.parametrize("harm", [lambda whole: whole[:-5000], lambda whole: whole.replace(b"TABLE", b"TA\xffLE")])
def test_a_survey_cut_short_or_garbled_is_called_damaged_and_left_alone(survey, harm):
    survey.path.write_bytes(content := harm(survey.path.read_bytes()))
    with pytest.raises(InputError, match="damaged or incomplete"), Survey(survey.path) as harmed:
        harmed.recordings()
    assert survey.path.read_bytes() == content


def test_a_read_only_survey_is_read_and_never_written(survey):
    recording = capture(survey)
    append_scans(survey, [(recording, 0, RAW)])
    survey.path.chmod(0o444)
    with Survey(survey.path) as protected:
        with pytest.raises(InputError, match="read-only"):
            append_scans(protected, [(recording, 1, RAW)])
        assert list(load_scans(protected)) == [RAW]


FILLING_THE_DISK = """
import resource, sys
from pathlib import Path
from selfloc_core.errors import InputError
from selfloc_core.scans.readings import Scan
from selfloc_core.survey.recording import append_scans
from selfloc_core.survey.survey import Survey

survey = Survey(Path(sys.argv[1]))
resource.setrlimit(resource.RLIMIT_FSIZE, (survey.path.stat().st_size + 30_000, resource.RLIM_INFINITY))
for stored in range(0, 100_000, 500):
    try:
        append_scans(survey, [(1, stored + number, Scan(1.0, ())) for number in range(500)])
    except InputError as error:
        sys.exit(f"{stored} {error}")
"""


def test_a_write_that_finds_no_room_says_so_and_costs_no_earlier_scan(survey):
    pytest.importorskip("resource")
    capture(survey)
    ended = subprocess.run([sys.executable, "-c", FILLING_THE_DISK, survey.path], capture_output=True, text=True)
    stored, message = ended.stderr.split(maxsplit=1)
    assert message.startswith("No room to write")
    assert len(load_scans(survey)) == int(stored) > 0
    assert survey.database.value("PRAGMA integrity_check") == "ok"


def test_a_survey_is_never_created_over_another(survey):
    with pytest.raises(InputError, match="already exists"):
        Survey.create(survey.path)


def test_failed_work_removes_a_new_survey_but_not_an_old_one(survey, tmp_path):
    for path in (survey.path, tmp_path / "new.survey"):
        with pytest.raises(ZeroDivisionError), open_or_create(path):
            _ = 1 / 0
    assert list(tmp_path.iterdir()) == [survey.path]


def test_a_survey_on_a_windows_share_has_a_uri_with_no_host():
    assert file_uri(PureWindowsPath(r"\\nas\sites\a b.survey")) == "file:////nas/sites/a%20b.survey"
    assert file_uri(PureWindowsPath(r"C:\a#.survey")) == "file:///C:/a%23.survey"


def test_a_name_in_another_encoding_is_refused(survey):
    with pytest.raises(InputError, match="not valid text"):
        begin_capture(survey, Target("A1", "K\udcf6ln", (0, 0)), {"a": "A"}, 0)
