"""What models that wrap other models share."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from epivane.core.arrays import Floats, lagged
from epivane.core.errors import InputError, NotEnoughDataError
from epivane.core.panel import Panel
from epivane.core.progress import Progress
from epivane.core.quantiles import LEVELS, MEDIAN
from epivane.core.steps import Step
from epivane.models.base import Batched, Layer, Model, Parameters, Projection

_SPREADS = (0.02, 0.7)  # the least and the most, on the log scale


@dataclass(frozen=True, kw_only=True)
class Wrapper(Batched):
    """Behaves as `base` does, except where a subclass says otherwise."""

    base: Model

    def __post_init__(self) -> None:
        super().__post_init__()
        check_models([self.base])

    @property
    def inner(self) -> Model:
        return reseeded(self.base, self.seed)

    def taught(self, history: Panel) -> Panel:
        """What of the history `base` learns from."""
        return history

    @property
    def effort(self) -> float:
        return self.base.effort

    @property
    def fits_at_once(self) -> int:
        return self.base.fits_at_once

    def learn_each(self, histories: Sequence[Panel], seeds: Sequence[int], progress: Progress) -> list[Parameters]:
        taught, seeds = [self.taught(history) for history in histories], [self.base.seed + seed for seed in seeds]
        return [nest("base", learned) for learned in self.base.learn_each(taught, seeds, progress)]

    def periods_needed(self, step: Step) -> int:
        return self.base.periods_needed(step)

    def tune(
        self, parameters: Parameters, history: Panel, since: pd.Timestamp, head_only: bool, progress: Progress
    ) -> Parameters:
        return {
            **parameters,
            **nest("base", self.inner.tune(part("base", parameters), history, since, head_only, progress)),
        }

    def layers(self, parameters: Parameters, history: Panel) -> list[Layer]:
        return self.inner.layers(part("base", parameters), history)

    def project(self, parameters: Parameters, history: Panel, horizon: int) -> Projection:
        return self.inner.project(part("base", parameters), history, horizon)


def check_models(models: Sequence[object]) -> None:
    if not models or not all(isinstance(model, Model) for model in models):
        raise InputError(f"Give models to wrap, such as epivane.MODELS['gru'], not {list(models)}.")


def reseeded(model: Model, seed: int) -> Model:
    """A wrapper's seed adds to those of the models in it."""
    return replace(model, seed=model.seed + seed)


def nest(name: str, parameters: Parameters) -> dict[str, Floats]:
    return {f"{name}/{key}": array for key, array in parameters.items()}


def part(name: str, parameters: Parameters) -> Parameters:
    return {key.partition("/")[2]: array for key, array in parameters.items() if key.startswith(f"{name}/")}


def recent_origins(history: Panel, times: int = 1) -> pd.DatetimeIndex:
    """The dates that a wrapper replays to see a model's errors, or several `times` as many."""
    return history.dates[-1 - times * (28 if history.step is Step.DAY else 16) : -1]


def gist(quantiles: Floats) -> Floats:
    """(..., 2): the median and the 90% quantile. A replay of 200 regions' days would take 60 MB with all 23."""
    return quantiles[..., [MEDIAN, LEVELS.index(0.9)]]


def replayed(
    model: Model, history: Panel, origins: pd.DatetimeIndex, horizon: int, folds: int, progress: Progress
) -> Floats:
    """The `gist` of out-of-fold forecasts (regions, origins, steps, 2), NaN where there are none.

    The folds are in time order, and the model is fitted at the first date of each that has enough before it.
    """
    gists = np.full((len(history.regions), len(origins), horizon, 2), np.nan)
    enough = set()  # of positions; each past is a copy, so none is kept
    for position, origin in enumerate(origins):
        with suppress(NotEnoughDataError):
            model.check(history.until(origin), horizon)
            enough.add(position)
    split = [fold.tolist() for fold in np.array_split(np.arange(len(origins)), folds)]
    usable = [positions for fold in split if (positions := [position for position in fold if position in enough])]
    fits = model.fit_each([history.until(origins[positions[0]]) for positions in usable], horizon, progress)
    for fitted, positions in zip(fits, usable, strict=True):
        for position in positions:
            progress(1)
            forecast = fitted.predict(history.until(origins[position]))
            gists[pd.Index(history.regions).isin(forecast.regions), position] = gist(forecast.quantiles)
    return gists


def outcomes(history: Panel, origins: pd.DatetimeIndex, horizon: int) -> Floats:
    """What followed each origin: (regions, origins, steps), NaN past the history's end."""
    wanted = history.dates.isin(origins)
    return np.stack([lagged(history.target, -step)[:, wanted] for step in range(1, horizon + 1)], axis=-1)


def spread(logs: Floats) -> Floats:
    """Of a `gist`, from the median up. In this unit, large and small regions' errors can be pooled.

    The lower side would not do: on the log scale it is vast whenever it reaches 0.
    """
    return (logs[..., 1] - logs[..., 0]).clip(*_SPREADS)


def errors_in_spreads(logs: Floats, actual: Floats, largest: float) -> Floats:
    """The truth less a `gist`'s median, up to `largest` either way. A zero foreseen is no evidence, and is NaN."""
    errors = ((actual - logs[..., 0]) / spread(logs)).clip(-largest, largest)
    return np.where(actual + logs[..., 0] > 0, errors, np.nan)
