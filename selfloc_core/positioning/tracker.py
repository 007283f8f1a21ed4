"""Live fixes for one phone. They equal those that `Model.locate` gives for the same scans."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import accumulate
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from selfloc_core.common.arrays import Bools, Floats, Ints, Records
from selfloc_core.errors import InputError
from selfloc_core.positioning.features.estimates import Estimates, TrackState
from selfloc_core.positioning.features.radios import strongest
from selfloc_core.positioning.features.site import Site
from selfloc_core.positioning.features.steps import Odometer
from selfloc_core.positioning.features.stream import Stream
from selfloc_core.positioning.model import Model, Status
from selfloc_core.scans.channels import channel_reading
from selfloc_core.scans.motion import MOTION_SAMPLE
from selfloc_core.scans.readings import Kind, Reading, Scan, pack
from selfloc_core.scans.spelling import spelled_as

_TINY_STEP = np.array([0, 0, 1e-6])  # with none at all, the filter would take the phone for stationary


@dataclass(frozen=True)
class Fix:
    """Unless its status is `ok`, a fix is false and its numbers are NaN."""

    x: float = math.nan
    y: float = math.nan
    radius: float = math.nan  # the true position is inside it 9 times in 10
    floor: str | None = None
    status: str = Status.NO_SIGNAL.value
    zone: str | None = None  # the one that most likely holds the phone
    latitude: float = field(default=math.nan, compare=False)  # WGS 84, if the floor is georeferenced
    longitude: float = field(default=math.nan, compare=False)

    def __bool__(self) -> bool:
        return self.status == Status.OK


class _Row(NamedTuple):
    """One scan's part of a `Stream`."""

    values: Floats
    asked: Bools
    odometry: Floats
    time_s: float
    radios: Ints
    strengths: Floats

    @property
    def complete(self) -> bool:
        return bool(self.asked.all() and (len(self.radios) or np.isfinite(self.values).any()))


class Tracker:
    def __init__(self, model: Model, device: str | None) -> None:
        self._model, self._phone = model, model.site.phone_number(device)
        self._track, self._odometer, self._fix = TrackState(), Odometer(), Fix()
        self._from_belief_m: Floats | None = None  # to the last scan's fix
        self._recent: deque[_Row] = deque(maxlen=model.method.history_scans + 1 + model.site.timing.hold_scans)

    def update(
        self,
        rtt: Mapping[str, float | None] | None = None,
        rssi: Mapping[str, float | None] | None = None,
        time: float | None = None,
    ) -> Fix:
        """Takes one scan: ranges in metres and RSSI in dBm by AP, and seconds. An AP left out was not heard.

        A site where most APs do not range is the exception, for a scan of ranging alone: a Wi-Fi scan would have heard
        some of them, and to miss them all would put the phone where the fewest are.
        """
        site, channels = self._model.site, self._model.site.channels
        ranges_m, rssi_dbm = _numbers("rtt", rtt, channels.rtt), _numbers("rssi", rssi, site.aps)
        values = np.array([*map(ranges_m.get, channels.rtt), *map(rssi_dbm.get, channels.rssi)], float)
        if math.isinf(time_s := _number("time", time)):
            raise InputError("time is infinite: give seconds, or None.")
        if len(site.aps) > 2 * len(channels.rtt) and _is_ranging_alone(ranges_m, rssi_dbm):
            return self.observe(as_scan(site, ranges_m, rssi_dbm, time_s))
        wifi_scan = strongest(0, site.radios.columns_of(rssi_dbm), np.array(list(rssi_dbm.values())))
        return self._advance(values, np.ones(len(channels), bool), time_s, wifi_scan)

    def observe(self, scan: Scan) -> Fix:
        """Takes one scan as a phone reports it."""
        site, (aps, readings) = self._model.site, pack(scan.readings)
        aps, whole = spelled_as(aps, site.aps), readings if scan.wifi_scan else readings[:0]
        values, asked = site.channels.measure_packed(
            aps, readings, np.array([len(readings)]), np.array([scan.wifi_scan])
        )
        wifi_scan = strongest(0, site.radios.columns_of(aps)[whole["ap"]], whole["rssi_dbm"])
        return self._advance(values[0], asked[0], math.nan if scan.time_s is None else scan.time_s, wifi_scan)

    def add_motion(self, samples: Records) -> None:
        """Takes `MOTION_SAMPLE` records, in order of time, for the scans that follow."""
        if not isinstance(samples, np.ndarray) or samples.dtype != MOTION_SAMPLE:
            raise InputError("The samples are of another type: give an array of MOTION_SAMPLE records.")
        self._odometer.add(samples)

    def move(self, samples: Records) -> Fix:
        """As `add_motion`, and returns the last fix carried along by the steps since its scan."""
        self.add_motion(samples)
        if not (self._fix and len(samples)):
            return self._fix
        last, time_s = self._recent[-1], float(samples["time"][-1])
        odometry = self._odometer.at(time_s, last.time_s)
        if not (odometry[2] > last.odometry[2] and 0 < time_s - last.time_s <= self._model.method.max_reckoning_s):
            return self._fix
        # A fix leans on its own scan more than the belief does, so it takes the belief's move and not its position.
        if self._from_belief_m is None:
            _, start = self._predicted(last.odometry + _TINY_STEP, last.time_s)
            self._from_belief_m = self._estimates.targets[:, :2] - start.targets[:, :2]
        stream, end = self._predicted(odometry, time_s)
        end.targets[:, :2] += self._from_belief_m
        self._fix = self._fix_from(stream, end) or self._fix
        return self._fix

    def calibrate(self, x: float, y: float, floor: str | None = None) -> None:
        """Says where the latest scans were taken, from which the phone's range offset is learned at once."""
        site = self._model.site
        target = site.targets_at(
            site.floors[0] if floor is None else floor, np.array([[_number("x", x), _number("y", y)]])
        )
        if not np.isfinite(target).all():
            raise InputError("x and y must be finite numbers of metres.")
        if self._recent:
            self._model.method.calibrate(self._stream(self._recent), self._track, target)
            self._from_belief_m = None

    def use_atlas_of(self, model: Model) -> None:
        """`model` must differ from the tracker's only in its atlas. The track and the phone's offsets are kept."""
        self._model = model

    def _advance(self, values: Floats, asked: Bools, time_s: float, wifi_scan: tuple[Ints, Floats]) -> Fix:
        reckoned = self._odometer.at(time_s, self._recent[-1].time_s if self._recent else math.nan)
        self._recent.append(_Row(self._model.site.cleaner.clean(values), asked, reckoned, time_s, *wifi_scan))
        # The filter compares a scan with a whole window before it, to tell whether the phone has moved.
        needed = max(self._model.method.history_scans + 1, self._model.site.timing.silent_scans)
        if len(self._recent) > needed and self._recent[-needed].complete:  # no value is held over from before it
            while len(self._recent) > needed:
                self._recent.popleft()
        stream = self._stream(self._recent)
        self._estimates, self._from_belief_m = self._locate(stream, self._track), None
        self._fix = self._fix_from(stream, self._estimates)
        return self._fix

    def _stream(self, rows: Sequence[_Row]) -> Stream:
        site, (*dense, radios, strengths) = self._model.site, zip(*rows, strict=True)
        values, asked, odometry, times_s = map(np.array, dense)
        wifi_scans = copy(_empty_matrix(len(rows), len(site.radios)))
        wifi_scans.data, wifi_scans.indices = np.concatenate(strengths), np.concatenate(radios)
        wifi_scans.indptr = np.fromiter(accumulate(map(len, radios), initial=0), np.int32)
        phone, first = np.full(len(rows), self._phone), np.arange(len(rows)) == 0
        return Stream.assemble(site, first, values, asked, wifi_scans, odometry, times_s, phone)

    def _predicted(self, odometry: Floats, time_s: float) -> tuple[Stream, Estimates]:
        """From a scan that asks nothing. The track stays as it is."""
        last = self._recent[-1]
        silence = _Row(last.values * np.nan, last.asked & False, odometry, time_s, last.radios[:0], last.strengths[:0])
        stream = self._stream([*self._recent, silence])
        stream.has_signal[-1], stream.has_ranges[-1] = True, stream.has_ranges[-2]
        return stream, self._locate(stream, replace(self._track))

    def _locate(self, stream: Stream, track: TrackState) -> Estimates:
        return self._model.method.locate_batch(stream, np.array([len(stream) - 1]), track)

    def _fix_from(self, stream: Stream, estimates: Estimates) -> Fix:
        return Fix(*next(self._model.fixes(stream, slice(-1, None), estimates)))


def as_scan(
    site: Site, ranges_m: Mapping[str, float | None], rssi_dbm: Mapping[str, float | None], time_s: float | None
) -> Scan:
    """The arguments of `Tracker.update`, as a phone would report them. It asked every AP that the model ranges to."""
    given = zip(spelled_as(list(ranges_m), site.channels.rtt), ranges_m.values(), strict=True)
    asked = dict.fromkeys(site.channels.rtt) | dict(given)
    heard = (Reading(ap, Kind.WIFI_SCAN, rssi_dbm=dbm) for ap, dbm in rssi_dbm.items() if dbm is not None)
    readings = (*map(channel_reading, asked, asked.values()), *heard)
    return Scan(time_s, readings, wifi_scan=not _is_ranging_alone(ranges_m, rssi_dbm))


def _is_ranging_alone(ranges_m: Mapping[str, object], rssi_dbm: Mapping[str, object]) -> bool:
    """Each range comes with an RSSI. Only one from another AP shows that there was a Wi-Fi scan."""
    return rssi_dbm.keys() <= {channel_reading(channel, None).ap for channel in ranges_m}


@cache
def _empty_matrix(rows: int, columns: int) -> csr_array:
    """To be copied and filled, since the constructor's checks take a twentieth of a fix."""
    return csr_array((rows, columns))


def _numbers(name: str, given: object, known: Sequence[str]) -> dict[str, float]:
    """By each AP's name as the model spells it."""
    if given is None:
        return {}
    if not isinstance(given, Mapping | pd.Series):
        raise InputError(f"{name} is of type {type(given).__name__}: give a dict from each AP's name to its value.")
    numbers = {
        str(ap): float(value) if type(value) in (int, float) else _number(f"{name}[{ap!r}]", value)
        for ap, value in given.items()
    }
    return dict(zip(spelled_as(list(numbers), known), numbers.values(), strict=True))


def _number(name: str, value: object) -> float:
    if value is None or value is pd.NA:
        return math.nan
    if not isinstance(value, Real):
        raise InputError(f"{name} is of type {type(value).__name__}: give a number, or None.")
    return float(value)
