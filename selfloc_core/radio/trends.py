"""What physics alone expects of each channel. The map adds what it learns on top."""

from dataclasses import dataclass

import numpy as np

from selfloc_core.arrays import Floats
from selfloc_core.radio.anchors import RangeLaw

_LEVEL_AT_1M_DBM, _LEVEL_SD_DB = -42.0, 8.0
_LOSS_DB_PER_DECADE, _LOSS_SD_DB = 20.0, 6.0


@dataclass(frozen=True, eq=False)
class Trend:
    expected: Floats  # (n,)
    leeway: Floats  # (n, parameters): how far each parameter's own doubt moves the expectation


def range_trend(law: RangeLaw, xy_m: Floats) -> Trend:
    return Trend(law.expected_m(xy_m), law.leeway(xy_m))


def level_trend(law: RangeLaw | None, xy_m: Floats, typical_dbm: float) -> Trend:
    """Log-distance path loss from an AP that ranging has placed, and a constant for any other."""
    level = np.full(len(xy_m), _LEVEL_SD_DB)
    if law is None:
        return Trend(np.full(len(xy_m), typical_dbm), level[:, None])
    decades = np.log10(law.distance_m(xy_m))
    return Trend(
        _LEVEL_AT_1M_DBM - _LOSS_DB_PER_DECADE * decades, np.column_stack([level, _LOSS_SD_DB * (decades - 1)])
    )
