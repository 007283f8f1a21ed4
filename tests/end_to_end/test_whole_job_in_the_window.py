"""Three phones over sockets, capture, train, heatmap, live positions, export, reopen."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

import selfloc_core
from android_bridge.hub.timing import Timing
from android_bridge.virtual.replay import replay_phones
from selfloc_core.editing.replay import create_replay, recorded_targets
from selfloc_core.exchange.importing import import_scans, read_incoming
from selfloc_core.scans.batch import Role
from selfloc_core.survey.loading import load_scans
from selfloc_core.survey.points import State
from selfloc_core.survey.survey import Survey
from survey_app.window.features.card import Step
from survey_app.window.session import link
from survey_app.window.session.training import Training

TINY = {"unlabelled": False, "network": {"pretraining_epochs": 2, "epochs": 8, "learning_rate": 0.005}}


@pytest.fixture(autouse=True)
def tiny_training(monkeypatch):
    start = Training.start
    monkeypatch.setattr(Training, "start", lambda self, options: start(self, replace(options, settings=TINY)))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


def current_step(surveyor):
    cards = surveyor.cards
    [card] = [c for c in (cards.plan, cards.capture, cards.train, cards.results, cards.export) if c.property("current")]
    return card.step


def mean_error_m(surveyor):
    return float(surveyor.cards.results.mean.text().removesuffix(" m"))


def phone_name(dot):
    return dot.tag.text().partition(" · ")[0]


def train_and_follow_phones(surveyor):
    assert current_step(surveyor) == Step.TRAIN
    surveyor.train()
    assert current_step(surveyor) == Step.RESULTS
    assert np.isfinite(surveyor.cards.train.loss.heights).sum() > 5
    surveyor.wait(lambda: "at test points" in surveyor.map.results.legend.caption.text())
    assert surveyor.map.results.heatmap.isVisible()

    dots = surveyor.map.results.live.dots
    surveyor.wait(lambda: len(dots) == 3)
    assert {phone_name(dot) for dot in dots.values()} == {row.name.text() for row in surveyor.cards.capture.phones.rows}
    starts, moved = {}, set()

    def all_have_moved():
        for dot in dots.values():  # a sped-up phone may be lost for a while
            if (dot.pos() - starts.setdefault(phone_name(dot), dot.pos())).manhattanLength() > 0.5:
                moved.add(phone_name(dot))
        return len(moved) == 3

    surveyor.wait(all_have_moved)
    assert moved == {row.name.text() for row in surveyor.cards.capture.phones.rows}
    assert all(dot.circle.scale() > 0 for dot in dots.values())
    surveyor.click(surveyor.cards.results.live)
    assert not dots


def export_and_reopen(surveyor, folder):
    """Returns the exported table."""
    commands, path = surveyor.workspace.commands, surveyor.session.document.path
    for action, name in ((commands.data.export_dataset, "scans.csv"), (commands.data.export_model, "site.model")):
        surveyor.press(action)
        surveyor.answer("Ok")
        surveyor.choose_file(folder / name)
        surveyor.wait_for_notice(name)
    table = pd.read_csv(folder / "scans.csv")
    test = table[table["role"] == "test"]
    fixes = selfloc_core.load_model(folder / "site.model").locate(test)
    shown_m, captured = mean_error_m(surveyor), set(surveyor.drawn(State.CAPTURED))
    assert np.hypot(fixes["x"] - test["x"], fixes["y"] - test["y"]).mean() == pytest.approx(shown_m, abs=0.011)

    surveyor.window.files.new.trigger()
    surveyor.choose_file(folder / "other.survey")
    assert not surveyor.points
    surveyor.window.files.open.trigger()
    surveyor.choose_file(path)
    surveyor.wait(lambda: surveyor.map.results.heatmap.isVisible())
    assert mean_error_m(surveyor) == shown_m
    assert set(surveyor.drawn(State.CAPTURED)) == captured
    assert surveyor.session.link.expects_phones == surveyor.session.document.simulated
    return table


def test_the_whole_job_on_the_simulated_site(in_demo, tmp_path):
    surveyor = in_demo
    assert current_step(surveyor) == Step.CAPTURE
    cell = next(point for point in surveyor.points.values() if point.state == State.TO_DO)
    surveyor.capture(cell.name)
    assert [row.status.text() for row in surveyor.cards.capture.phones.rows] == ["4 / 4"] * 3
    assert cell.xy_m in surveyor.drawn(State.CAPTURED)

    train_and_follow_phones(surveyor)
    assert mean_error_m(surveyor) < 5  # always guessing the middle scores about 9 m
    assert surveyor.cards.results.caveat.isVisible()
    assert surveyor.workspace.header.badge.isVisible()

    table = export_and_reopen(surveyor, tmp_path)
    here = table[(table["x"] == cell.xy_m[0]) & (table["y"] == cell.xy_m[1])]
    assert here.groupby("device").size().tolist() == [4, 4, 4]


def test_the_whole_job_on_the_replayed_feng_office(surveyor, feng, survey, tmp_path, monkeypatch):
    monkeypatch.setattr(link, "Hub", partial(link.Hub, timing=Timing(lead_s=0.05)))
    tables = [read_incoming(feng / f"database_office_{r}.csv", role=r, cell_m=0.6) for r in (Role.TRAIN, Role.TEST)]
    import_scans(survey, tables)
    path = tmp_path / "rehearsal.survey"
    create_replay(survey, path)
    surveyor.open(path, partial(replay_phones, load_scans(survey), scans_per_s=60), recorded_targets(survey))
    assert (len(surveyor.drawn(State.TO_DO)), len(surveyor.drawn(State.TEST_TO_DO))) == (81, 27)

    surveyor.cards.capture.scans.setValue(10)
    by_state = {
        s: [name for name, p in surveyor.points.items() if p.state == s] for s in (State.TO_DO, State.TEST_TO_DO)
    }
    for name in by_state[State.TO_DO][::6] + by_state[State.TEST_TO_DO][::6]:
        surveyor.capture(name)
    assert (len(surveyor.drawn(State.CAPTURED)), len(surveyor.drawn(State.TEST))) == (14, 5)

    train_and_follow_phones(surveyor)
    assert mean_error_m(surveyor) < 3  # always guessing the middle scores about 5 m
    assert not surveyor.cards.results.caveat.isVisible()

    assert len(export_and_reopen(surveyor, tmp_path)) == (14 + 5) * 3 * 10
    with Survey(path) as rehearsal:
        assert not rehearsal.simulated
