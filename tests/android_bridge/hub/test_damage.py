"""Whatever an admitted phone sends, the hub answers or refuses it, and the survey stays readable."""

import random
import time
from types import SimpleNamespace

from android_bridge import protocol
from android_bridge.hub.capture import Schedule
from android_bridge.hub.dispatcher import Dispatcher
from android_bridge.hub.roster import Authenticator
from android_bridge.hub.router import Route
from android_bridge.hub.timing import Timing
from selfloc_core.survey.access_points import Beacon, read_access_points
from selfloc_core.survey.loading import load_scans
from tests.android_bridge.rig import POINT, TOKEN, scan
from tests.damage import harmed_bytes, harmed_json


def replies_to_damage(rng, survey, count):
    inbox, replies, route = [], [], Route(b"one", None)
    router = SimpleNamespace(
        receive=lambda _: [(route, inbox.pop(0)) for _ in list(inbox)],
        send=lambda _, message: replies.append(protocol.decode_from_hub(protocol.encode(message))),
    )
    dispatcher = Dispatcher(survey, router, Authenticator(router, TOKEN), Timing())
    hello = protocol.Hello(protocol.VERSION, TOKEN, "one", "boot", "Pixel", public_key="k" * 40)
    pong = protocol.Pong(time.time(), 5.0, protocol.Health((protocol.Fault.DOZE,), 80, 4.5, 6))
    joining = list(map(protocol.encode, [hello, *[pong] * 12]))
    inbox += joining
    dispatcher.serve(0)
    dispatcher.set_live(True)
    dispatcher.set_lead("one", ["A1"])
    dispatcher.start_capture(POINT, Schedule(10**6))
    recording = replies[-1].capture.recording
    for number in range(count):
        recorded = protocol.Recorded(scan(), recording, number, (Beacon("ap", "Lab", 5180, True, False),))
        others = [protocol.Live(scan()), protocol.Declined(recording, "No"), protocol.Trigger(number, "A1", 2e9)]
        sound = protocol.encode(rng.choice([hello, pong, recorded, recorded, recorded, *others]))
        inbox += [rng.choice([harmed_json, harmed_json, harmed_bytes])(rng, sound), *joining]
        dispatcher.serve(0)
    return replies


def test_damaged_messages_are_refused_or_served(survey):
    with survey.database.transaction():
        replies = replies_to_damage(random.Random(0), survey, 300)
    acks, stored = {reply for reply in replies if isinstance(reply, protocol.Ack)}, load_scans(survey)
    assert 0 < len(acks) == len(stored) < sum(isinstance(reply, protocol.Refused) for reply in replies)
    assert stored.rows["time"].abs().max() <= 1e12
    assert set(stored.aps) <= read_access_points(survey).keys()
