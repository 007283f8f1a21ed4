"""Time and memory of import, export and merge on the command line: python -m tests.benchmarks.tables [SCANS...]"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from selfloc_core.tables.writing import write_table
from tests.sites import stops

SCANS_PER_STOP = 100
APS = {f"02:00:00:00:00:{number:02x}": (10.0 * number, 30.0 * (number % 3)) for number in range(10)}
COMMANDS = (
    "import a.survey scans.csv",
    "export a.survey wide.csv",
    "export a.survey wide.parquet",
    "export a.survey long.csv --long",
    "export a.survey long.parquet --long",
    "import b.survey wide.parquet",
    "import c.survey long.csv",
    "import d.survey long.parquet",
    "merge e.survey a.survey",
)
# A child's peak memory counts that of its parent, so each command starts from a small process.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run([sys.executable, "-m", "survey_app", *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
wall_s, cpu_s = time.perf_counter() - started, used.ru_utime + used.ru_stime
print(f"{wall_s:5.1f} s, {cpu_s:5.1f} s of CPU, {used.ru_maxrss / 1e6:.2f} GB")
"""


def write_scans(count, path):
    points = np.random.default_rng(0).uniform(0, (90, 60), (count // SCANS_PER_STOP, 2))
    table = stops(points, SCANS_PER_STOP, aps=APS, device="Pixel 7", time=1.7e9 + 0.4 * np.arange(count))
    write_table(table.round(3), path)


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or (100_000, 1_000_000)):
        with tempfile.TemporaryDirectory() as folder:
            write_scans(count, Path(folder, "scans.csv"))
            for command in COMMANDS:
                print(f"{count:>9,} {command:36}", end=" ", flush=True)
                subprocess.run([sys.executable, "-c", MEASURE, *command.split()], cwd=folder, check=False)
