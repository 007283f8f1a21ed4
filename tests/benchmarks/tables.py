"""Time and memory of import, export and merge on the command line: python -m tests.benchmarks.tables [SCANS...]"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from selfloc_core.tables.writing import write_table
from tests.benchmarks.capped import cost_of_command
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


def write_scans(count, path):
    points = np.random.default_rng(0).uniform(0, (90, 60), (count // SCANS_PER_STOP, 2))
    table = stops(points, SCANS_PER_STOP, aps=APS, device="Pixel 7", time=1.7e9 + 0.4 * np.arange(count))
    write_table(table.round(3), path)


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or (100_000, 1_000_000)):
        with tempfile.TemporaryDirectory() as folder:
            write_scans(count, Path(folder, "scans.csv"))
            for command in COMMANDS:
                print(f"{count:>9,} {command:36} {cost_of_command(command.split(), folder)}", flush=True)
