"""A catalog model on a paper's test dates, with nothing from after each forecast's origin."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from epivane.core.forecast import Forecast
from epivane.core.panel import Panel
from epivane.core.progress import Progress, portion
from epivane.core.steps import Step
from epivane.models.base import Fitted, Model
from epivane.models.wrapping import reseeded
from epivane.papers.data import reported
from epivane.sources.dataset import Dataset
from epivane.sources.history import history


@dataclass(frozen=True)
class ProductRun:
    """It is trained once, where the paper's training ends. Forecasts are medians: dates by regions.

    Those of counts are running totals, made by adding the new counts to the total reported at the origin.
    Training reports as the first half of the progress, and `one_step` as the second.
    """

    dataset: Dataset
    fitted: Fitted
    progress: Progress

    @classmethod
    def train(
        cls, model: Model, dataset: Dataset, signal: str, step: Step, until: pd.Timestamp, seed: int, progress: Progress
    ) -> Self:
        past = history(dataset, signal, step, until)
        fitted = reseeded(model, seed).fit(past, step.longest_horizon, portion(progress, 0, 2))
        return cls(dataset, fitted, portion(progress, 1, 2))

    def one_step(self, dates: pd.DatetimeIndex) -> pd.DataFrame:
        rows = []
        for done, date in enumerate(dates):
            self.progress(done / len(dates))
            rows.append(self.ahead(pd.DatetimeIndex([date])))
        return pd.concat(rows)

    def ahead(self, dates: pd.DatetimeIndex) -> pd.DataFrame:
        """All from before the first date. Past the longest horizon, the medians are fed back as reports."""
        signal, step = self.fitted.signal, self.fitted.step
        origin = dates[0] - pd.Timedelta(days=step.days)
        past = history(self.dataset, signal, step, origin)
        while past.last_date < dates[-1]:
            past = _extended(past, self.fitted.predict(past))
        medians = pd.DataFrame(past.target.T, past.dates, pd.Index(past.regions)).loc[dates]
        return medians if past.is_level else medians.cumsum() + reported(self.dataset, signal).loc[origin]


def _extended(past: Panel, forecast: Forecast) -> Panel:
    later = {signal: np.full((len(past.regions), forecast.horizon), np.nan) for signal in past.values}
    later[past.signal][pd.Index(past.regions).isin(forecast.regions)] = forecast.median
    values = {signal: np.hstack([past.values[signal], later[signal]]) for signal in later}
    return replace(past, dates=past.step.dates(past.dates[0], len(past.dates) + forecast.horizon), values=values)
