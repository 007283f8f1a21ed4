"""The filter as the rest of the package calls it: from scans and a radio map to positions."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from selfloc_core.common.arrays import Bools, Floats, Ints
from selfloc_core.positioning.features.estimates import Estimates, TrackState
from selfloc_core.positioning.features.site import NEW_PHONE, UNNAMED_PHONE, Site
from selfloc_core.positioning.features.stream import Stream
from selfloc_core.positioning.filter.bayes import (
    Inputs,
    State,
    StateSpaceModel,
    initial_state,
    log_likelihoods,
    run_filter,
)
from selfloc_core.positioning.filter.belief import Positions, empty_positions, estimate_product
from selfloc_core.positioning.filter.motion_model import motion_model_on
from selfloc_core.positioning.filter.network import NO_NETWORK, Network
from selfloc_core.positioning.filter.off_site import is_off_site
from selfloc_core.positioning.filter.offset import OffsetBelief, calibrated_offset, offset_prior
from selfloc_core.positioning.filter.parameters import Parameters, Weights
from selfloc_core.positioning.filter.pyramid import MapPyramid, pyramid_of
from selfloc_core.positioning.filter.rssi_match import WifiScans, voted_floor
from selfloc_core.positioning.radio_map.fingerprints import Observation
from selfloc_core.positioning.radio_map.mapping import RadioMap

_SCANS_TO_JUDGE_HEADING = 31


@dataclass(frozen=True, eq=False)
class Sequence:
    """Observations in order, as the filter takes them. The fields are those of `Stream`."""

    observed: Observation
    time_s: Floats
    odometry: Floats
    first: Bools
    age: Ints
    phone: Ints

    @classmethod
    def of(cls, stream: Stream) -> "Sequence":
        observed = Observation.of(stream)
        with_held = Observation(stream.signals, observed.heard, observed.asked, observed.strengths)
        return cls(with_held, stream.time_s, stream.odometry, stream.first, stream.age, stream.phone)

    @classmethod
    def apart(cls, observed: Observation, time_s: Floats, odometry: Floats, track: Ints) -> "Sequence":
        """Observations by a known phone, each of which is a whole summary. Each number in `track` is a recording."""
        zeros = np.zeros(len(observed), int)
        return cls(observed, time_s, odometry, np.diff(track, prepend=-1) != 0, zeros, zeros)

    def __getitem__(self, rows: slice) -> "Sequence":
        return Sequence(*(column[rows] for column in vars(self).values()))

    def backward(self) -> "Sequence":
        """Of one recording."""
        reverse, rows = self[::-1], np.arange(len(self.age))
        age = rows - np.maximum.accumulate(np.where(np.roll(reverse.age == 0, 1), rows, 0))
        return Sequence(reverse.observed, -reverse.time_s, reverse.odometry, self.first, age, self.phone)


@dataclass(frozen=True, eq=False)
class GridFilter:
    site: Site
    map: RadioMap
    weights: Weights
    weights_without_ranges: Weights
    window: int
    step_factors: np.ndarray  # by floor, as `fit_step_factors` gives them
    parameters: Parameters = field(default_factory=Parameters)

    @cached_property
    def pyramid(self) -> MapPyramid:
        return pyramid_of(self.map, self.site)

    def locate(
        self, stream: Stream, rows: Ints, track: TrackState, network: Network | None, *, tracking: bool = True
    ) -> Estimates:
        """Each row from its own scan and earlier ones."""
        inputs = self._inputs(Sequence.of(stream), rows, network)
        if not tracking:
            inputs.restart[:] = ~np.isnan(stream.time_s[rows])
        model, state = self._model_for(inputs), track.value or self._initial(stream.phone[rows[0]])
        found = empty_positions(len(rows))
        track.value = run_filter(model, inputs, state, found)
        return self.estimates(found)

    def smooth(self, sequence: Sequence, network: Network | None = None) -> Positions:
        """Each observation from all of its recording: the forward posterior, times what the backward pass predicts."""
        rows = np.arange(len(sequence.age))
        inputs, found = self._inputs(sequence, rows, network), empty_positions(len(rows))
        model, unsmoothed = self._model_for(inputs), np.ones(len(rows), bool)
        for start, end in pairwise([*np.flatnonzero(sequence.first), len(rows)]):
            if end - start > 1 and not np.isnan(sequence.time_s[start:end]).all():
                unsmoothed[start:end] = False
                self._smooth_recording(model, sequence[start:end], inputs, start, found)
        forward_only = empty_positions(int(unsmoothed.sum()))
        run_filter(model, inputs._replace(rows=inputs.rows[unsmoothed]), self._initial(0), forward_only)
        for column, part in zip(found, forward_only, strict=True):
            column[unsmoothed] = part
        return found

    def locate_made_up(self, values: Floats, strengths: csr_array) -> Positions:
        """Each row on its own, as the summary of a window of scans. (n, channels) `values` are NaN where not heard."""
        asked, unknown = np.full(values.shape, self.window), np.full((len(values), 3), np.nan)
        observed = Observation(values, asked * np.isfinite(values), asked, strengths)
        return self.smooth(Sequence.apart(observed, unknown[:, 0], unknown, np.arange(len(values))))

    def calibrate(self, stream: Stream, track: TrackState, target: Floats) -> None:
        """Takes the phone's range offset from its latest scans, which were taken at the (1, target_size) `target`."""
        if (state := track.value) is None:
            return
        rows, ranges = np.arange(len(stream))[-max(state.stationary_scans, 1) :], slice(len(self.site.channels.rtt))
        observed, [cell] = Observation.of_groups(stream, rows, np.zeros_like(rows)), self.map.grid.nearest_to(target)
        bias_m, scan_variance = self.map.scan_noise[:, ranges] / np.maximum(observed.heard[0, ranges], 1)
        excess_m = observed.values[0, ranges] - bias_m - self.map.mean[ranges, cell]
        if np.isfinite(excess_m).any():
            offset = calibrated_offset(excess_m, self.map.variance[ranges, cell] + scan_variance, self.parameters)
            track.value = initial_state(self.pyramid, offset)

    def log_likelihoods(self, stream: Stream, rows: Ints, counts: Ints, network: Network | None) -> Floats:
        """(rows, measurement models, cells), unweighted. Each row stands for its last `counts` scans."""
        inputs = self._inputs(Sequence.of(stream), rows, network)
        cells = np.argsort(self.map.grid.by_block).astype(np.uint32)
        each_alone = [Weights(*one) for one in np.eye(len(self.weights)).tolist()]
        models = [self._stationary._replace(weights=alone, weights_without_ranges=alone) for alone in each_alone]
        scans = zip(rows.tolist(), counts.tolist(), strict=True)
        return np.array([[log_likelihoods(m, inputs, row, count, cells) for m in models] for row, count in scans])

    def estimates(self, found: Positions) -> Estimates:
        targets = np.concatenate([found.xy_m, found.floor[:, None] == np.arange(len(self.site.floors))], axis=1)
        radius_m = np.where(found.off_site, np.inf, self.parameters.radius_per_error * found.expected_error_m)
        return Estimates(targets, radius_m, found.spread_m)

    def _smooth_recording(
        self, model: StateSpaceModel, recording: Sequence, inputs: Inputs, start: int, found: Positions
    ) -> None:
        """Fills in its rows of `found`, which begin at `start`, like those of `inputs`."""
        rows, parameters, predictions, wrong_heading = np.arange(len(recording.age)), self.parameters, [], []
        for state in self._states(model, self._inputs(recording.backward(), rows, None, direction=-1.0), rows):
            predicted = state.prior.prediction
            predictions.append((predicted.cells, predicted.probabilities.sum(axis=0), predicted.anywhere))
            wrong_heading.append(state.prior.wrong_heading)
        nearby = pd.Series(wrong_heading[::-1]).rolling(_SCANS_TO_JUDGE_HEADING, 1, center=True).mean()
        ranged = recording.observed.heard[:, : self.pyramid.cells.range_count].any()
        held_together = (nearby.to_numpy() < parameters.sound_heading) | ranged
        for row, state in enumerate(self._states(model, inputs, start + rows), start):
            posterior, power = (
                (state.posterior, 1.0) if held_together[row - start] else (state.reported, parameters.backward_power)
            )
            estimate_product(self.pyramid, posterior, *predictions.pop(), power, found, row)
            found.floor[row] = voted_floor(state.floor_votes, found.floor[row], parameters)
            found.off_site[row] = is_off_site(state.off_site, parameters)

    def _inputs(self, sequence: Sequence, rows: Ints, network: Network | None, direction: float = 1.0) -> Inputs:
        strengths = sequence.observed.strengths
        return Inputs(
            sequence.observed.stacked(),
            WifiScans(
                strengths.indptr.astype(np.int64),
                strengths.indices.astype(np.uint32),
                strengths.data.astype(np.float32),
            ),
            np.array(sequence.time_s, np.float64),
            np.array(sequence.odometry, np.float64, order="C"),
            sequence.age.astype(np.int64),
            np.where(sequence.first, self.offset_probability(sequence.phone), math.nan),
            direction,
            np.array(rows, np.int64),
            np.zeros(len(rows), bool),
            network or NO_NETWORK,
        )

    def offset_probability(self, phone: Ints) -> Floats:
        """A phone with no name may be one of the survey's, if those had none either."""
        parameters = self.parameters
        unnamed = parameters.offset_if_new if self.site.phones else parameters.offset_if_unnamed
        other = np.where(phone == UNNAMED_PHONE, unnamed, parameters.offset_if_known)
        return np.where(phone == NEW_PHONE, parameters.offset_if_new, other)

    def _initial(self, phone: Ints | int) -> State:
        offset: OffsetBelief = offset_prior(float(self.offset_probability(np.asarray(phone))), self.parameters)
        return initial_state(self.pyramid, offset)

    def _states(self, model: StateSpaceModel, inputs: Inputs, indices: Ints) -> Iterator[State]:
        state, unused = self._initial(0), empty_positions(1)
        for one in (slice(index, index + 1) for index in indices.tolist()):
            state = run_filter(
                model, inputs._replace(rows=inputs.rows[one], restart=inputs.restart[one]), state, unused
            )
            yield state

    def _model_for(self, inputs: Inputs) -> StateSpaceModel:
        """Finding the walls takes a while, and scans that have no times need none."""
        return self._stationary if np.isnan(inputs.time_s).all() else self.moving

    @cached_property
    def _stationary(self) -> StateSpaceModel:
        motion = motion_model_on(self.map.grid, None, self.step_factors, self.parameters)
        ranged, unranged = (Weights(*map(float, each)) for each in (self.weights, self.weights_without_ranges))
        return StateSpaceModel(
            self.pyramid, motion, ranged, unranged, self.parameters, self.window, self.site.timing.gap_s
        )

    @cached_property
    def moving(self) -> StateSpaceModel:
        motion = motion_model_on(self.map.grid, self.site.areas, self.step_factors, self.parameters)
        return self._stationary._replace(motion=motion)
