import subprocess
import sys
from pathlib import Path

import pytest

SLOW_TO_STOP = """
import os, signal, time
signal.signal(signal.SIGINT, signal.SIG_IGN)
time.sleep(0.2)
os.kill(os.getppid(), signal.SIGINT)
time.sleep(0.6)
print("stored")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="a process cannot be sent Ctrl-C")
def test_ctrl_c_leaves_the_tool_time_to_finish():
    code = "import run, sys; sys.exit(run.run(sys.executable, '-c', sys.argv[1]))"
    ended = subprocess.run(
        [sys.executable, "-c", code, SLOW_TO_STOP], cwd=Path(__file__).parents[1], capture_output=True, text=True
    )
    assert (ended.returncode, ended.stdout) == (0, "stored\n")
