"""Time and memory of the everyday commands: python -m tests.benchmarks.commands PUBLIC_DATA"""

import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from PIL import Image, ImageDraw

from selfloc_core.tables.motion_table import motion_pieces
from selfloc_core.tables.scan_table import to_table
from tests.benchmarks.capped import cost_of_command
from tests.benchmarks.mall import read_mall

HUGE_PX = (16_330, 12_250)
COMMANDS = (
    "--help",
    "import office.survey {feng}/database_office_train.csv --cell 0.6",
    "import office.survey {feng}/database_office_test.csv --cell 0.6 --role test",
    "train office.survey --out office.model",
    "predict office.model {feng}/database_office_test.csv --out fixes.csv",
    "evaluate office.survey",
    "report office.survey office.html",
    "export office.survey office.csv",
    "export office.survey office.onnx",
    "predict office.onnx {feng}/database_office_test.csv --out fixes.csv",
    "share office.survey shared.survey",
    "update office.model {feng}/database_office_test.csv --out updated.model",
    "import traces.survey {mall}/traces/5dd35c6927889b0006b76848.txt.gz",
    "import mall.survey mall.parquet --motion mall.motion.parquet",
    "train mall.survey --out mall.model",
    "predict mall.model walks.parquet --motion walks.motion.parquet --out fixes.csv",
    "predict mall.model walks.parquet --motion walks.motion.parquet --out fixes.csv --smooth",
    "evaluate mall.survey --json",
    "report mall.survey mall.pdf",
    "export mall.survey exported.parquet --long",
    "export mall.survey mall.geojson",
    "export mall.survey mall.onnx",
    "share mall.survey shared-mall.survey",
    "update mall.model walks.parquet --out updated.model",
    "plan pdf.survey {plans}/workshop.pdf --width 40",
    "plan svg.survey {plans}/workshop.svg --width 40",
    "plan dxf.survey {plans}/house.dxf --units in",
    "plan geojson.survey {plans}/mall.geojson",
    "plan png.survey {plans}/mall.png --width 236.7",
    "plan esx.survey {plans}/ekahau.esx",
    "map esx.survey planned.png --layer planned",
    "aps esx.survey --suggest 0.45",
    "plan jpg.survey {plans}/carpark.jpg --width 100",
    "plan huge.survey 200-megapixels.png --width 160",
    "plan huge.survey 200-megapixels.png --width 160 --propose-area --grid 2",
)


def write_huge_plan(path):
    """Rooms of 8 m, each with a door in two of its walls."""
    picture = Image.new("RGB", HUGE_PX, "white")
    pen, (width, height) = ImageDraw.Draw(picture), HUGE_PX
    pen.rectangle((100, 100, width - 100, height - 100), outline="navy", width=30)
    for x in range(100, width - 800, 800):
        for y in range(100, height - 800, 800):
            pen.line([(x + 680, y), (x, y), (x, y + 680)], "black", 15)
    picture.save(path, compress_level=1)


def write_mall(data, folder):
    for name, scans in zip(("mall", "walks"), read_mall(data / "mall"), strict=True):
        to_table(scans).to_parquet(Path(folder, f"{name}.parquet"))
        pd.concat(motion_pieces(scans.motion)).to_parquet(Path(folder, f"{name}.motion.parquet"))


def main(data):
    with TemporaryDirectory() as folder:
        write_mall(data, folder)
        write_huge_plan(Path(folder, "200-megapixels.png"))
        for command in COMMANDS:
            words = [
                word.format(feng=data / "feng", plans=data / "plans", mall=data / "mall") for word in command.split()
            ]
            used = cost_of_command(words, folder)
            print(re.sub(r"{.*?}/", "", command).ljust(90), used, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
