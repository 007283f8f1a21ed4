"""How far apart the floors' plans are drawn, from the radios that are heard on more than one floor.

A scan is often most like a place on the floor above or below. That place is a good guess only if the plans line up.
"""

import numpy as np
from scipy.sparse import csr_array

from selfloc_core.common.arrays import Floats, Ints
from selfloc_core.positioning.radio_map.radio_positions import fit_positions

_MIN_STRENGTH_DB = 20.0
_MIN_RADIOS, _MAX_RADIOS = 10, 100
_MIN_IMPROVEMENT = 2.5  # floors that do line up still differ, since each survey pulls the radios toward its own walks


def fit_floor_offsets(strengths: csr_array, xy_m: Floats, floor: Ints, floors: int) -> Floats:
    """(floors, 2): the shift of each floor's plan. Floors join one by one, first those that share the most radios."""
    offsets_m = np.zeros((floors, 2))
    if not strengths.nnz:
        return offsets_m
    surveyed = {number: floor == number for number in np.unique(floor).tolist()}
    loudest = {number: strengths[on].max(axis=0).toarray() for number, on in surveyed.items()}
    joined_db, joined_m = np.zeros(strengths.shape[1]), np.zeros((strengths.shape[1], 2))
    while loudest:
        number = max(loudest, key=lambda other: (np.minimum(loudest[other], joined_db).sum(), loudest[other].sum()))
        own_db, own_m = loudest.pop(number), fit_positions(strengths[surveyed[number]], xy_m[surveyed[number]])
        shared_db = np.minimum(own_db, joined_db)
        radios = np.argsort(-shared_db, kind="stable")[: min(_MAX_RADIOS, np.sum(shared_db > _MIN_STRENGTH_DB))]
        offsets_m[number] = _common_shift(own_m[radios] - joined_m[radios])
        louder = own_db > joined_db
        joined_db[louder], joined_m[louder] = own_db[louder], own_m[louder] - offsets_m[number]
    return offsets_m


def _common_shift(differences_m: Floats) -> Floats:
    if len(differences_m) < _MIN_RADIOS:
        return np.zeros(2)
    shift_m = np.median(differences_m, axis=0)
    before_m, after_m = (np.median(np.linalg.norm(differences_m - by_m, axis=1)) for by_m in (0, shift_m))
    return shift_m * (before_m > _MIN_IMPROVEMENT * after_m)
