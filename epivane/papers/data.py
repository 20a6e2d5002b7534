"""The public sources, cut as the papers cut them."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from epivane.sources.catalog import SOURCES
from epivane.sources.dataset import Dataset, new_counts
from epivane.sources.opening import open_dataset
from epivane.sources.public import read_provinces


def reported(dataset: Dataset, signal: str) -> pd.DataFrame:
    """Running totals or levels as published, unrepaired: dates by regions.

    A blank total keeps the last one. Any other blank, as before a region's first report, is 0.
    """
    panel = dataset.panel
    values = panel.values[signal] if signal in panel.levels else dataset.running_total(signal)
    return pd.DataFrame(values.T, panel.dates, pd.Index(panel.regions)).fillna(0)


def jhu_with(region: str, keeps: Callable[[str], bool]) -> Dataset:
    """`jhu`, with only some of one region's provinces in its sum. Its own row is the province ''."""
    dataset, rows = open_dataset("jhu"), read_provinces(SOURCES["jhu"], region)
    totals = {signal: array.copy() for signal, array in dataset.totals.items()}
    for signal in ("cases", "deaths"):
        provinces = pd.DataFrame(rows[signal])
        kept = provinces[[name for name in provinces.columns if keeps(name)]]
        totals[signal][dataset.panel.regions.index(region)] = kept.sum(axis="columns")
    values = {signal: new_counts(totals[signal]) for signal in dataset.panel.values}
    return replace(dataset, panel=replace(dataset.panel, values=values), totals=totals)
