import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

from android_bridge.adb.attachment import Attachment
from android_bridge.events import Vitals
from android_bridge.protocol import Fault, Health
from android_bridge.readiness import Level, readiness_of
from selfloc_core.errors import InputError
from survey_app.cli.main import app

WELL = Health(battery_percent=80, scans_per_s=5.0, responders=4)
CONFLICT = Attachment("Pixel", "device", "id", conflict=True)


def row(attachment=None, clock_error_s=0.001, **health):
    return readiness_of("id", "Pixel", attachment, Vitals(replace(WELL, **health), clock_error_s, on_network=False))


@pytest.mark.parametrize("fault", Fault)
def test_each_fault_has_one_fix(fault):
    [concern] = row(faults=(fault,)).concerns
    assert (concern.level == Level.WARNING) == (fault in (Fault.NO_RTT, Fault.RANGING, Fault.THROTTLED))


@pytest.mark.parametrize(
    ("finding", "fix"),
    [
        ({"battery_percent": 9}, "charge"),
        ({"scans_per_s": 0.4}, "battery saver"),
        ({"responders": 0}, "no AP answers"),
        ({"clock_error_s": 0.08}, "cable"),
        ({"held": 12}, "12 scans of other surveys"),
    ],
)
def test_a_poor_measurement_is_a_warning_with_a_fix(finding, fix):
    assert row().level == Level.OK
    [concern] = row(**finding).concerns
    assert concern.level == Level.WARNING
    assert fix in concern.text


def test_a_reinstall_is_offered_only_after_draining_and_says_what_is_lost():
    assert row(CONFLICT, unsent=3).reinstall_question is None
    assert readiness_of("id", "Pixel", CONFLICT, None).reinstall_question is None
    assert "7 scans of other surveys, which will be lost" in row(CONFLICT, held=7).reinstall_question


def test_the_command_lists_every_check_and_fails_unless_all_phones_are_ready(android):
    for phone in android("one", model="Good"), android("two", {"faults": ["location"]}, model="Bad"):
        phone.plug_in()
    result = CliRunner().invoke(app, ["phones"])
    assert result.exit_code == 1
    bad, good = result.output.split("Good: ready\n")
    assert bad.startswith("Bad: not ready\n")
    assert "FIX Location      Switch on Location" in bad
    for name in (
        "Authorized",
        "Permissions",
        "Location",
        "Wi-Fi",
        "Doze",
        "RTT",
        "Throttling",
        "Scan rate",
        "Battery",
        "Clock",
    ):
        assert f"ok  {name}" in good


def test_the_command_says_so_if_there_is_no_phone(adb):
    with pytest.raises(InputError, match="USB debugging"):
        CliRunner().invoke(app, ["phones", "--wait", "0.5"], catch_exceptions=False)
