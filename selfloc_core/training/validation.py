"""Measures a method on what a later visit would not share with the survey.

Neighbouring scans share much of their error: the same body, crowd, cached readings and label mistakes. So whole walks
are held out where there are many, and otherwise blocks of the floor, with a gap round them that training leaves out.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from selfloc_core.common.arrays import Bools, Floats, Ints
from selfloc_core.common.progress import Progress, Run
from selfloc_core.errors import InputError
from selfloc_core.positioning.features.dataset import Dataset
from selfloc_core.positioning.features.site import floor_of, floors_apart
from selfloc_core.positioning.features.stream import KINDS_OF_PHONE, Lacking
from selfloc_core.positioning.held_out import HeldOut
from selfloc_core.positioning.methods.method import FOLDS, Method

MIN_PLACES = 3
_ENOUGH_GROUPS = 60
_MANY_WALKS = 12
_BLOCK_M, _MAX_WALK_BLOCK_M, _WALK_BLOCK_SCANS = 1.5, 12.0, 4
_GAP_M = 1.05
_TOGETHER_S = 2.0  # phones this close in time, and within the gap, were carried together
_MIN_TRAINING_SHARE = 0.3
_MAX_ROWS_PER_FOLD = 500
_BURN_IN_SCANS = 4
_FIRST_FIT_SHARE = 0.7  # of the time, since a network trains in the first fold alone


def validate(method: Method[Any], data: Dataset, run: Run) -> dict[Lacking, HeldOut]:
    """For the survey's own phones, and for each kind of phone that measures less than they did."""
    rows = data.labelled_rows[data.place[data.labelled_rows] >= 0]
    if (places := len(np.unique(data.place[rows]))) < MIN_PLACES:
        raise InputError(f"Training needs {MIN_PLACES} labelled points, and the survey has {places}: add more.")
    group, whole_walk = _groups(data, rows)
    groups = np.unique(group[rows])
    # Groups are in order of position or of time, so this keeps the holes of a fold apart.
    folds = [np.roll(groups, run.seed)[first::FOLDS] for first in range(min(FOLDS, len(groups)))]
    folds = folds[: min(method.validation_rounds, -(-_ENOUGH_GROUPS // len(folds[0])))]
    parts: dict[Lacking, list[HeldOut]] = {}
    for number, fold in enumerate(folds, 1):
        hidden = np.isin(group, fold)
        held_out = data.where(hidden)
        method.fit(data.where(~(hidden | _gap(data, hidden, whole_walk))), held_out, run.part(0, _FIRST_FIT_SHARE))
        for lacking in _kinds_of_phone(data, method):
            part = held_out.with_stream(held_out.stream.without(lacking))
            if len(part.labelled_rows):
                parts.setdefault(lacking, []).append(_locate(method, part, ~whole_walk[hidden]))
        error_m = float(HeldOut.joined(parts[Lacking.NOTHING]).errors_m.mean())
        run.report(Progress("Validating", number, len(folds), held_out_error_m=error_m, span=(_FIRST_FIT_SHARE, 1)))
    return {lacking: HeldOut.joined(each) for lacking, each in parts.items()}


def _groups(data: Dataset, rows: Ints) -> tuple[Ints, Bools]:
    """Numbers what is held out together, with −1 for scans not in `rows`, and says which scans go by whole walks."""
    recording = data.stream.recording[rows]
    xy_m = pd.DataFrame(data.targets[rows, :2])
    stride_m = np.hypot(*xy_m.groupby(recording).diff().fillna(0).to_numpy().T)
    walking = data.walking[rows]
    whole_walk = np.zeros(len(data), bool)
    whole_walk[rows] = walking & (len(np.unique(recording[walking])) >= _MANY_WALKS)

    typical_m = np.median(stride_m[stride_m > 0]) if walking.any() else 0
    block_m = np.where(walking, np.clip(_WALK_BLOCK_SCANS * typical_m, _BLOCK_M, _MAX_WALK_BLOCK_M), _BLOCK_M)
    keys = np.column_stack([xy_m // block_m[:, None], floor_of(data.targets[rows]), walking, -np.ones(len(rows))])
    keys[whole_walk[rows]] = recording[whole_walk[rows], None]
    blocks = pd.DataFrame(keys).groupby(list(range(keys.shape[1]))).ngroup().to_numpy()
    group = np.full(len(data), -1)
    group[rows] = blocks if blocks.max() + 1 >= MIN_PLACES else data.place[rows]
    return group, whole_walk


def _gap(data: Dataset, hidden: Bools, whole_walk: Bools) -> Bools:
    """The other labelled scans that are too like the hidden ones. None on a site so small that little would be left."""
    others, where = (
        data.labelled_rows[~hidden[data.labelled_rows]],
        floors_apart(data.targets[:, :2], floor_of(data.targets)),
    )
    when = np.nan_to_num(data.stream.time_s) * _GAP_M / _TOGETHER_S
    gap = np.zeros(len(data), bool)
    gap[others] = _near(where, hidden & ~whole_walk, others) | _near(
        np.column_stack([where, when]), hidden & whole_walk, others
    )
    return gap & (gap[others].mean() < 1 - _MIN_TRAINING_SHARE)


def _near(coordinates: Floats, hidden: Bools, rows: Ints) -> Bools:
    distances_m, _ = KDTree(np.unique(coordinates[hidden], axis=0)).query(
        coordinates[rows], distance_upper_bound=_GAP_M
    )
    return np.isfinite(distances_m)


def _kinds_of_phone(data: Dataset, method: Method[Any]) -> list[Lacking]:
    site = method.site
    has_rssi, has_motion = site.channels.rssi or site.radios, np.isfinite(data.stream.odometry).any()
    optional = Lacking.RTT * bool(site.channels.rtt and has_rssi) + Lacking.MOTION * bool(
        method.max_reckoning_s and has_motion
    )
    return [kind for kind in KINDS_OF_PHONE if kind & optional == kind]


def _locate(method: Method[Any], held_out: Dataset, cut: Bools) -> HeldOut:
    rows, site = held_out.sample(held_out.labelled_rows, _MAX_ROWS_PER_FOLD), method.site
    estimates, stream = method.locate(held_out.stream, rows), held_out.stream
    # A piece that was cut from a walk starts with no track, as a later visit seldom would.
    pieces = pd.DataFrame(held_out.targets[rows, :2]).groupby(stream.recording[rows])
    walking = (pieces.transform("nunique") > 1).any(axis=1) & cut[rows]
    scored = ~(walking & (pieces.cumcount() < np.minimum(pieces.transform("size") // 2, _BURN_IN_SCANS))).to_numpy()
    return HeldOut.of(site, held_out.place[rows[scored]], held_out.targets[rows[scored]], estimates[scored])
