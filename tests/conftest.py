import multiprocessing
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from floorplans import job
from selfloc_core.survey.survey import Survey

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # for the workers, which have a core each

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

PUBLIC_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
_SLOW_TO_IMPORT = [
    "floorplans.readers.dxf",
    "selfloc_core.evaluation.upkeep",
    "selfloc_core.planning.review",
    "selfloc_core.positioning.methods.neural.default",
    "torch._dynamo",  # by the first optimizer
]


@pytest.fixture(scope="session")
def public_data():
    """The folder of public surveys and plans, which are not part of this repository."""
    if not PUBLIC_DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return PUBLIC_DATA


@pytest.fixture(scope="session")
def feng(public_data):
    """Feng, Nguyen and Luo's RTT data set."""
    return public_data / "feng"


@pytest.fixture
def survey(tmp_path):
    with Survey.create(tmp_path / "site.survey") as survey:
        yield survey


@pytest.fixture(scope="session", autouse=True)
def _private_settings(tmp_path_factory):
    """The window's theme and recent files are not the user's own."""
    os.environ["SELFLOC_SETTINGS"] = str(tmp_path_factory.mktemp("settings") / "window.ini")


@pytest.fixture
def forked_jobs(monkeypatch):
    """A job's process is forked from one that has imported the libraries, which would take it seconds."""
    if sys.platform == "linux":
        multiprocessing.set_forkserver_preload(_SLOW_TO_IMPORT)
        monkeypatch.setattr(job, "_CONTEXT", multiprocessing.get_context("forkserver"))


@pytest.fixture
def small_pictures(monkeypatch):
    monkeypatch.setattr("selfloc_core.reporting.figures._DPI", 50)
    monkeypatch.setattr("selfloc_core.reporting.heatmap._MAX_SIDE_PX", 300)
