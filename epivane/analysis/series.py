"""A region's curve as a reader needs it: what was reported, what the model saw, and what came later."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from epivane.core.panel import Panel
from epivane.core.steps import Step
from epivane.sources.aggregate import aggregate
from epivane.sources.dataset import Dataset
from epivane.sources.history import as_known, repair_signal
from epivane.sources.oddities import oddities_of


@dataclass(frozen=True)
class Snapshot:
    """One signal in every region, as it could be known at an origin."""

    panel: Panel
    oddities: pd.DataFrame

    @classmethod
    def take(cls, dataset: Dataset, signal: str, step: Step, origin: pd.Timestamp) -> Self:
        dataset = as_known(dataset.only(signal), signal, step, origin)
        known, repair = dataset.panel.until(origin), repair_signal(dataset, signal, origin)
        panel = aggregate(replace(known, values={signal: repair.values}), step)
        return cls(panel, oddities_of(repair, dataset, signal))

    def oddities_in(self, region: str) -> pd.DataFrame:
        return self.oddities[self.oddities["region"] == region]


def series_table(dataset: Dataset, then: Snapshot, now: Snapshot, region: str) -> pd.DataFrame:
    """A row for each period up to `now`: `date, value, reported, total, later, oddity`.

    Up to `then`, `value` is what the model saw. Later it is the count as reported, unless that was negative or
    a false zero.
    """
    signal, dates, known = now.panel.signal, now.panel.dates, len(then.panel.dates)
    reported = aggregate(dataset.panel.only(signal).select([region]), now.panel.step).target[0, : len(dates)]
    repaired = now.panel.select([region]).target[0]
    value = np.where((reported > 0) | (reported == repaired), reported, np.nan)
    if now.panel.step is not dataset.panel.step:  # a week with a blank day has no total as reported
        value = np.where(np.isnan(reported), repaired, value)
    value[:known] = then.panel.select([region]).target[0]
    total = dataset.running_total(signal)[dataset.panel.regions.index(region), dataset.panel.dates.isin(dates)]
    return pd.DataFrame(
        {
            "date": dates,
            "value": value,
            "reported": reported,
            "total": total,
            "later": np.arange(len(dates)) >= known,
            "oddity": _oddity_by_period(then, region) + _oddity_by_period(now, region)[known:],
        }
    )


def _oddity_by_period(snapshot: Snapshot, region: str) -> list[str]:
    dates, oddities = snapshot.panel.dates, snapshot.oddities_in(region)
    kinds: list[set[str]] = [set() for _ in dates]
    firsts, lasts = dates.searchsorted(oddities["first"]), dates.searchsorted(oddities["last"])
    for first, last, kind in zip(firsts, lasts, oddities["kind"], strict=True):
        for found in kinds[first : last + 1]:
            found.add(kind)
    return [", ".join(sorted(found)) for found in kinds]
