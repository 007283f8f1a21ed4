import multiprocessing
import shutil
import threading
from functools import partial

import pytest
from PySide6.QtCore import QEvent, Qt
from threadpoolctl import threadpool_limits

from android_bridge.virtual.demo import demo_phones
from floorplans.job import Job
from selfloc_core.simulation.demo import create_demo_survey
from survey_app.window.session import advisor, sounds
from survey_app.window.shell.garbage import gc_on_gui_thread
from survey_app.window.shell.main_window import MainWindow
from survey_app.window.widgets.theme import apply_theme
from tests.survey_app.window.surveyor import Surveyor

quick_phones = partial(demo_phones, scans_per_s=25, seed=0)


@pytest.fixture
def nothing_left_running():
    threads, processes = set(threading.enumerate()), set(multiprocessing.active_children())
    yield
    assert set(threading.enumerate()) <= threads
    assert set(multiprocessing.active_children()) <= processes


@pytest.fixture(scope="session")
def themed_qapp(qapp):
    qapp.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    apply_theme(qapp)
    return qapp


class JobOnTheThread(Job):
    def run(self, function, *arguments):
        with threadpool_limits(1):
            return function(*arguments)


@pytest.fixture
def guided(monkeypatch):
    """Lets the window make its guidance's model, without the process, which starts slowly and at low priority."""
    monkeypatch.setattr(advisor, "Job", JobOnTheThread)


@pytest.fixture(scope="module")
def collected_qapp(themed_qapp):
    """For a whole module, since the last collection visits every object of every library."""
    with gc_on_gui_thread():
        yield themed_qapp


@pytest.fixture
def surveyor(collected_qapp, qtbot, nothing_left_running, forked_jobs, request, monkeypatch):
    """The window uses adb only in a test that has a private adb server. Its sounds go to `surveyor.heard`."""
    monkeypatch.setattr(advisor, "QUIET_MS", 0 if "guided" in request.fixturenames else 10**9)
    monkeypatch.setattr(sounds, "play", (heard := []).append)
    if use_adb := "adb" in request.fixturenames:
        request.getfixturevalue("adb")  # so that it outlasts the window
    window = MainWindow(use_adb=use_adb)
    window.resize(1360, 700)
    window.show()
    yield Surveyor(qtbot, window, heard)
    window.close()
    window.deleteLater()
    collected_qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture(scope="session")
def pristine_demo(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "demo.survey"
    create_demo_survey(path)
    return path


@pytest.fixture
def demo(pristine_demo, tmp_path):
    return shutil.copy(pristine_demo, tmp_path / "demo.survey")


@pytest.fixture
def in_demo(surveyor, demo):
    """A surveyor with the demo open and its three phones ready."""
    surveyor.open(demo, quick_phones)
    surveyor.cards.capture.scans.setValue(4)
    return surveyor


@pytest.fixture
def in_blank(surveyor, tmp_path):
    surveyor.window.files.new.trigger()
    surveyor.choose_file(tmp_path / "blank")
    surveyor.settle()
    assert (tmp_path / "blank.survey").is_file()
    return surveyor
