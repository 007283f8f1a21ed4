"""Signs that scans disagree with their labels, or with the survey that they go into. Each gives a warning."""

import numpy as np
import pandas as pd
import shapely

from selfloc_core.common.arrays import Bools, Floats
from selfloc_core.evaluation.overlap import overlap, overlap_note
from selfloc_core.scans.batch import Scans, recording_digests
from selfloc_core.scans.channels import Channels
from selfloc_core.survey.survey import Survey

_AREA_MARGIN_M = 1.0
_PLAUSIBLE_RANGE_PER_M = (0.82, 1.7)
_MAX_MISMATCH_M, _MAX_MISMATCH_DB = 2.5, 10
_MAX_SCANS, _MAX_POINTS, _MAX_CHANNELS = 20_000, 300, 40
_MIN_POINTS = 8
_SEARCH_STEPS = 41
_MIN_CORRELATION = 0.9
_COMPARE_WITHIN_M = 1.0  # an old and a new point this close should have similar signals
_MIN_PAIRS = 12


def wrong_scale(scans: Scans) -> list[str]:
    low, high = _PLAUSIBLE_RANGE_PER_M
    if (slope := _range_per_metre(scans)) is None or low < slope < high:
        return []
    return [
        f"The ranges change by {slope:.2g} m for each metre of x and y, where a little over 1 is usual: "
        "check the unit of both, or the size of a cell"
    ]


def coarse_times(scans: Scans) -> list[str]:
    """A spreadsheet saves a time as it shows it."""
    times = scans.rows["time"].dropna()
    if times.min() > 0 and (times % 60 == 0).all() and (times.diff() == 0).any():
        return ["The times have no seconds, which tracking needs: a spreadsheet may have dropped them"]
    return []


def repeated(old: Scans, new: Scans) -> Bools:
    """Which of the new scans are of a recording that the old ones have, under any name."""
    digests = recording_digests(new)
    return np.isin(digests, recording_digests(old)) & (digests != 0)  # all recordings that heard nothing are alike


def repeats(old: Scans, new: Scans) -> list[str]:
    count = int(repeated(old, new).sum()) if len(old) else 0
    if count and count == np.count_nonzero(recording_digests(new)):
        return [f"This table was imported before, and the survey now has its scans twice: {count:,}"]
    return [f"Scans that the survey already had, and now has twice: {count:,}"] if count else []


def wrong_site_or_frame(old: Scans, new: Scans) -> list[str]:
    """Signs of another site, or of another frame."""
    if not old.aps or not new.aps:
        return []
    if set(old.aps).isdisjoint(new.aps):
        return ["It shares no access point with the survey's other scans: check that it is of the same site"]
    if (by := _signal_difference(old, new, rtt=True)) is not None:
        differing = f"ranges differ by {by:.1f} m" if by > _MAX_MISMATCH_M else ""
    else:
        by = _signal_difference(old, new, rtt=False)
        differing = f"RSSI differs by {by:.0f} dB" if by is not None and by > _MAX_MISMATCH_DB else ""
    advice = "check that both use one origin and one order of x and y, and that no access point has moved"
    return [f"At points that the survey already had, {differing}: {advice}"] if differing else []


def about_points(survey: Survey, before: pd.DataFrame) -> list[str]:
    """`before` is `Survey.recordings` before the scans came in."""
    recordings = survey.recordings()
    shared = overlap(recordings) - overlap(before)
    return [overlap_note(shared)] * (shared > 0) + _points_off_the_area(survey, recordings)


def _points_off_the_area(survey: Survey, recordings: pd.DataFrame) -> list[str]:
    """Fixes are kept inside the area, so one in another frame or unit would spoil every model."""
    floors = [floor for floor in survey.floors() if floor.area is not None]
    if not floors:
        return []
    labels = recordings[["floor", "x", "y"]].dropna().drop_duplicates()
    count = 0
    for floor in floors:
        points = shapely.points(labels.loc[labels["floor"] == floor.name, ["x", "y"]].to_numpy())
        count += int(np.sum(shapely.distance(floor.area, points) > _AREA_MARGIN_M))
    return [f"Points outside the walkable area, where no fix can be: {count:,}"] if count else []


def _range_per_metre(scans: Scans) -> float | None:
    """How much ranges grow for each metre of x and y away from their AP: a little over 1, if both are metres.

    None if no two APs' ranges follow distance closely enough to tell.
    """
    channels = _commonest(scans, rtt=True)
    slopes = []
    for _, fingerprints in _fingerprints(scans, channels).groupby(level="floor"):
        for _, ranges_m in fingerprints.items():
            heard = ranges_m.dropna()
            if len(heard) >= _MIN_POINTS and (slope := _slope(_xy(heard), heard.to_numpy())):
                slopes.append(slope)
    return float(np.median(slopes)) if len(slopes) > 1 else None


def _signal_difference(old: Scans, new: Scans, *, rtt: bool) -> float | None:
    """How much ranges (m) or RSSI (dB) typically differ between nearby points, less a phone's offset."""
    channels = _commonest(new, rtt=rtt)
    old_fingerprints, new_fingerprints = _fingerprints(old, channels, limit=None), _fingerprints(new, channels)
    differences = [np.empty(0)]
    for floor in old_fingerprints.index.unique("floor").intersection(new_fingerprints.index.unique("floor")):
        here, there = old_fingerprints.loc[[floor]], new_fingerprints.loc[[floor]]
        distances_m = np.linalg.norm(_xy(there)[:, None] - _xy(here), axis=2)
        near = distances_m.min(axis=1) < _COMPARE_WITHIN_M
        differences.append((there.to_numpy() - here.to_numpy()[distances_m.argmin(axis=1)])[near].ravel())
    found = np.concatenate(differences)
    found = found[~np.isnan(found)]
    return float(np.median(np.abs(found - np.median(found)))) if len(found) >= _MIN_PAIRS else None


def _commonest(scans: Scans, *, rtt: bool) -> Channels:
    sample = scans.thinned(_MAX_SCANS)
    asked = Channels.asked_in(sample)
    aps = {sample.aps[ap] for ap in np.argsort(-sample.times_heard)[:_MAX_CHANNELS]}
    return asked.where(asked.by_modality(rtt, not rtt) & np.isin(asked.aps, list(aps)))


def _fingerprints(scans: Scans, channels: Channels, limit: int | None = _MAX_POINTS) -> pd.DataFrame:
    sample = scans.thinned(_MAX_SCANS)
    sample = sample.where(sample.labelled)
    fingerprints = (
        pd.DataFrame(channels.measure(sample)[0]).groupby([sample.rows[name] for name in ("floor", "x", "y")]).median()
    )
    return fingerprints.iloc[:: len(fingerprints) // limit + 1] if limit else fingerprints


def _xy(fingerprints: pd.Series | pd.DataFrame) -> Floats:
    return np.column_stack([fingerprints.index.get_level_values(axis) for axis in "xy"])


def _slope(xy: Floats, ranges_m: Floats) -> float | None:
    """Searches for the AP, in a way that assumes no scale."""
    offsets = np.linspace(-1, 1, _SEARCH_STEPS) * np.ptp(xy, axis=0).max()
    candidates = np.stack(np.meshgrid(offsets, offsets), -1).reshape(-1, 1, 2) + (xy.min(axis=0) + xy.max(axis=0)) / 2
    distances = np.linalg.norm(candidates - xy, axis=2)
    distances -= distances.mean(axis=1, keepdims=True)
    centred = ranges_m - ranges_m.mean()
    covariances, variances = distances @ centred, (distances**2).sum(axis=1)
    correlations = covariances / np.sqrt(variances * (centred @ centred)).clip(min=1e-12)
    best = correlations.argmax()
    return float(covariances[best] / variances[best]) if correlations[best] > _MIN_CORRELATION else None
