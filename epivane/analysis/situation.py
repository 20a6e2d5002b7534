"""One forecast's setting: a region, a date and a horizon. Explanations, event studies and scenarios start from it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from epivane.analysis import wording
from epivane.analysis.outlook import compared_spans, outlook
from epivane.analysis.wording import capitalised
from epivane.core.arrays import is_whole
from epivane.core.errors import InputError
from epivane.core.forecast import Forecast
from epivane.core.panel import Panel
from epivane.core.progress import Progress
from epivane.core.quantiles import MEDIAN, interval
from epivane.core.steps import Step
from epivane.evaluation.rounds import Rounds
from epivane.models.base import Fitted, Model
from epivane.sources.history import origins
from epivane.sources.memory import Memory

OBSERVED, LATER = "Observed", "What happened"
RECENT = {Step.DAY: 70, Step.WEEK: 26, Step.MONTH: 24}  # periods of history that a chart shows
_FITS: Memory[Fitted] = Memory(16_000_000, lambda fitted: sum(each.nbytes for each in fitted.parameters.values()) + 1)


@dataclass(frozen=True, eq=False, repr=False)
class Situation(Rounds):
    """A single round, in a single region. Models still learn from all regions."""

    @classmethod
    def of(cls, rounds: Rounds) -> Self:
        if not isinstance(rounds, cls):
            raise InputError(f"Start from epivane.situation(source, ...), not {type(rounds).__name__}.")
        return rounds

    def __repr__(self) -> str:
        donors = f", donors={self.named_donors!r}" if self.named_donors else ""
        return (
            f"epivane.situation({self.dataset.name!r}, signal={self.signal!r}, region={self.region!r}, "
            f"as_of='{self.origin.date()}', step='{self.step}', horizon={self.horizon}{donors})"
        )

    @property
    def origin(self) -> pd.Timestamp:
        return self.origins[0]

    @property
    def region(self) -> str:
        return self.scored_regions[0]

    @property
    def known(self) -> Panel:
        """Every signal up to the origin. `truth` is the forecast one alone, which is quicker to get."""
        return self.past(self.origin)

    @property
    def everywhere(self) -> Self:
        """For work that serves every region and horizon."""
        return replace(self, regions=None, horizon=self.step.longest_horizon)

    def at(self, origin: pd.Timestamp) -> Self:
        return replace(self, origins=(origin,), known_until=origin)

    def fitted(self, model: Model, progress: Progress) -> Fitted:
        def fit() -> Fitted:
            return model.fit(self.known, self.step.longest_horizon, progress)

        return _FITS.recall(self.dataset, self.donors, (self.signal, self.step, self.origin, model), fit)

    def own(self, forecast: Forecast) -> Forecast:
        return forecast.select([self.region]).first(self.horizon)

    def outlook(self, forecast: Forecast, history: Panel | None = None) -> pd.Series:
        """The region's row of `outlook`."""
        return outlook(self.own(forecast), history or self.truth).iloc[0]

    @property
    def measure(self) -> str:
        return self.dataset.measure(self.signal)

    @property
    def title(self) -> str:
        """Such as "Weekly cases"."""
        is_level = self.signal in self.dataset.panel.levels
        return capitalised(self.measure if is_level else f"{self.step.adjective} {self.measure}")

    @property
    def end(self) -> pd.Timestamp:
        return self.step.dates_after(self.origin, self.horizon)[-1]

    @property
    def spans(self) -> tuple[str, str]:
        return compared_spans(self.truth, self.dataset.panel.step, self.horizon)

    @property
    def when(self) -> str:
        """Such as "in the week ending 24 July 2021"."""
        return wording.ending(self.spans[0], self.end)

    @cached_property
    def is_counted(self) -> bool:
        return is_whole(self.truth.target)

    def figure(self, value: float) -> str:
        """People come in whole numbers."""
        return wording.number(float(round(value) if self.is_counted else value))

    def amount(self, value: float) -> str:
        return wording.amount(self.figure(value), self.measure)

    def signed(self, value: float) -> str:
        size = self.figure(abs(value))
        return size if size == "0" else "+−"[int(value < 0)] + size

    def curve(self) -> pd.DataFrame:
        """`kind, date, value`: the recent history, and what then happened within the horizon, if that is known."""
        table = series_of(self.truth, self.region, OBSERVED).tail(RECENT[self.step])
        if self.origin >= origins(self.dataset, self.signal, self.step)[-1]:
            return table
        after = series_of(replace(self, known_until=None).truth, self.region, LATER)
        return pd.concat([table, after[after["date"] > self.origin].head(self.horizon)], ignore_index=True)


def series_of(panel: Panel, region: str, kind: str) -> pd.DataFrame:
    return pd.DataFrame({"kind": kind, "date": panel.dates, "value": panel.target[panel.regions.index(region)]})


def fan(name: str, forecast: Forecast, history: Panel) -> pd.DataFrame:
    """One region's `name, step, date, median` and 50% and 95% bounds. It opens from step 0, the last report."""
    last = series_of(history, forecast.regions[0], "").dropna().iloc[-1]
    quantiles = np.concatenate([np.full((1, forecast.quantiles.shape[-1]), last["value"]), forecast.quantiles[0]])
    dates = forecast.dates.insert(0, last["date"])
    table = pd.DataFrame({"name": name, "step": range(len(dates)), "date": dates, "median": quantiles[:, MEDIAN]})
    for percent in (50, 95):
        table[f"lower_{percent}"], table[f"upper_{percent}"] = interval(quantiles, percent)
    return table
