"""Where each radio is, from its strengths alone."""

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array

from selfloc_core.common.arrays import Floats

_PEAK_POWER = 6  # of a strength, which is its weight in the radio's peak
_PATH_LOSS_EXPONENT, _HEIGHT_M = 3.0, 4.0
_FITTED_DB = 30.0  # below a radio's strongest reading; weaker ones depend on walls, and on what a scan misses
_NOISE_DB, _MAX_INDEPENDENT_PLACES, _PEAK_SD_M = 6.0, 30, 12.0
_ROUNDS = 8


def peaks(strengths: csr_array, xy_m: Floats) -> tuple[Floats, Floats]:
    """From (places, radios): the middle of the places that heard each radio best, and how far they spread around it."""
    weights, xy_m = strengths.astype(np.float64).power(_PEAK_POWER), xy_m.astype(np.float64)
    shares = diags_array(1 / (weights.sum(axis=0) + 1e-9)) @ weights.T
    middle_m = shares @ xy_m
    return middle_m, np.sqrt(np.maximum(shares @ xy_m**2 - middle_m**2, 0).sum(axis=1))


def fit_positions(strengths: csr_array, xy_m: Floats) -> Floats:
    """By log-distance path loss, starting from the peaks, which cannot lie beyond the survey. NaN if never heard.

    Each round is a damped Gauss-Newton step for all radios at once, in complex numbers. Centring takes out their power.
    """
    if not strengths.nnz:
        return np.full((strengths.shape[1], 2), np.nan)
    heard, slope_db = coo_array(strengths), 10 * _PATH_LOSS_EXPONENT / np.log(10)
    fitted = heard.data > strengths.max(axis=0).toarray()[heard.col] - _FITTED_DB
    radio, strength_db, where = heard.col[fitted], heard.data[fitted], (xy_m @ (1, 1j))[heard.row[fitted]]
    places = np.bincount(radio, minlength=strengths.shape[1])
    mean = csr_array((1 / places[radio], (radio, np.arange(len(radio)))), (len(places), len(radio)))
    trust = np.minimum(places, _MAX_INDEPENDENT_PLACES) * (_PEAK_SD_M / _NOISE_DB) ** 2
    position = peak = peaks(strengths, xy_m)[0] @ (1, 1j)
    for _ in range(_ROUNDS):
        offset = where - position[radio]
        squared_m2 = offset.real**2 + offset.imag**2 + _HEIGHT_M**2
        power_db, gradient = strength_db + slope_db / 2 * np.log(squared_m2), slope_db * offset / squared_m2
        gradient -= (mean @ gradient)[radio]
        pull, curvature = mean @ (power_db * gradient), mean @ np.abs(gradient) ** 2
        position = position + (trust * pull + peak - position) / (trust * curvature + 1)
    return np.where(places[:, None], np.column_stack([position.real, position.imag]), np.nan)
