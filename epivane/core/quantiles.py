"""The hubs' 23 quantile levels, and reading a distribution between its quantiles."""

from collections.abc import Iterable
from statistics import NormalDist

import numpy as np

from epivane.core.arrays import Floats

LEVELS = (
    0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5,
    0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.975, 0.99,
)  # fmt: skip
MEDIAN = LEVELS.index(0.5)


def normal_scores(levels: Iterable[float]) -> Floats:
    return np.array([NormalDist().inv_cdf(level) for level in levels])


SCORES = normal_scores(LEVELS)


def interval(quantiles: Floats, percent: int) -> tuple[Floats, Floats]:
    """The bounds of the central interval, from quantiles on the last axis."""
    lower = LEVELS.index((100 - percent) / 200)
    return quantiles[..., lower], quantiles[..., -1 - lower]


def value_at_score(quantiles: Floats, known_scores: Floats, scores: Floats) -> Floats:
    """Quantiles (..., known) read at other normal scores (..., wanted).

    Straight lines in normal scores, continued past both ends, give normal tails.
    """
    right = np.searchsorted(known_scores, scores).clip(1, len(known_scores) - 1)
    share = (scores - known_scores[right - 1]) / (known_scores[right] - known_scores[right - 1])
    right = right + np.arange(0, quantiles.size, len(known_scores)).reshape(*quantiles.shape[:-1], 1)
    below, above = quantiles.take(right - 1), quantiles.take(right)
    return below + share * (above - below)
