import os
import time
from contextlib import closing

import pytest

from floorplans.errors import InputError
from floorplans.job import Job, JobCancelled, remove_if_killed


def test_a_job_keeps_its_process_until_that_dies_or_overruns_and_refuses_calls_once_closed():
    with closing(Job("Counting", "try again", max_s=60)) as job:
        first = job.run(os.getpid)
        with pytest.raises(ValueError, match="many"):
            job.run(int, "many")
        assert job.run(os.getpid) == first != os.getpid()
        with pytest.raises(InputError, match=r"Counting stopped unexpectedly.*try again"):
            job.run(os._exit, 1)
        assert job.run(os.getpid) != first
    with pytest.raises(InputError):
        job.run(os.getpid)
    with pytest.raises(TimeoutError):
        Job("Sleeping", "try again", max_s=0).run(time.sleep, 60)


def write_and_wait(folder, report):
    remove_if_killed(folder)
    folder.mkdir()
    (folder / "part").touch()
    report("written")
    time.sleep(60)


def test_a_cancelled_job_leaves_no_scratch_files(tmp_path):
    job = Job("Writing", "try again")
    with pytest.raises(JobCancelled):
        job.run(write_and_wait, tmp_path / "scratch", report=lambda _: job.close())
    assert not any(tmp_path.iterdir())
