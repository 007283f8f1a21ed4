"""Which points to capture next: those that most reduce the radio map's variance over the floor."""

import numpy as np
from scipy.spatial.distance import cdist

from selfloc_core.common.arrays import Floats, Ints
from selfloc_core.positioning.methods.radio_map import map_method_of
from selfloc_core.positioning.model import Model
from selfloc_core.positioning.radio_map.mapping import RANGES
from selfloc_core.scans.batch import Role
from selfloc_core.survey.recording import Target

FIRST_TEST_POINTS = 5
_NEAR_LOG_PRIOR = 0.5  # on a floor with no area, this keeps the cells near where phones have been
_MAX_CANDIDATES = 600
_MAX_APS = 12
_BROAD_SHARE = 0.3  # of the floor's width: the scale on which signals change, where no AP has been placed yet


def suggest_points(
    candidates_m: Floats, captured_m: Floats, count: int, *, model: Model | None = None, floor: str = ""
) -> Ints:
    """Picks `count` of the (n, 2) candidates, and returns their indices with the most informative first.

    With no model yet, the points are spread over the candidates and away from those already captured.
    """
    if not len(candidates_m) or count < 1:
        return np.zeros(0, np.intp)
    pool = np.random.default_rng(0).permutation(len(candidates_m))[:_MAX_CANDIDATES]
    covariances = _covariances(np.vstack([candidates_m[pool], captured_m]), model, floor)
    return pool[_greedy_variance_reduction(_conditional_covariances(covariances, len(pool)), min(count, len(pool)))]


def first_test_points(model: Model) -> list[Target]:
    """For a model that had no labels: a few on each floor, spread over its area whether or not phones went there."""
    grid, targets = map_method_of(model.method).filter.map.grid, list[Target]()
    likely = grid.log_prior >= grid.log_prior.max() - _NEAR_LOG_PRIOR
    for number, floor in enumerate(model.site.floors):
        cells_m = grid.xy_m[likely & (grid.floor == number)].astype(np.float64) + model.site.origin_of(number)
        for x, y in cells_m[suggest_points(cells_m, np.empty((0, 2)), FIRST_TEST_POINTS)].round(2).tolist():
            targets.append(Target(f"Test {len(targets) + 1}", floor, (x, y), Role.TEST))
    return targets


def _covariances(xy_m: Floats, model: Model | None, floor: str) -> Floats:
    """(APs, n, n): the prior covariance of each AP's range error between positions."""
    local = RANGES.kernel.covariance(between_m := cdist(xy_m, xy_m))
    on_floor = []
    if model is not None and floor in model.site.floors:
        range_models = map_method_of(model.method).filter.map.range_models
        on_floor = [each for (number, _), each in range_models.items() if model.site.floors[number] == floor]
    if model is None or not on_floor:
        return (local + np.exp(-((between_m / (_BROAD_SHARE * between_m.max() + 1)) ** 2)))[None]
    where_m = model.site.targets_at(floor, xy_m)[:, :2]
    jacobians = [each.scaled_jacobian(where_m) for each in on_floor[:: 1 + len(on_floor) // (_MAX_APS + 1)]]
    return np.array([local + jacobian @ jacobian.T for jacobian in jacobians])


def _conditional_covariances(covariances: Floats, count: int) -> Floats:
    """The covariance between the first `count` points, once the others have been surveyed."""
    noise = RANGES.kernel.nugget_sd**2 * np.eye(covariances.shape[1] - count)
    cross = covariances[:, count:, :count]
    explained = cross.swapaxes(1, 2) @ np.linalg.solve(covariances[:, count:, count:] + noise, cross)
    return covariances[:, :count, :count] - explained


def _greedy_variance_reduction(covariances: Floats, count: int) -> list[int]:
    """One by one, the point whose survey removes the most variance from all of them."""
    chosen: list[int] = []
    for _ in range(count):
        variances = covariances.diagonal(axis1=1, axis2=2) + RANGES.kernel.nugget_sd**2
        gains = np.sum(np.sum(covariances**2, axis=1) / variances, axis=0)
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        column = covariances[:, :, best, None]
        covariances = covariances - column * column.swapaxes(1, 2) / variances[:, best, None, None]
    return chosen
