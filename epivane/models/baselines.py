"""The naive forecasts that any model has to beat."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from epivane.core.arrays import Floats, at, interpolated, lagged
from epivane.core.panel import Panel
from epivane.core.quantiles import LEVELS
from epivane.core.steps import Step
from epivane.models.base import (
    Model,
    Parameters,
    Projection,
    from_origin,
    longest_silence,
    random_walk_correlation,
    silence,
)

_DRAWS = 1000  # and their mirror images


def _symmetric_quantiles(sizes: Floats, levels: Floats) -> Floats:
    """Quantiles of each row's known values together with their negatives: (rows, levels)."""
    ordered, count = np.sort(np.abs(sizes), axis=1), np.isfinite(sizes).sum(axis=1, keepdims=True)  # NaN goes last
    position = (2 * count - 1).clip(min=0) * levels
    places = (end(position).astype(int) - count for end in (np.floor, np.ceil))  # the negatives are -1, -2...
    below, above = (np.where(place < 0, -at(ordered, -1 - place), at(ordered, place)) for place in places)
    return below + position % 1 * (above - below)


def _steps_needed(history: Panel, horizon: int) -> int:
    return horizon + min(int(silence(history.target).max()), longest_silence(history.step))


@dataclass(frozen=True)
class Baseline(Model):
    name = "baseline"
    summary = "The forecast hubs' baseline: no change, with the spread of all past changes."

    def project(self, parameters: Parameters, history: Panel, horizon: int) -> Projection:
        changes = _symmetric_quantiles(np.diff(history.target), (np.arange(_DRAWS) + 0.5) / _DRAWS)
        random = np.random.default_rng(self.seed)
        walks = np.zeros_like(changes)
        spreads = []
        for _ in range(_steps_needed(history, horizon)):
            walks += changes.take(random.permutation(_DRAWS), axis=1)
            spreads.append(_symmetric_quantiles(walks, np.array(LEVELS)))
        quantiles = interpolated(history.target)[:, -1:, None] + np.stack(spreads, axis=1)
        return Projection(from_origin(quantiles, silence(history.target), horizon), random_walk_correlation(horizon))


@dataclass(frozen=True)
class _Rule(Model):
    """A fixed rule, with intervals from its own errors over the past year on the square-root scale."""

    @abstractmethod
    def extend(self, values: Floats, steps: int) -> Floats:
        """From each date (regions, dates), the rule's forecast for `steps` later."""

    def project(self, parameters: Parameters, history: Panel, horizon: int) -> Projection:
        values, silent = history.target, silence(history.target)
        year = {Step.DAY: 365, Step.WEEK: 52, Step.MONTH: 12}[history.step]
        rows, last = np.arange(len(values)), (values.shape[1] - 1 - silent).clip(min=0)
        spread = np.full((len(values), len(LEVELS)), np.nan)
        quantiles = []
        for step in range(1, _steps_needed(history, horizon) + 1):
            roots = np.sqrt(self.extend(interpolated(values), step).clip(min=0))
            errors = (np.sqrt(values) - lagged(np.where(np.isnan(values), np.nan, roots), step))[:, -year:]
            measured = _symmetric_quantiles(errors, np.array(LEVELS))
            # With under ten errors this far ahead, the last step's spread grows as a random walk's does.
            few = np.isfinite(errors).sum(axis=1, keepdims=True) < 10
            spread = np.where(few, spread * np.sqrt(step / (step - 1)), measured) if step > 1 else measured
            quantiles.append((roots[rows, last, None] + spread).clip(min=0) ** 2)
        return Projection(from_origin(np.stack(quantiles, axis=1), silent, horizon), random_walk_correlation(horizon))


@dataclass(frozen=True)
class LastValue(_Rule):
    name = "last-value"
    summary = "The last value, held."

    def extend(self, values: Floats, steps: int) -> Floats:
        return values


@dataclass(frozen=True)
class StraightLine(_Rule):
    name = "straight-line"
    summary = "The last period's change, continued."

    def extend(self, values: Floats, steps: int) -> Floats:
        return values + steps * (values - lagged(values, 1))
