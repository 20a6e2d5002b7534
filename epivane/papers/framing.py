"""A series as the papers give it to a network: min-max scaled, in sliding windows, with the next value as target."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from epivane.core.arrays import Floats
from epivane.models.regression import Examples, Regressor
from epivane.papers.findings import Protocol

BOTH = (Protocol.LEAKING, Protocol.LEAK_FREE)


@dataclass(frozen=True, eq=False)
class Framed:
    region: str
    table: pd.DataFrame  # dates by signals; the first is forecast
    window: int
    trained_until: pd.Timestamp
    protocol: Protocol  # a leaking one takes its scale from the whole table
    flat: bool = False  # the window is one time step of many features, so that nothing recurs

    @property
    def signal(self) -> str:
        return str(self.table.columns[0])

    @property
    def series(self) -> pd.Series:
        return self.table.iloc[:, 0]

    @property
    def dates(self) -> pd.DatetimeIndex:
        """Those that have a whole window before them."""
        return pd.DatetimeIndex(self.table.index[self.window :])

    @property
    def training_dates(self) -> pd.DatetimeIndex:
        return self.dates[self.dates <= self.trained_until]

    def examples(self, dates: pd.DatetimeIndex | None = None) -> Examples:
        """The windows that end just before `dates`, which are the training dates unless given."""
        rows = self.dates.get_indexer(self.training_dates if dates is None else dates)
        windows = sliding_window_view(self._scaled, self.window, axis=0).swapaxes(1, 2)
        return Examples(self._shaped(windows[rows]), self._scaled[self.window :, 0][rows])

    def one_step(self, network: Regressor, dates: pd.DatetimeIndex) -> pd.Series:
        return self.unscaled(network.predict(self.examples(dates).inputs), dates)

    def recursive(self, network: Regressor, dates: pd.DatetimeIndex) -> pd.Series:
        """From before the first date, with each forecast fed back as if it had been reported."""
        values = list(self._scaled[self.table.index < dates[0], 0])
        for _ in dates:
            values.append(network.predict(self._shaped(np.array(values[-self.window :])[None, :, None]))[0])
        return self.unscaled(np.array(values[-len(dates) :]), dates)

    def unscaled(self, values: Floats, dates: pd.DatetimeIndex) -> pd.Series:
        lowest, span = self._range
        return pd.Series(lowest[0] + span[0] * values, dates)

    @cached_property
    def _range(self) -> tuple[Floats, Floats]:
        seen = self.table if self.protocol is Protocol.LEAKING else self.table[self.table.index <= self.trained_until]
        return seen.min().to_numpy(), (seen.max() - seen.min()).clip(lower=1).to_numpy()

    @cached_property
    def _scaled(self) -> Floats:
        return (self.table.to_numpy() - self._range[0]) / self._range[1]

    def _shaped(self, windows: Floats) -> Floats:
        return windows.reshape(len(windows), 1, -1) if self.flat else windows


def lessons(series: Sequence[Framed]) -> list[Examples]:
    return [each.examples() for each in series]
