"""Time and memory of the everyday commands: python -m tests.benchmarks.commands PUBLIC_DATA"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageDraw

from tests.benchmarks.capped import cost_of_command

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
    "update office.model {feng}/database_office_test.csv --out updated.model",
    "plan pdf.survey {plans}/workshop.pdf --width 40",
    "plan svg.survey {plans}/workshop.svg --width 40",
    "plan dxf.survey {plans}/house.dxf --units in",
    "plan geojson.survey {plans}/mall.geojson",
    "plan png.survey {plans}/mall.png --width 236.7",
    "plan esx.survey {plans}/ekahau.esx",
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


def main(data):
    with TemporaryDirectory() as folder:
        write_huge_plan(Path(folder, "200-megapixels.png"))
        for command in COMMANDS:
            words = [word.format(feng=data / "feng", plans=data / "plans") for word in command.split()]
            used = cost_of_command(words, folder)
            print(f"{command.replace('{feng}/', '').replace('{plans}/', ''):76} {used}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
