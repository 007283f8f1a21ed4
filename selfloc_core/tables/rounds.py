"""Finds the scans of a log in which each reading has a time of its own."""

import numpy as np
import pandas as pd

from selfloc_core.common.arrays import Floats, Ints, Records
from selfloc_core.scans.readings import Kind

_MAX_GAP_S, _MAX_STANDING_GAP_S = 1.0, 3.0
_MAX_GAP_PERIODS = 0.75
_MAX_REPEATED_SHARE = 1 / 3  # of one round's readings, since a Wi-Fi scan may list an AP twice
_PAUSE_RATIO = 2.5  # above 2, which is the gap that a missing reading leaves
_MAX_SPEED_M_PER_S, _POSITION_SLACK_M = 3, 0.05


def find_rounds(rows: pd.DataFrame, readings: Records, counts: Ints) -> Ints:
    """Numbers each row's round, in the order of the file. A row has the labels of the readings of one instant.

    A round ends at a long gap, where the labels change, and before an AP would come twice.
    """
    source = _sources(rows)
    order = np.lexsort((rows["time"], source))
    time_s, x, y = rows[["time", "x", "y"]].to_numpy(float)[order].T
    source, gaps_s = source[order], np.diff(time_s, prepend=np.nan)
    previous = _previous_of_same_ap(np.repeat(np.argsort(order), counts), readings, len(rows))
    periods_s = pd.Series(time_s - time_s[previous]).where((previous >= 0) & (source == source[previous]))
    period_s = periods_s.groupby(source).transform("median").to_numpy()
    steps_m = np.hypot(x - np.roll(x, 1), y - np.roll(y, 1))
    longest_s = np.fmin(np.where(steps_m == 0, _MAX_STANDING_GAP_S, _MAX_GAP_S), _MAX_GAP_PERIODS * period_s)
    moved = steps_m > _POSITION_SLACK_M + _MAX_SPEED_M_PER_S * gaps_s
    starts = ~((gaps_s > 0) & (gaps_s < longest_s)) | moved | (np.diff(source, prepend=-1) != 0)
    start = 0
    for at in np.flatnonzero(previous >= np.maximum.accumulate(starts * np.arange(len(rows)))).tolist():
        if previous[at] >= start:
            start = at - _steps_back_to_pause(gaps_s[previous[at] + 1 : at + 1])
            starts[start] = True
    return pd.factorize(np.cumsum(starts)[np.argsort(order)])[0]


def split_repeats(readings: Records, counts: Ints) -> tuple[Ints, Records, Ints]:
    """A coarse clock gives several rounds one instant. Returns each part's instant, the readings, and their counts."""
    instants = np.arange(len(counts))
    instant = np.repeat(instants, counts)
    keys = _channels(readings) * len(counts) + instant
    if np.diff(np.sort(keys)).all():
        return instants, readings, counts
    turn = pd.Series(keys).groupby(keys).cumcount().to_numpy()
    turn = turn * (np.bincount(instant, turn > 0, len(counts)) > _MAX_REPEATED_SHARE * counts)[instant]
    parts = np.ones_like(instants)
    np.maximum.at(parts, instant, turn + 1)
    part = (np.cumsum(parts) - parts)[instant] + turn
    return np.repeat(instants, parts), readings[np.argsort(part, kind="stable")], np.bincount(part, None, parts.sum())


def _channels(readings: Records) -> Ints:
    return readings["ap"].astype(np.int64) * len(Kind) + readings["kind"]


def _sources(rows: pd.DataFrame) -> Ints:
    """Each has its own clock. With no recordings named, it may start again at each point."""
    labels = rows.drop(columns=["time", "x", "y"]).assign(unplaced=rows["x"].isna())
    if 2 * len(rows[["x", "y"]].drop_duplicates()) <= len(rows):
        labels[["x", "y"]] = rows[["x", "y"]].where(rows["recording"] == "")
    return labels.groupby(list(labels), sort=False, dropna=False).ngroup().to_numpy()


def _previous_of_same_ap(instant: Ints, readings: Records, count: int) -> Ints:
    """For each instant, the latest earlier one with a reading of the same AP and kind, or -1."""
    channel, instant = np.divmod(np.sort(_channels(readings) * count + instant), count)
    again = (np.diff(channel) == 0) & (np.diff(instant) > 0)
    previous = np.full(count, -1)
    np.maximum.at(previous, instant[1:][again], instant[:-1][again])
    return previous


def _steps_back_to_pause(gaps_s: Floats) -> int:
    return int(np.argmax(gaps_s[::-1] * _PAUSE_RATIO >= gaps_s.max()))
