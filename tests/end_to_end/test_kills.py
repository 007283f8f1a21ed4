import multiprocessing
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif("forkserver" not in multiprocessing.get_all_start_methods(), reason="the benchmark needs fork")
def test_a_kill_during_each_kind_of_work_loses_nothing_that_was_acknowledged():
    command = [sys.executable, "-m", "tests.benchmarks.kills", "6"]
    table = subprocess.run(command, cwd=Path(__file__).parents[2], check=True, stdout=subprocess.PIPE, text=True).stdout
    kills = dict(line.split()[:2] for line in table.splitlines()[1:])
    assert kills == dict.fromkeys(["capturing", "walking", "migrating", "editing", "importing", "training"], "1")
