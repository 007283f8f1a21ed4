"""SIGKILLs at random moments of work on a survey: `python -m tests.benchmarks.kills [KILLS] [SEED]`.

Each job runs without end in a process of its own, and notes in a file whatever the product has acknowledged. After the
kill, the survey must open, pass SQLite's integrity check, and hold all of that. This needs a system with `fork`.
"""

import multiprocessing
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from itertools import count
from pathlib import Path

import msgspec

from android_bridge.hub.hub import Hub
from android_bridge.hub.timing import Timing
from android_bridge.protocol import Ack
from android_bridge.virtual.journal import Entry, Journal
from android_bridge.virtual.phone import VirtualPhone, run_phones
from selfloc_core.editing.selection import Selection
from selfloc_core.exchange.importing import import_tables
from selfloc_core.positioning.file import model_from_bytes
from selfloc_core.survey import edits
from selfloc_core.survey.access_points import display_names
from selfloc_core.survey.change import History, together
from selfloc_core.survey.floor_map import read_floor_map
from selfloc_core.survey.loading import load_recordings, load_scans
from selfloc_core.survey.models import model_file, stored_models
from selfloc_core.survey.motion import read_motion
from selfloc_core.survey.survey import Survey
from selfloc_core.survey.time_ranges import TimeRange
from tests.android_bridge.rig import POINT, WALK, SteadyRadio, scan, wait_until
from tests.kept_models import add, keep_model
from tests.sites import GRID, stops

SURVEY, TABLE, NOTES = "site.survey", "table.csv", "acknowledged"
FIRST_SCANS, TABLE_SCANS = 8 * len(GRID), 100 * len(GRID)
FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1" / "hall.survey"
LATEST_KILL_S = 1.5
PRELOADED = [  # or imports would take longer than the work
    "android_bridge.hub.hub",
    "selfloc_core.positioning.methods.knn",
    "selfloc_core.editing.selection",
    "selfloc_core.exchange.importing",
    "tests.android_bridge.rig",
    "tests.kept_models",
]


def capture(survey, folder, begin, walk=False):
    radios = {name: SteadyRadio([scan(float(metres)) for metres in range(50)], 200) for name in "abc"}
    phones = [VirtualPhone(name, name, radio, Journal(folder / f"{name}.phone")) for name, radio in radios.items()]
    with Hub(survey.path, bool, timing=Timing(lead_s=0)) as hub, run_phones(phones, hub.endpoint, hub.token, 100):
        wait_until(lambda: sum(phone.connected for phone in hub.phones()) == len(phones))
        begin()
        hub.start_walk(WALK) if walk else hub.start_capture(POINT)
        time.sleep(60)


def captured(survey, folder):
    entries = [
        entry
        for journal in folder.glob("*.phone")
        for entry in msgspec.json.Decoder(Entry).decode_lines(journal.read_bytes().rpartition(b"\n")[0])
    ]
    taken = {Ack.of(entry): entry for entry in entries if not isinstance(entry, Ack)}
    acks, recordings = [entry for entry in entries if isinstance(entry, Ack)], survey.recordings()
    stored = {key: list(load_recordings(survey, recordings.loc[[key]])) for key in {ack.recording.id for ack in acks}}
    assert all(stored[ack.recording.id][ack.sequence] == taken[ack].scan for ack in acks if not ack.motion)
    motion, samples = read_motion(survey.database, stored), Counter()
    for ack in acks:
        samples[ack.recording.id] += len(taken[ack].samples) if ack.motion else 0
    assert all(len(motion.get(key, ())) >= acknowledged for key, acknowledged in samples.items())
    return len(acks)


def edit(survey, folder, begin):
    history, rng = History(survey), random.Random(0)
    begin()
    for number in count(1):
        start_s = rng.uniform(0, FIRST_SCANS - 20)
        stretch = Selection("", survey.recordings(), TimeRange(start_s, start_s + 20))
        history.remember(stretch.apply(survey, partial(edits.switch, on=bool(number % 2))))
        history.undo()
        history.redo()
        history.do(together("rename", *(edits.rename_access_point(ap, str(number)) for ap in survey.access_points())))
        acknowledge(folder)


def edited(survey, folder):
    [number] = {int(name) if name.isdigit() else 0 for name in display_names(survey).values()}  # all or none
    assert survey.recordings()["scans"].sum() == FIRST_SCANS
    return as_acknowledged(number, folder)


def import_(survey, folder, begin):
    begin()
    while True:
        import_tables(survey, {folder / TABLE: None}, "", None, None)
        acknowledge(folder)


def imported(survey, folder):
    tables, left_over = divmod(survey.database.value("SELECT count(*) FROM scans") - FIRST_SCANS, TABLE_SCANS)
    assert not left_over
    assert survey.recordings()["scans"].sum() == FIRST_SCANS + tables * TABLE_SCANS
    return as_acknowledged(tables, folder)


def train(survey, folder, begin):
    begin()
    while True:
        keep_model(survey, "knn")
        acknowledge(folder)


def trained(survey, folder):
    models = [model_from_bytes(model_file(survey, stored)) for stored in stored_models(survey)]
    return as_acknowledged(len(models), folder)


def migrate(survey, folder, begin):
    begin()
    for number in count():
        Path(shutil.copy(FORMAT_1, folder / "copying")).rename(path := folder / f"old {number}.survey")
        Survey(path).close()


def migrated(survey, folder):
    paths = sorted(folder.glob("old *.survey"), key=lambda path: int(path.stem.split()[1]))
    with Survey(shutil.copy(FORMAT_1, folder / "untouched.survey")) as untouched:
        whole = list(untouched.database.execute("SELECT sql FROM sqlite_schema")), list(load_scans(untouched))
    for path in paths[-2:]:
        with Survey(path) as old:
            assert old.database.value("PRAGMA integrity_check") == "ok"
            assert (list(old.database.execute("SELECT sql FROM sqlite_schema")), list(load_scans(old))) == whole
    return len(paths[-2:])


JOBS = {
    "capturing": (capture, captured),
    "walking": (partial(capture, walk=True), captured),
    "migrating": (migrate, migrated),
    "editing": (edit, edited),
    "importing": (import_, imported),
    "training": (train, trained),
}


def acknowledge(folder):
    with (folder / NOTES).open("ab") as notes:
        notes.write(b".")


def as_acknowledged(found, folder):
    """One more may have been committed in the instant before the kill."""
    acknowledged = len((folder / NOTES).read_bytes())
    assert acknowledged <= found <= acknowledged + 1, f"{acknowledged} were acknowledged, and {found} are there"
    return acknowledged


def work(job, folder, begun):
    with Survey(folder / SURVEY) as survey:
        job(survey, folder, partial(begun.send, True))


def prepare(folder):
    folder.mkdir()
    (folder / NOTES).touch()
    stops(GRID, TABLE_SCANS // len(GRID), seed=1).round(2).to_csv(folder / TABLE, index=False)
    with Survey.create(folder / SURVEY) as survey:
        add(survey, stops(GRID, time=range(FIRST_SCANS)))
        return list(load_recordings(survey, survey.recordings()))


def kill(context, job, folder, after_s):
    begun, sender = context.Pipe(duplex=False)
    process = context.Process(target=work, args=(job, folder, sender))
    with sender:
        process.start()
    begun.recv()
    time.sleep(after_s)
    assert process.is_alive()
    process.kill()
    process.join()


def main(kills=300, seed=0):
    context, rng = multiprocessing.get_context("forkserver"), random.Random(seed)
    context.set_forkserver_preload(PRELOADED)
    figures = {name: Counter() for name in JOBS}
    with tempfile.TemporaryDirectory() as root:
        first_scans = Counter(map(repr, prepare(pristine := Path(root, "pristine"))))
        for number in range(kills):
            name = list(JOBS)[number % len(JOBS)]
            (job, check), folder = JOBS[name], shutil.copytree(pristine, Path(root, "work"))
            kill(context, job, folder, rng.uniform(0, LATEST_KILL_S))
            writing = any(folder.glob("*.survey-journal"))
            with Survey(folder / SURVEY) as survey:
                assert survey.database.value("PRAGMA integrity_check") == "ok"
                recordings = read_floor_map(survey).recordings
                first = recordings[recordings["source_id"] <= len(GRID)]
                assert Counter(map(repr, load_recordings(survey, first))) == first_scans
                figures[name].update(kills=1, writing=writing, acknowledged=check(survey, folder))
            shutil.rmtree(folder)
    print(f"{'':10} {'kills':>6} {'in mid-write':>13} {'acknowledged and found':>23}")
    for name, counts in figures.items():
        print(f"{name:10} {counts['kills']:6} {counts['writing']:13} {counts['acknowledged']:23,}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
