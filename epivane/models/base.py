"""The one interface: a `Model` is settings, and fitting it gives a `Fitted` that forecasts."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from epivane.core.arrays import Floats, Integers, is_whole, previous_index, read_only
from epivane.core.errors import InputError, LeakError, NotEnoughDataError, check_count
from epivane.core.forecast import Forecast
from epivane.core.panel import Panel
from epivane.core.progress import Progress, ignore_progress, portion
from epivane.core.steps import Step

Parameters = Mapping[str, Floats]


class Layer(NamedTuple):
    kind: str
    size: int  # trained parameters, in all members together
    is_head: bool  # tuning the head trains it; the rest are then frozen


@dataclass(frozen=True)
class Projection:
    """A model's raw answer for every region, with the shapes of `Forecast`. NaN where it has none."""

    quantiles: Floats
    correlation: Floats
    noise_share: Floats | float = 0.0


@dataclass(frozen=True)
class Model(ABC):
    """A shorter horizon must give the first steps of a longer one, so that one fit serves them all."""

    caveat: ClassVar[str] = ""  # said beside its forecasts and scores

    seed: int = 0
    citation: str = field(default="", compare=False, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        for setting in fields(self):
            if setting.type is int:
                check_count(setting.name, getattr(self, setting.name), least=int(setting.name != "seed"))

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def summary(self) -> str: ...

    def fit(self, history: Panel, horizon: int, progress: Progress = ignore_progress) -> Fitted:
        return self.fit_each([history], horizon, progress)[0]

    def fit_each(
        self,
        histories: Sequence[Panel],
        horizon: int,
        progress: Progress = ignore_progress,
        *,
        seeds: Sequence[int] | None = None,
    ) -> list[Fitted]:
        """What `fit` gives for each history, each with its own of `seeds`. Small networks train as one tensor."""
        seeds = [self.seed] * len(histories) if seeds is None else seeds
        if len(seeds) != len(histories):
            raise InputError(f"Give a seed for each of the {len(histories)} histories, not {len(seeds)}.")
        models = [replace(self, seed=seed) for seed in seeds]
        histories = [history.as_given for history in histories]
        for history in histories:
            self.check(history, horizon)
        return [
            Fitted(model, history.signal, history.step, int(horizon), history.last_seen, frozen)
            for model, history, learned in zip(
                models, histories, self.learn_each(histories, seeds, progress), strict=True
            )
            for frozen in [{name: read_only(array) for name, array in learned.items()}]
        ]

    def check(self, history: Panel, horizon: int) -> None:
        """Refuses, before any training, what cannot be fitted."""
        history.step.check_horizon(horizon)
        _reasons_to_skip(self, history)

    @property
    def effort(self) -> float:
        """Roughly how long a fit takes, where the default model's takes 1."""
        return float(self.learns)

    @property
    def fits_at_once(self) -> int:
        """How many it is worth giving to `fit_each` in one call."""
        return 1

    @property
    def learns(self) -> bool:
        """Whether it is more than a fixed rule."""
        return type(self).learn is not Model.learn

    def periods_needed(self, step: Step) -> int:
        return 3

    def learn(self, history: Panel, progress: Progress) -> Parameters:
        return {}

    def learn_each(self, histories: Sequence[Panel], seeds: Sequence[int], progress: Progress) -> list[Parameters]:
        return [
            replace(self, seed=seed).learn(history, portion(progress, number, len(histories)))
            for number, (history, seed) in enumerate(zip(histories, seeds, strict=True))
        ]

    def tune(
        self, parameters: Parameters, history: Panel, since: pd.Timestamp, head_only: bool, progress: Progress
    ) -> Parameters:
        """What `learn` gave, adjusted to the periods after `since`. A fixed rule has nothing to adjust."""
        return parameters

    def layers(self, parameters: Parameters, history: Panel) -> list[Layer]:
        return []

    @abstractmethod
    def project(self, parameters: Parameters, history: Panel, horizon: int) -> Projection: ...


@dataclass(frozen=True)
class Batched(Model):
    """Learns from many histories at once, and from one as a batch of one. No fit may depend on the others."""

    def __init_subclass__(cls) -> None:
        if "learn" in vars(cls):
            raise TypeError(f"Fitting would never call {cls.__name__}.learn. Override learn_each in its place.")

    def learn(self, history: Panel, progress: Progress) -> Parameters:
        return self.learn_each([history], [self.seed], progress)[0]

    @abstractmethod
    def learn_each(self, histories: Sequence[Panel], seeds: Sequence[int], progress: Progress) -> list[Parameters]: ...


@dataclass(frozen=True, eq=False)
class Fitted:
    model: Model
    signal: str
    step: Step
    horizon: int
    last_date: pd.Timestamp  # the last that training saw, in any region
    parameters: Parameters

    def tuned(self, history: Panel, since: pd.Timestamp, head_only: bool, progress: Progress = ignore_progress) -> Self:
        """A copy, adjusted to the periods of `history` after `since`."""
        parameters = self.model.tune(self.parameters, history.as_given, since, head_only, progress)
        return replace(self, parameters=parameters, last_date=max(self.last_date, history.last_date))

    def predict(self, history: Panel) -> Forecast:
        if history.last_date < self.last_date:
            raise LeakError(
                f"This model was trained on data up to {self.last_date.date()}, so it cannot forecast from "
                f"{history.last_date.date()}. Fit it again on the earlier history."
            )
        if history.step is not self.step:
            raise InputError(f"This model was fitted on {self.step.adjective} data; give it the same step.")
        skipped = _reasons_to_skip(self.model, history)
        projection = self.model.project(self.parameters, history.as_given, self.horizon)
        for row in np.flatnonzero(np.isnan(projection.quantiles).any(axis=(1, 2))):
            skipped.setdefault(history.regions[row], "its recent reports have too many gaps")
        kept = np.array([region not in skipped for region in history.regions])
        ceilings = None if history.ceilings is None else history.ceilings[kept, None, None]
        quantiles = np.sort(projection.quantiles[kept], axis=-1).clip(0, ceilings)
        return Forecast(
            model=self.model.name,
            signal=history.signal,
            step=self.step,
            origin=history.last_date,
            regions=tuple(region for region in history.regions if region not in skipped),
            quantiles=np.rint(quantiles) if is_whole(history.target) else quantiles,
            correlation=projection.correlation,
            noise_share=np.broadcast_to(projection.noise_share, projection.quantiles.shape[:2])[kept],
            skipped=skipped,
        )


def longest_silence(step: Step) -> int:
    """Periods without a report after which a region gets no forecast."""
    return 28 if step is Step.DAY else 4


def silence(values: Floats) -> Integers:
    """Periods since each region's last known value."""
    return values.shape[1] - 1 - previous_index(np.isfinite(values))[:, -1]


def from_origin(quantiles: Floats, silent: Integers, horizon: int) -> Floats:
    """Steps counted from each region's last report, recounted from the origin that all share."""
    steps = (silent[:, None] + np.arange(horizon)).clip(max=quantiles.shape[1] - 1)
    return np.take_along_axis(quantiles, steps[..., None], axis=1)


def random_walk_correlation(steps: int) -> Floats:
    """corr(i, j) = sqrt(i / j) for i <= j."""
    step = np.arange(1, steps + 1)
    return np.sqrt(np.minimum.outer(step, step) / np.maximum.outer(step, step))


def _reasons_to_skip(model: Model, history: Panel) -> dict[str, str]:
    """Why each region that cannot be forecast cannot be. Raises if that is all of them."""
    step, needed = history.step, model.periods_needed(history.step)
    known, silent = np.isfinite(history.target).sum(axis=1), silence(history.target)
    reasons = {}
    for region, periods, gap in zip(history.regions, known, silent, strict=True):
        if periods < needed:
            reasons[region] = (
                f"{model.name} needs {step.spell(needed)} of reported {history.signal}, "
                f"and up to {history.last_date.date()} there {'is' if periods == 1 else 'are'} {periods}"
            )
        elif gap > longest_silence(step):
            reasons[region] = (
                f"it last reported in full on {history.dates[-1 - gap].date()}, "
                f"more than {step.spell(longest_silence(step))} before {history.last_date.date()}"
            )
    if len(reasons) == len(history.regions):
        best = history.regions[int(known.argmax())]
        raise NotEnoughDataError(f"No forecast for {'any region, even ' * (len(reasons) > 1)}{best}: {reasons[best]}.")
    return reasons
