"""What followed an event, against the forecast made on its eve, and how unusual is that among other dates?"""

import datetime
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from epivane.analysis import wording
from epivane.analysis.answers import Answer
from epivane.analysis.policy.growth import SPAN, Days, check_step, trend
from epivane.analysis.renewal import DELAYS, usual_timing
from epivane.analysis.situation import LATER, OBSERVED, Situation, fan, series_of
from epivane.core.arrays import Mask, is_whole
from epivane.core.errors import InputError, NotEnoughDataError
from epivane.core.quantiles import MEDIAN, interval
from epivane.core.steps import WEEK, Step, parse_date
from epivane.evaluation.jobs import Job, fit_job
from epivane.evaluation.replay import Arm, Block
from epivane.evaluation.rounds import Rounds
from epivane.evaluation.study import Study
from epivane.models.base import Model
from epivane.models.catalog import DEFAULT_MODEL
from epivane.models.curves import count_scale, logged
from epivane.sources.history import find_origin

ASSOCIATION = (
    "This is association, not cause: measures are taken when outbreaks turn, and people change their ways "
    "whatever is ordered."
)
WEEKS = 3  # that are compared with the forecast; placebo dates are as far apart, so that none shares a week
MOST_PLACEBOS, FEWEST_PLACEBOS = 39, 19  # which allow chances of 1 in 40 and 1 in 20
SIGNIFICANT = 0.05
_AFTERMATH = range(7)  # weeks after the eve. A placebo date there would show the event's own effect, and so hide it
FEWEST_WEEKS = 13  # before the event. With fewer, the forecast is too poor to compare with later ones
_LEAST_SPREAD = 0.02  # in logs
_FIRST_EVE = 3  # networks need four weeks
_FEWEST_ON_EVE = 10  # counts; dates with no outbreak would make any event look large


def usual_lag(situation: Situation) -> int:
    timing = usual_timing(situation.dataset, situation.signal)
    return timing.delay if timing else WEEK


@dataclass(frozen=True)
class Aftermath:
    answer: Answer
    growth: tuple[float, float]  # a week, before and after
    misses: pd.DataFrame  # `date, is_event, forecast, observed, miss`; the miss is in the forecast's own spreads
    chance: float  # the share of dates with a miss as large, the event included; NaN with too few
    is_unusual: bool  # that chance is small, and the miss is outside the forecast's 95% range
    curve: pd.DataFrame
    fans: pd.DataFrame


@dataclass(frozen=True)
class EventStudy(Study[Aftermath]):
    """It works in weeks, on the data up to the situation's origin."""

    date: str | datetime.date
    lag: int | None = None  # days before an effect could show; by default the usual delay to a report
    model: str | Model = DEFAULT_MODEL

    @cached_property
    def weekly(self) -> Situation:
        situation = Situation.of(self.rounds)
        check_step(situation.step)
        origin = find_origin(situation.dataset, situation.signal, Step.WEEK, situation.origin)
        return replace(situation.at(origin), step=Step.WEEK, horizon=1)

    @property
    def day(self) -> pd.Timestamp:
        return parse_date(self.date)

    @property
    def days_lag(self) -> int:
        if self.lag is not None and self.lag not in range(DELAYS[1] + 1):
            raise InputError(f"The lag must be a whole number of days from 0 to {DELAYS[1]}, not {self.lag!r}.")
        return usual_lag(self.weekly) if self.lag is None else int(self.lag)

    @cached_property
    def eve(self) -> int:
        """The last whole week before the event."""
        return int(self.weekly.truth.dates.searchsorted(self.day)) - 1

    @cached_property
    def steps(self) -> np.ndarray:
        """From the eve, to the first weeks that lie mostly after the lag."""
        days = (self.day - self.weekly.truth.dates[0]).days - WEEK * self.eve + self.days_lag
        return math.ceil((days + WEEK // 2) / WEEK) + np.arange(WEEKS)

    @property
    def is_early(self) -> bool:
        return self.eve + 1 < FEWEST_WEEKS

    def usable(self, region: str) -> Mask:
        """The weeks that can be an eve. An event and its placebos pass the same test."""
        truth = self.weekly.truth
        values = np.append(truth.target[truth.regions.index(region)], np.full(self.steps[-1], np.nan))
        eves = np.arange(len(truth.dates))
        enough = values[eves] >= _FEWEST_ON_EVE if is_whole(truth.target) else values[eves] > 0
        has_past = np.isfinite(values[eves]).cumsum() > _FIRST_EVE
        return enough & has_past & np.isfinite(values[eves[:, None] + self.steps]).all(axis=1)

    def obstacle(self) -> str | None:
        """Why the event cannot be studied, if it cannot."""
        dates = self.weekly.truth.dates
        if self.eve < _FIRST_EVE:
            return f"A forecast needs four weeks of data before the event, and the data starts on {dates[0].date()}."
        if self.eve + self.steps[-1] >= len(dates):
            return f"The data ends on {dates[-1].date()}, before the lag and {WEEKS} more weeks have passed."
        if not self.usable(self.weekly.region)[self.eve]:
            return (
                f"{self.weekly.region} needs {_FEWEST_ON_EVE} or more {self.weekly.measure} in the week before the "
                f"event, and {WEEKS} reported weeks after the lag."
            )
        return None

    def placebos(self, region: str) -> list[int]:
        usable: list[int] = [] if self.is_early else np.flatnonzero(self.usable(region)).tolist()
        eves = [eve for eve in usable if (eve - self.eve) % WEEKS == 0 and eve - self.eve not in _AFTERMATH]
        return sorted(sorted(eves, key=lambda eve: abs(eve - self.eve))[:MOST_PLACEBOS])

    def jobs(self) -> list[Job]:
        if obstacle := self.obstacle():
            raise NotEnoughDataError(f"No study of {wording.day(self.day)}. {obstacle}")
        weekly, model = self.weekly, self.seeded(self.model)

        def rounds(eves: Sequence[int]) -> Rounds:
            dates = tuple(weekly.truth.dates[list(eves)])
            return Rounds(
                weekly.dataset,
                weekly.signal,
                Step.WEEK,
                dates,
                int(self.steps[-1]),
                regions=weekly.regions,
                donors=weekly.donors,
            )

        blocks = [("the eve's forecast", rounds([self.eve]))]
        blocks += [("placebo dates", block) for block in rounds(self.placebos(weekly.region)).blocks()]
        # The date may be that of a user's annotation.
        return [fit_job(title, Arm(block, model.name, model), is_personal=True) for title, block in blocks]

    def result(self, parts: Sequence[Any]) -> Aftermath:
        weekly, blocks = self.weekly, [part for part in parts if isinstance(part, Block)]
        region, truth = weekly.region, weekly.truth
        eve, scale = truth.dates[self.eve], count_scale(truth.target)
        forecasts = {
            each.origin: each.select([region]) for block in blocks for each in block.forecasts if region in each.regions
        }
        if eve not in forecasts:
            reasons = [failure.reason for block in blocks[:1] for failure in block.failures.values()]
            raise NotEnoughDataError(reasons[0] if reasons else f"There was no forecast for {region} on {eve.date()}.")

        values, rows = truth.target[truth.regions.index(region)], []
        for place in sorted([self.eve, *self.placebos(region)]):
            if forecast := forecasts.get(truth.dates[place]):
                quantiles, observed = forecast.quantiles[0, self.steps - 1], values[place + self.steps]
                lower, upper = interval(logged(quantiles, scale), 80)
                expected, spread = quantiles[:, MEDIAN].mean(), max((upper - lower).mean() / 2, _LEAST_SPREAD)
                miss = np.diff(logged(np.array([expected, observed.mean()]), scale))[0] / spread
                rows.append((self.day + (truth.dates[place] - eve), place == self.eve, expected, observed.mean(), miss))
        misses = pd.DataFrame(rows, columns=["date", "is_event", "forecast", "observed", "miss"])
        own = misses[misses["is_event"]].iloc[0]
        rank = int((misses["miss"].abs() >= abs(own["miss"])).sum())
        chance = rank / len(misses) if len(misses) > FEWEST_PLACEBOS else math.nan

        # A model is surer than it should be on some dates, and there the rank alone finds too much.
        lowest, highest = interval(forecasts[eve].quantiles[0, self.steps - 1].mean(axis=0), 95)
        is_outside = not lowest <= own["observed"] <= highest

        daily = Days.of(Situation.of(self.rounds).truth.select([region]))
        before, after = (float(each[0]) for each in daily.around([region], pd.DatetimeIndex([self.day]), self.days_lag))
        known = weekly.past(eve)
        later = series_of(truth, region, LATER).iloc[self.eve + 1 : self.eve + self.steps[-1] + 1]
        is_whole_study = len(blocks) > math.ceil(len(self.placebos(region)) / self.rounds.refit_every)
        return Aftermath(
            self._answer(own, is_outside, rank, len(misses), chance if is_whole_study else None, (before, after)),
            (before, after),
            misses,
            chance,
            is_outside and chance <= SIGNIFICANT,
            pd.concat([series_of(known, region, OBSERVED).tail(12), later], ignore_index=True),
            fan("Forecast on the eve", forecasts[eve], known),
        )

    def _answer(
        self, own: pd.Series, is_outside: bool, rank: int, dates: int, chance: float | None, growth: tuple[float, float]
    ) -> Answer:
        weekly, weeks = self.weekly, self.weekly.truth.dates
        on_eve = weekly.truth.select([weekly.region]).target[0, self.eve]
        gap = own["observed"] / own["forecast"] - 1 if own["forecast"] else math.inf
        against = f"{abs(gap):.0%} {'above' if gap > 0 else 'below'}" if gap < 10 else "far above"
        against = "level with" if abs(gap) < 0.005 else against
        headline = (
            f"After {wording.day(self.day)}, the curve of {weekly.region} ran {against} the forecast made on the eve."
        )
        details = [
            f"In the {WEEKS} weeks to {wording.day(weeks[self.eve + self.steps[-1]])}, a week had "
            f"{weekly.amount(own['observed'])} on average. The forecast from {wording.day(weeks[self.eve])} was "
            f"{weekly.figure(own['forecast'])}, and no change would have been {weekly.figure(on_eve)}. "
            f"What happened was {'outside' if is_outside else 'within'} the forecast's 95% range."
        ]
        if np.isfinite(growth).all():
            details.append(
                f"The curve was {trend(growth[0])} over the {SPAN} days before, and {trend(growth[1])} over {SPAN} "
                f"days after a lag of {Step.DAY.spell(self.days_lag)}."
            )
        if self.is_early:
            headline = (
                f"On {wording.day(self.day)}, the model had only {Step.WEEK.spell(self.eve + 1)} to learn from, "
                "so its miss says little about the event."
            )
            details.append(f"It is not ranked among placebo dates, which takes {FEWEST_WEEKS} weeks.")
        elif chance is not None and math.isnan(chance):
            headline += " There are too few other dates to tell whether that is unusual."
            details.append(f"It takes {FEWEST_PLACEBOS} placebo dates, and the data has {dates - 1}.")
        elif chance is not None:
            verdict = "unusual here" if is_outside else "rare here, but within what the forecast allowed for"
            headline += f" A miss of that size is {verdict if chance <= SIGNIFICANT else 'not unusual here'}."
            details.append(
                f"Of {dates - 1} placebo dates, {rank - 1} had as large a miss, in either direction (p = {chance:.2f})."
            )
        return Answer(headline, [*details, ASSOCIATION])
