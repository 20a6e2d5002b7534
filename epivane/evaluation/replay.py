"""Training once and forecasting from a run of rounds, with every failure recorded and none replaced."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from epivane.core.errors import EpivaneError, NotEnoughDataError
from epivane.core.forecast import Forecast
from epivane.core.panel import Panel
from epivane.core.progress import Progress, portion
from epivane.evaluation.rounds import Rounds
from epivane.models.base import Fitted, Layer, Model
from epivane.models.loading import training_clock


class Failure(NamedTuple):
    reason: str
    lacks_data: bool  # the history was too short, so a later round may do


Failures = Mapping[pd.Timestamp, Failure]  # by origin


@dataclass(frozen=True)
class Attempt[Value]:
    """Training at the first round that had enough data. Rounds before it, or all of them, have a failure."""

    outcome: Value | None
    seconds: float
    failures: Failures

    @property
    def value(self) -> Value:
        assert self.outcome is not None, "only work that comes `after` this attempt may ask"
        return self.outcome


@dataclass(frozen=True)
class Block:
    """The forecasts of one fit."""

    model: str
    forecasts: Sequence[Forecast]
    failures: Failures = field(default_factory=dict)
    seconds: float | None = None  # None if nothing was trained
    layers: Sequence[Layer] = ()
    region: str = ""  # if the fit was for one alone


class Arm(NamedTuple):
    """One fit, and its forecasts from a run of rounds."""

    rounds: Rounds
    label: str
    model: Model
    alone: Callable[[Panel], Panel] | None = None  # what it learns from, if it is to see no regions but its rounds'

    def shown(self, past: Panel) -> Panel:
        return self.alone(past) if self.alone else past


def attempt[Value](
    rounds: Rounds, work: Callable[[Panel, Progress], Value], progress: Progress, after: Iterable[Attempt[Any]] = ()
) -> Attempt[Value]:
    """`work` is given the past of a round. It may use the values of the attempts that it comes `after`."""
    failures = {origin: failure for earlier in after for origin, failure in earlier.failures.items()}
    for place, origin in enumerate(rounds.origins):
        if origin in failures:
            continue
        with _recording(failures, origin, progress) as report:
            past = rounds.past(origin)
            start = training_clock()
            return Attempt(work(past, report), training_clock() - start, failures)
        if not failures[origin].lacks_data:
            failures |= dict.fromkeys(rounds.origins[place:], failures[origin])
    return Attempt(None, 0.0, failures)


def fit(
    rounds: Rounds, model: Model, progress: Progress, shown: Callable[[Panel], Panel] = lambda past: past
) -> Attempt[Fitted]:
    """`shown` gives what the model learns from, if that is not the whole of a round's past."""
    return attempt(rounds, lambda past, report: model.fit(shown(past), rounds.horizon, report), progress)


def replay(
    rounds: Rounds, label: str, trained: Attempt[Fitted], progress: Progress, alone: Sequence[str] | None = None
) -> Block:
    """Forecast from each round. With `alone`, the model is shown no other regions."""
    forecasts, failures, layers = [], dict(trained.failures), None
    for done, origin in enumerate(rounds.origins):
        progress(done / len(rounds.origins))
        if origin in failures:
            continue
        with _recording(failures, origin, progress):
            fitted, past = trained.value, rounds.past(origin)
            forecast = fitted.predict(past if alone is None else past.select(alone))
            if not forecast.regions:
                raise EpivaneError("It gave no finite forecast for any region.")
            layers = layers or fitted.model.layers(fitted.parameters, past)
            forecasts.append(within(forecast, rounds.regions))
    seconds = None if trained.outcome is None else trained.seconds
    return Block(label, forecasts, failures, seconds, layers or (), alone[0] if alone and len(alone) == 1 else "")


def fit_and_replay(
    rounds: Rounds, label: str, model: Model, alone: Callable[[Panel], Panel] | None, progress: Progress
) -> Iterator[Block]:
    return fit_and_replay_each([Arm(rounds, label, model, alone)], progress)


def fit_and_replay_each(arms: Sequence[Arm], progress: Progress) -> Iterator[Block]:
    """The arms have one horizon, and their models differ in nothing but their seeds."""
    for number, (arm, trained) in enumerate(zip(arms, _fit_each(arms, portion(progress, 0, 2)), strict=True)):
        report = portion(portion(progress, 1, 2), number, len(arms))
        yield replay(arm.rounds, arm.label, trained, report, arm.rounds.regions if arm.alone else None)


def _fit_each(arms: Sequence[Arm], progress: Progress) -> list[Attempt[Fitted]]:
    """Those that train together share their seconds equally."""
    rounds, _, model, _ = arms[0]

    def checked(arm: Arm, past: Panel, report: Progress) -> Panel:
        report(0)
        model.check(history := arm.shown(past), rounds.horizon)
        return history

    if len(arms) > 1:
        with _recording({}, rounds.origins[0], progress) as report:
            found = [attempt(arm.rounds, partial(checked, arm), report) for arm in arms]
            histories = [each.value for each in found if each.outcome]
            seeds = [arm.model.seed for arm, each in zip(arms, found, strict=True) if each.outcome]
            start = training_clock()
            fits = iter(model.fit_each(histories, rounds.horizon, report, seeds=seeds))
            seconds = (training_clock() - start) / max(len(seeds), 1)
            return [Attempt(next(fits) if each.outcome else None, seconds, each.failures) for each in found]
    # If a batch fails, the failure belongs only to those that fail alone.
    return [
        fit(arm.rounds, arm.model, portion(progress, place, len(arms)), arm.shown) for place, arm in enumerate(arms)
    ]


def within(forecast: Forecast, regions: Sequence[str] | None) -> Forecast:
    """Those of `regions` that it has, and its reasons for skipping the rest."""
    if regions is None:
        return forecast
    kept = [forecast.regions[row] for row in rows_within(forecast.regions, forecast.skipped, regions)]
    skipped = {region: forecast.skipped[region] for region in regions if region in forecast.skipped}
    return replace(forecast.select(kept), skipped=skipped)


def rows_within(forecast: Sequence[str], skipped: Iterable[str], regions: Sequence[str]) -> list[int]:
    """In the order of `regions`, if they are a choice among those forecast."""
    if {*forecast, *skipped} <= set(regions):
        return list(range(len(forecast)))
    rows = {region: row for row, region in enumerate(forecast)}
    return [rows[region] for region in regions if region in rows]


@contextmanager
def _recording(failures: dict[pd.Timestamp, Failure], origin: pd.Timestamp, progress: Progress) -> Iterator[Progress]:
    """An error becomes this round's failure, unless `progress` raised it to stop the work."""
    stopped = False

    def report(share: float) -> None:
        nonlocal stopped
        stopped = True
        progress(share)
        stopped = False

    try:
        yield report
    except Exception as error:
        if stopped:
            raise
        reason = str(error) if isinstance(error, EpivaneError) else f"{type(error).__name__}: {error}"
        failures[origin] = Failure(reason.partition("\n")[0], isinstance(error, NotEnoughDataError))
