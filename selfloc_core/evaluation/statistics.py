from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Statistics:
    """Of the horizontal distance from a fix to the truth. Scans that got no fix are counted apart."""

    fixes: int
    no_fix: int
    mean_m: float
    deviation_m: float
    p25_m: float
    median_m: float
    p75_m: float
    p90_m: float
    max_m: float
    rmse_m: float

    @classmethod
    def of(cls, errors_m: ArrayLike) -> Self:
        every = np.asarray(errors_m, np.float64)
        answered = every[~np.isnan(every)]
        errors = answered if len(answered) else np.array([np.nan])
        figures = (
            errors.mean(),
            errors.std(),
            *np.percentile(errors, [25, 50, 75, 90, 100]),
            np.mean(errors**2) ** 0.5,
        )
        return cls(len(answered), len(every) - len(answered), *map(float, figures))

    def as_dict(self) -> dict[str, float]:
        return asdict(self)
