"""The ways in which a phone may be moving, and the rates at which it changes between them.

A free gait has a velocity of its own. A step gait follows the phone's dead reckoning, turned and scaled by one guess
at its heading bias and stride. They all compete, so the scans can overrule steps that mislead.
"""

from typing import NamedTuple

import numpy as np

from selfloc_core.common.arrays import Floats
from selfloc_core.positioning.filter.parameters import Parameters

HEADINGS = 8
_BIASES_SD = np.array([-2, -1, 0, 1, 2])
_STRIDES_SD = np.array([-1.3, 0, 1.3])


class Gaits(NamedTuple):
    """The first gait is at rest, or as slow as a trolley. The free gaits follow it, and then the step gaits.

    The last `HEADINGS` of those are for a useless heading, which may be off by any angle, and may wander.
    """

    velocity_m_per_s: np.ndarray  # complex, of each free gait
    step_factor: np.ndarray  # complex, of each step gait
    rates_per_s: Floats  # (to, from), off the diagonal
    free_prior: Floats  # of the free gaits, for a phone with no steps
    prior: Floats  # of all gaits, for one with steps


def gaits_of(parameters: Parameters) -> Gaits:
    speeds = (parameters.slow_m_per_s, parameters.fast_m_per_s, parameters.running_m_per_s)
    compass = np.exp(2j * np.pi * np.arange(HEADINGS) / HEADINGS)
    velocity = np.r_[0, np.outer(speeds, compass).ravel()]
    walking, running = slice(1, 1 + 2 * HEADINGS), slice(1 + 2 * HEADINGS, len(velocity))
    free_prior = np.zeros(len(velocity))
    free_prior[0], free_prior[running] = parameters.resting_share, parameters.running_share / HEADINGS
    free_prior[walking] = max(1 - free_prior.sum(), 1e-6) / (2 * HEADINGS)

    biases = np.exp(1j * np.radians(parameters.heading_bias_sd_deg) * _BIASES_SD)
    strides = np.exp(parameters.stride_sd * _STRIDES_SD)
    factor = np.r_[np.outer(strides, biases).ravel(), compass]
    usual = np.exp(-(_STRIDES_SD[:, None] ** 2 + _BIASES_SD**2) / 2).ravel()
    wrong = np.full(HEADINGS, parameters.wrong_heading_odds / HEADINGS)
    prior = np.r_[parameters.useless_steps_odds * free_prior, usual / usual.sum(), wrong]

    rates = np.zeros((len(prior), len(prior)))
    turn = np.roll(np.eye(HEADINGS), 1, axis=0)
    veering = parameters.veer_per_s * (turn + turn.T)
    rates[walking, walking] = np.kron(np.eye(2), veering) + parameters.turn_per_s / (2 * HEADINGS)
    rates[running, running] = veering + parameters.turn_per_s / HEADINGS
    rates[0, 1 : running.stop], rates[walking, 0] = parameters.stop_per_s, parameters.start_per_s / (2 * HEADINGS)
    drifting = slice(len(velocity), len(velocity) + len(usual))
    adjacent = np.kron(np.eye(len(strides)), _chain(len(biases))) + np.kron(_chain(len(strides)), np.eye(len(biases)))
    rates[drifting, drifting] = parameters.bias_drift_per_s * adjacent * np.sqrt(usual[:, None] / usual)
    rates[drifting.stop :, drifting.stop :] = parameters.wrong_heading_change_per_s / len(wrong)
    np.fill_diagonal(rates, 0)
    return Gaits(velocity, factor, rates, free_prior / free_prior.sum(), prior / prior.sum())


def _chain(length: int) -> Floats:
    return np.eye(length, k=1) + np.eye(length, k=-1)
