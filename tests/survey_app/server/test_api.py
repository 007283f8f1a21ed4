import asyncio
import json
import math
import socket
import subprocess
from dataclasses import replace

import numpy as np
import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis.specs.openapi.checks import ignored_auth

from selfloc_core.errors import InputError
from selfloc_core.positioning.atlas import Atlas
from selfloc_core.positioning.file import model_to_bytes, write_model
from selfloc_core.survey import floor_edits
from selfloc_core.survey.inventory import Inventory
from selfloc_core.survey.loading import load_scans
from selfloc_core.survey.models import add_model
from selfloc_core.survey.moving import set_models_aside
from selfloc_core.tables.scan_table import from_table
from selfloc_core.training.options import TrainingOptions
from selfloc_core.training.train import train
from selfloc_core.training.training_data import TrainingData
from survey_app.server import stream
from survey_app.server.access import Access, Right
from tests.kept_models import add
from tests.motion import walking
from tests.serving import bodies, body_at, serve_command, until
from tests.sites import APS, GRID, HALL, scans_at, stops, trained, walk

TOKENS = {Right.POST: "p" * 16, Right.WATCH: "w" * 16}
WATCHING = ("/v1/fixes", "/v1/stream", "/v1/health", "/v1/site", "/v1/plans/0")


def bearer(right):
    return {"Authorization": f"Bearer {TOKENS[right]}"}


def as_json(fix):
    return {name: None if isinstance(v, float) and math.isnan(v) else v for name, v in vars(fix).items()}


def events_of(response):
    for line in (lines := response.iter_lines(None)):
        if line.startswith(b"event: "):
            yield line.decode().removeprefix("event: "), json.loads(next(lines).removeprefix(b"data: "))


def test_each_device_gets_the_fixes_of_its_own_tracker(serve, hall_model):
    served, trackers, last = serve(), {name: hall_model.tracker(name) for name in "abc"}, {}
    walks = (
        bodies(walk([(1, 1), (9, 1)]), "a"),
        bodies(walk([(11, 7), (3, 7)]).drop(columns=["time", "e rtt (m)"]), "b"),
    )
    for body in [*(body for pair in zip(*walks, strict=True) for body in pair), {"device": "c"}]:
        expected = trackers[body["device"]].update(body.get("rtt"), body.get("rssi"), body.get("time"))
        last[body["device"]] = answer = served.locate(body).json()
        assert {name: answer[name] for name in vars(expected)} == pytest.approx(as_json(expected))
    assert (last["b"]["zone"], last["c"]["status"], last["c"]["x"]) == ("West", "no_signal", None)
    assert served.get("/v1/fixes").json() == list(last.values())


def test_motion_carries_a_fix_along_between_scans(serve):
    route = [(0, 1, 1), (10, 11, 1), (16, 11, 7), (26, 1, 7), (32, 1, 1)]
    walked, samples = walk([corner[1:] for corner in route]), walking(route)
    scans = from_table(stops(GRID)).scans + replace(from_table(walked).scans, motion={("walk", ""): samples})
    served = serve(train(TrainingData(scans, {"": HALL}), TrainingOptions("radio-map")))

    def motion(start_s, end_s):
        chosen = samples[(start_s < samples["time"]) & (samples["time"] <= end_s)]
        return [dict(zip(samples.dtype.names, sample, strict=True)) for sample in chosen.tolist()]

    for body in bodies(walked[:11]):
        scanned = served.locate(body | {"motion": motion(body["time"] - 0.4, body["time"])}).json()
    carried = served.locate({"device": "a", "motion": motion(4, 7)}).json()
    assert 1 < carried["x"] - scanned["x"] < 4  # the walk goes on for 3 m


def test_bad_requests_are_told_what_is_wrong(serve):
    served = serve()
    for body, status, words in [
        (b"", 400, "truncated"),
        (b'{"device": "\xff"}', 400, "UTF-8"),
        (b'{"rtt": {}}', 400, "`device`"),
        (b'{"device": "a", "rrsi": {}}', 400, "unknown field `rrsi`"),
        (b'{"device": "a", "rtt": {"a": "4.2"}}', 400, "$.rtt"),
        (b'{"device": "a", "time": 1e999}', 400, "$.time"),
        (b" " * 300_000, 413, "256 KiB"),
    ]:
        answer = served.post("/v1/locate", data=body)
        assert answer.status_code == status
        assert words in answer.json()["error"]
    assert served.get("/v1/fixes").json() == []
    with socket.create_connection(("127.0.0.1", served.port)) as endless:
        endless.sendall(b"GET / HTTP/1.1\r\nCookie: ".ljust(64 * 1024 + 1, b"a"))
        assert endless.recv(100).startswith(b"HTTP/1.1 400")


def test_whatever_its_own_schema_generates_gets_an_answer_that_the_schema_describes(serve):
    served = serve()
    schema = schemathesis.openapi.from_dict(served.get("/openapi.json").json())
    schema.validate()
    operations = [each.ok() for each in schema.get_all_operations() if each.ok().path != "/v1/stream"]
    assert len(operations) == 7
    for operation in operations:
        for mode in schemathesis.GenerationMode if operation.body else [schemathesis.GenerationMode.POSITIVE]:

            @settings(max_examples=30 if operation.body else 3, suppress_health_check=list(HealthCheck))
            @given(operation.as_strategy(generation_mode=mode))
            def answers(case):
                case.call_and_validate(served.url, excluded_checks=[ignored_auth])

            answers()


def test_on_loopback_other_origins_and_host_names_are_refused(serve):
    served = serve()
    for headers in ({"Origin": "http://localhost:1"}, {"Origin": "null"}, {"Host": "127.0.0.1.example"}):
        assert served.locate(body_at(1, 1), headers=headers).status_code == 403
        assert {served.get(path, headers=headers).status_code for path in ("/", *WATCHING)} == {403}
    for host in ("localhost:80", "[::1]:80"):
        assert served.get("/v1/fixes", headers={"Host": host, "Origin": f"http://{host}"}).json() == []


def test_each_token_gives_only_its_own_right(serve):
    served = serve(tokens=TOKENS)
    for wrong in ({}, bearer(Right.WATCH), {"Authorization": "Bearer é"}):
        assert served.locate(body_at(1, 1), headers=wrong).status_code == 401
    for wrong in ({}, bearer(Right.POST)):
        assert {served.get(path, headers=wrong).status_code for path in WATCHING} == {401}
    assert served.locate(body_at(1, 1), headers=bearer(Right.POST)).ok
    assert len(served.get("/v1/fixes", headers=bearer(Right.WATCH) | {"Host": "site.example"}).json()) == 1


@pytest.mark.parametrize(
    "tokens", [{}, {Right.POST: "p" * 16}, dict.fromkeys(Right, "p" * 16), TOKENS | {Right.WATCH: "short"}]
)
def test_another_address_needs_two_good_tokens(tokens):
    with pytest.raises(InputError, match="two different secrets"):
        Access.at("0.0.0.0", tokens)


def test_devices_and_their_rates_are_limited(serve):
    served = serve(devices=2, burst_scans=3, scans_per_s=0.001)
    answers = [served.locate(body_at(1, 1, device)) for device in "aaaabc"]
    assert [answer.status_code for answer in answers] == [200, 200, 200, 429, 200, 429]
    assert "slow it down" in answers[3].text
    assert "2 devices" in answers[5].text
    assert serve(spare_bytes=math.inf).locate(body_at(1, 1)).status_code == 429


def test_the_stream_tells_of_fixes_zones_and_an_idle_device_which_is_forgotten(serve):
    served = serve(idle_s=0.7)
    with served.get("/v1/stream", stream=True) as response:
        events = events_of(response)
        assert next(events)[0] == "site"
        until(lambda: served.locate(body_at(2, 4)).json()["entered_zone"])
        seen = [next(events)]
        while seen[-1][0] != "gone":
            seen.append(next(events))
    assert seen[0][1]["x"] == pytest.approx(2, abs=0.5)
    assert [(data["left"], data["entered"]) for kind, data in seen if kind == "zone"] == [
        (None, "West"),
        ("West", None),
    ]
    assert served.get("/v1/fixes").json() == []
    assert served.get("/v1/health").json()["devices"] == 0


def test_a_watcher_that_does_not_read_is_cut_off_and_the_others_miss_nothing(monkeypatch):
    monkeypatch.setattr(stream, "MAX_BACKLOG", 3)

    async def watch():
        events = stream.EventStream()
        slow, quick = (events.watch(lambda: [("site", 0)]) for _ in range(2))
        await anext(slow), await anext(quick)
        for first in (0, 2):
            events.send("fix", first), events.send("fix", first + 1)
            assert await anext(quick) == b"event: fix\ndata: %d\n\nevent: fix\ndata: %d\n\n" % (first, first + 1)
        assert await anext(slow, None) is None

    asyncio.run(watch())


@pytest.mark.parametrize(
    ("aps", "verdict", "changes"),
    [
        (APS, "good", [[], [], []]),
        (
            {ap: xy for ap, xy in APS.items() if ap != "f"} | {"e": (2, 12), "g": (9, 9)},
            "update",
            [["e"], ["f"], ["g"]],
        ),
    ],
)
def test_health_names_the_aps_that_have_changed(serve, aps, verdict, changes):
    served = serve()
    assert served.get("/v1/health").json()["fit"]["verdict"] == "unknown"
    everywhere = np.random.default_rng(0).uniform(0.5, (11.5, 7.5), (80, 2))
    for body in bodies(scans_at(everywhere, aps=aps, time=np.arange(80) * 30)):
        served.locate(body)
    fit = served.get("/v1/health").json()["fit"]
    assert (fit["verdict"], [fit["moved"], fit["vanished"], fit["appeared"]]) == (verdict, changes)


@pytest.mark.parametrize(("others", "vanished"), [({}, []), ({"passer-by": -80}, ["g"])])
def test_only_a_post_with_a_wifi_scan_can_miss_an_ap_that_does_not_range(serve, others, vanished):
    served = serve(trained(stops(GRID, aps=APS | {"g": (9, 9)}).drop(columns="g rtt (m)")))
    everywhere = np.random.default_rng(0).uniform(0.5, (11.5, 7.5), (80, 2))
    for body in bodies(scans_at(everywhere, time=np.arange(80) * 30)):
        served.locate(body | {"rssi": body["rssi"] | others})
    assert served.get("/v1/health").json()["fit"]["vanished"] == vanished


def test_the_command_serves_tls_and_takes_up_a_new_model_without_dropping_a_request(hall_model, tmp_path):
    path, pem = tmp_path / "site.model", tmp_path / "site.pem"
    certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    subprocess.run(
        [*certify.split(), "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", pem, "-out", pem], check=True
    )
    write_model(model_to_bytes(replace(hall_model, atlas=Atlas())), path)
    with serve_command(path, "--cert", pem) as (process, url), requests.Session() as client:
        client.trust_env, client.verify = False, str(pem)

        def zone():
            answer = client.post(f"{url}/v1/locate", json=body_at(2, 4)).json()
            assert answer["status"] == "ok"
            return answer["zone"]

        write_model(b"damaged", path)
        assert "site.model" in process.stderr.readline()
        assert zone() is None
        write_model(model_to_bytes(hall_model), path)
        assert until(zone) == "West"


def test_the_command_follows_the_edits_of_its_survey(hall_model, survey):
    add_model(survey, model_to_bytes(hall_model), Inventory.of(survey))
    add(survey, stops(GRID[:1], scans=2))
    with serve_command(survey.path) as (process, url), requests.Session() as client:
        client.trust_env, tracker = False, hall_model.tracker()

        def locate(body):
            return client.post(f"{url}/v1/locate", json=body)

        *before, last = bodies(walk([(1, 1), (3, 1)]))
        for body in before:
            locate(body), tracker.update(body["rtt"], body["rssi"], body["time"])
        floor_edits.set_zones("", hall_model.atlas.zones[""]).apply(survey)
        until(lambda: client.get(f"{url}/v1/site").json()["floors"][0]["zones"])
        assert "older than the data (2 scans added)" in process.stderr.readline()
        fix, expected = locate(last).json(), tracker.update(last["rtt"], last["rssi"], last["time"])
        assert (fix["x"], fix["zone"]) == (pytest.approx(expected.x, abs=1e-4), "West")

        undo = set_models_aside(survey, "").apply(survey)
        assert "no model in use" in process.stderr.readline()
        assert locate(last).status_code == client.get(f"{url}/v1/health").status_code == 503
        assert client.get(f"{url}/v1/fixes").json() == []
        undo.apply(survey)
        until(lambda: locate(last).ok)


def test_kept_scans_give_the_same_fixes_again(hall_model, survey):
    add_model(survey, model_to_bytes(hall_model), Inventory.of(survey))
    with serve_command(survey.path, "--keep") as (_, url), requests.Session() as client:
        client.trust_env = False
        posted = bodies(walk([(1, 1), (5, 1)]).drop(columns="e rtt (m)"))
        live_m = [client.post(f"{url}/v1/locate", json=body).json()["x"] for body in posted]
    assert hall_model.locate_scans(load_scans(survey))["x"].tolist() == pytest.approx(live_m, abs=1e-3)
