"""Donors' curves, redrawn as the panel that borrows them would have reported them."""

from dataclasses import replace

import numpy as np

from epivane.core.arrays import Floats, known_mean, lagged
from epivane.models.curves import Curves
from epivane.models.features import Trend

_SWING_WEEKS = 4  # or months
_PRIOR_WEEKS = 10  # with this much history, the panel's own swing has half the say
_STRETCHES = (0.5, 2.5)
_SIZE_WEEKS = 104


def restaged(donors: Curves, own: Curves, random: np.random.Generator) -> Curves:
    """Each donor gets about the panel's swing on the log scale, the size of one of its regions, and that size's noise.

    Flu-like illness, say, has other causes all year, so its waves are shallower than those of flu admissions.
    """
    # Regions with no case yet are passed over, since being listed at all may be news from the future.
    active = (donors.logs > 0).any(axis=-1)
    sizes = known_mean(own.logs[:, -_SIZE_WEEKS * own.stride :], axis=-1)
    if not (active.any() and (sizes > 0).any()):
        return donors
    stretch = stretch_between(donors, own) * random.uniform(0.8, 1.25, (active.sum(), 1))

    def stretched(logs: Floats, size: Floats | None = None) -> Floats:
        mean = known_mean(logs[active], axis=-1)[:, None]
        moved = stretch * (logs[active] - mean) + (mean if size is None else size)
        return np.where(logs[active] == 0, 0, moved.clip(0, 25))

    logs = stretched(donors.logs, random.choice(sizes[sizes > 0], stretch.shape))
    if own.scale == 1 and own.stride == 1:  # counts of a week or month, and not rates or a daily level
        logs = np.where(np.isnan(logs), np.nan, np.log1p(random.poisson(np.expm1(np.nan_to_num(logs)))))
    return replace(donors, logs=logs, others=tuple(map(stretched, donors.others)))


def stretch_between(donors: Curves, own: Curves) -> float:
    """How many times further the panel's regions move together in four weeks than the donors' do."""
    ours, theirs = _swing(own), _swing(donors)
    if not (ours > 0 and theirs > 0):
        return 1.0
    weeks = np.isfinite(own.logs).any(axis=0).sum() / own.stride
    return float(np.clip(ours / theirs, *_STRETCHES) ** (weeks / (weeks + _PRIOR_WEEKS)))


def _swing(curves: Curves) -> float:
    level = Trend(curves.logs).common[0].cumsum()
    return float(np.sqrt(known_mean((level - lagged(level, _SWING_WEEKS * curves.stride)) ** 2, axis=0)))
