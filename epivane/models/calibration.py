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
    errors = truth - quantiles[..., middle]
    distances = np.abs(quantiles - quantiles[..., middle, None]).clip(min=1e-6)
    factors = np.full(quantiles.shape[1:], _PRIOR_STRETCH)
    factors[:, middle] = 1
    for step, lower in np.ndindex(len(factors), middle):
        error, distance = errors[:, step], distances[:, step]
        ratios = np.where(error < 0, -error / distance[:, lower], error / distance[:, -1 - lower])
        if known := np.isfinite(ratios).sum():
            needed = np.clip(np.nanquantile(ratios, 1 - 2 * levels[lower]), 0.5, 3)
            trust = known / (known + _PRIOR_ERRORS)
            factors[step, [lower, -1 - lower]] = needed**trust * _PRIOR_STRETCH ** (1 - trust)
    return factors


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
