import numpy as np
import pandas as pd
import pytest

from selfloc_core.errors import InputError
from selfloc_core.tables.motion_table import with_motion
from selfloc_core.tables.reading import read_motion_table
from selfloc_core.tables.scan_table import from_table
from tests.motion import motion_table, walking

ROUTE = [(100, 0, 0), (102, 2, 0), (104, 2, 2)]
MOTION = motion_table("w", ROUTE)
TABLE = pd.DataFrame({"recording": "w", "time": [101.0, 103.0], "a rssi (dBm)": -50})
SCANS = from_table(TABLE).scans
EXPECTED = pd.DataFrame(walking(ROUTE))


def samples(table, scans=SCANS):
    [found] = with_motion(scans, table).motion.values()
    return pd.DataFrame(found)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("m.csv", lambda path: MOTION.to_csv(path, index=False)),
        ("m.csv.gz", lambda path: MOTION.to_csv(path)),
        ("m.csv", lambda path: MOTION.to_csv(path, index=False, sep=";", decimal=",", encoding="utf-8-sig")),
        ("m.tsv", lambda path: path.write_text("Walk of Monday\n\n" + MOTION.to_csv(index=False, sep="\t") + "\n\n")),
        ("m.xlsx", lambda path: MOTION.to_excel(path, index=False)),
        ("m.parquet", lambda path: MOTION.to_parquet(path)),
    ],
)
def test_every_kind_of_file_gives_the_same_samples(tmp_path, name, write):
    write(tmp_path / name)
    pd.testing.assert_frame_equal(pd.DataFrame(read_motion_table(tmp_path / name).samples["w", ""]), EXPECTED)


@pytest.mark.parametrize(
    "table",
    [
        MOTION.sample(frac=1, random_state=0),
        pd.concat([MOTION, MOTION]),
        MOTION.drop(columns="recording"),
        MOTION.assign(device="Pixel"),
        MOTION.assign(time=MOTION["time"] * 1000).rename(columns={"time": "Time (ms)", "ax": " AX (m/s²)"}),
        MOTION.assign(qw=-0.5, qz=-MOTION["qz"]),
        pd.concat([MOTION.drop(columns=["ax", "ay", "az"]), MOTION.drop(columns=["qx", "qy", "qz"])]),
        pd.concat([MOTION, MOTION.assign(recording="another")]),
    ],
)
def test_other_ways_to_write_the_same_motion(table):
    pd.testing.assert_frame_equal(samples(table), EXPECTED)


def test_the_motion_ends_soon_after_the_rotations_do():
    table = MOTION.copy()
    table.loc[table["time"] > 100.51, ["qx", "qy", "qz"]] = np.nan
    assert samples(table)["time"].max() == pytest.approx(102.5, abs=0.03)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (MOTION.assign(recording="v"), "it has 'v', and the scans have 'w'"),
        (MOTION.assign(time=MOTION["time"] - 100), "one clock"),
        (MOTION[::5], "has 10 different times a second"),
        (MOTION.assign(time=MOTION["time"].round()), "keep the times' decimals"),
        (MOTION.assign(az=MOTION["az"] / 9.81), "in g"),
        (MOTION.assign(az=MOTION["az"] - 9.81), "gravity removed"),
        (MOTION.assign(qz=MOTION["qz"].mask(MOTION["time"] == 101, 90)), "101.00 s are no part of a unit quaternion"),
        (MOTION.assign(qz=np.nan), "record both"),
        (pd.concat([MOTION.assign(qz=np.nan), MOTION.assign(az=np.nan, time=0.0)]), "never of the same time"),
        (MOTION.drop(columns="qy"), "'qy' is missing"),
        (MOTION.assign(time=MOTION["time"].mask(MOTION.index == 4)), "data row 5, column 'time'"),
        (MOTION.assign(ax="fast"), "'fast' in data row 1, column 'ax'"),
        (MOTION.assign(ax=1e300), "more than a sensor can measure"),
    ],
)
def test_motion_that_cannot_be_right_is_refused_with_the_cause(table, cause):
    with pytest.raises(InputError, match=cause):
        with_motion(SCANS, table)


def test_phones_that_share_a_recording_must_be_told_apart():
    scans = from_table(TABLE.assign(device=["a", "b"])).scans
    assert list(with_motion(scans, MOTION.assign(device="b")).motion) == [("w", "b")]
    with pytest.raises(InputError, match="which phone of 'w' moved"):
        with_motion(scans, MOTION)
    with pytest.raises(InputError, match="have no times"):
        with_motion(from_table(TABLE.drop(columns="time")).scans, MOTION)
