"""Interval widths, and the dependence between steps, from errors that training did not see."""

import numpy as np

from epivane.core.arrays import Floats
from epivane.models.base import random_walk_correlation

_PRIOR_ERRORS = 100  # held-out errors that count for as much as the prior
_PRIOR_STRETCH = 1.2  # with no past of its own to go by, the network is surer than real outbreaks allow


def stretches(quantiles: Floats, truth: Floats, levels: tuple[float, ...]) -> Floats:
    """The factor (steps, levels) on each central interval, about the median, that makes it hold.

    `quantiles` is (windows, steps, levels), and `truth` (windows, steps) with NaN where unknown. Both ends
    of an interval share a factor, because which side the past's misses fell on says little about the next.
    """
    middle = levels.index(0.5)
    errors, distances = truth[..., None] - quantiles[..., [middle]], np.abs(quantiles - quantiles[..., [middle]])
    distances = np.where(errors < 0, distances[..., :middle], distances[..., :middle:-1]).clip(min=1e-6)
    ratios = np.abs(errors) / distances  # (windows, steps, intervals)
    factors, held = np.full((quantiles.shape[1], middle), _PRIOR_STRETCH), 1 - 2 * np.array(levels[:middle])
    for step, own in enumerate(ratios.swapaxes(0, 1)):
        own = own[np.isfinite(own).all(axis=1)]
        if known := len(own):
            needed = np.quantile(own, held, axis=0).diagonal()  # each interval at its own level
            trust = known / (known + _PRIOR_ERRORS)
            factors[step] = np.clip(needed, 0.5, 3) ** trust * _PRIOR_STRETCH ** (1 - trust)
    return np.hstack([factors, np.ones((len(factors), 1)), factors[:, ::-1]])


def step_correlation(errors: Floats) -> Floats:
    """The Gaussian copula of standardised errors (windows, steps), shrunk towards a random walk's."""
    prior = random_walk_correlation(errors.shape[1])
    complete = errors[np.isfinite(errors).all(axis=1)]
    if len(complete) < 10:
        return prior
    ranks = complete.argsort(axis=0).argsort(axis=0)
    measured = 2 * np.sin(np.pi / 6 * np.corrcoef(ranks.T))  # from Spearman's correlation to the copula's
    values, vectors = np.linalg.eigh(measured)
    measured = (vectors * values.clip(min=0)) @ vectors.T
    measured /= np.sqrt(np.outer(measured.diagonal(), measured.diagonal()))
    trust = len(complete) / (len(complete) + _PRIOR_ERRORS)
    return trust * measured + (1 - trust) * prior
