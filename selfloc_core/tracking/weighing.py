"""Chooses how much each kind of evidence counts, on places that the evidence has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from selfloc_core.arrays import Bools, Floats
from selfloc_core.radio.likelihood import Weights
from selfloc_core.radio.spots import Observation
from selfloc_core.tracking.belief import normalized
from selfloc_core.tracking.locator import Hints, Locator
from selfloc_core.training.dataset import Dataset

_PRIOR_LOG_SD = 0.25
_DISTINCT_RADIOS = 10


@dataclass(frozen=True, eq=False)
class Trial:
    """One held-out place."""

    evidence: Floats  # (kinds, cells) log-likelihoods, in the order of `Weights`
    log_prior: Floats
    true_cell: int


def hold_trials(locator: Locator, held_out: Dataset, hints: Hints | None) -> list[Trial]:
    scorer, ground, stream = locator.scorer, locator.map.ground, held_out.stream
    rows = held_out.one_row_per_place(age=locator.window - 1)
    networks = hints(stream, rows) if hints else [None] * len(rows)
    trials = []
    for row, network, cell in zip(rows, networks, ground.nearest_to(held_out.targets[rows]), strict=True):
        earlier = np.arange(row - min(stream.age[row], locator.window - 1), row + 1)
        scans = Observation.of_rows(stream, earlier[np.all(held_out.targets[earlier] == held_out.targets[row], axis=1)])
        seen = Observation.of_scans([scans[index] for index in range(len(scans))], scorer.is_rtt)
        evidence = [
            scorer.ranges(seen, ground.cells).fit().log_likelihood,
            scorer.levels(seen, ground.cells).log_likelihood,
            scorer.hearing(seen, ground.cells),
            network(ground, ground.cells) if network else np.zeros(len(ground)),
        ]
        trials.append(Trial(np.array(evidence, np.float32), ground.log_prior, cell))
    return trials


def usual_weights(heard: Floats, is_rtt: Bools) -> Weights:
    """For (spots, channels) counts of scans. Where many channels are heard, many are the same radio over again."""
    per_spot = (np.count_nonzero(heard[:, modality]) / len(heard) for modality in (is_rtt, ~is_rtt))
    ranges, levels = (min(1, (_DISTINCT_RADIOS / max(count, 1)) ** 0.5) for count in per_spot)
    few = Weights()
    return Weights(few.ranges * ranges, few.levels * levels, few.hearing * levels, few.network)


def choose_weights(trials: Sequence[Trial], usual: Weights) -> Weights:
    """The weights under which the true cells are likeliest, drawn toward the usual ones when trials are few."""

    def cost(steps: Floats) -> tuple[float, Floats]:
        weights = (np.exp(steps) * usual).astype(np.float32)
        total, slope = float(steps @ steps) / (2 * _PRIOR_LOG_SD**2), np.zeros(len(steps))
        for trial in trials:
            log_weights = weights @ trial.evidence + trial.log_prior
            belief, log_total = normalized(log_weights)
            total += log_total - float(log_weights[trial.true_cell])
            slope += trial.evidence @ belief - trial.evidence[:, trial.true_cell]
        return total, slope * weights + steps / _PRIOR_LOG_SD**2

    found = minimize(cost, np.zeros(len(usual)), jac=True, method="L-BFGS-B", options={"maxfun": 15, "ftol": 1e-4})
    return Weights(*(np.exp(found.x) * usual).tolist())
