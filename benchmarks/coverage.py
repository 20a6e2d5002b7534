"""The default model against the baseline where users take it, on final data (easier than real time)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

import epivane
from benchmarks.summary import summarise
from epivane.analysis.outlook import summed_quantiles
from epivane.core.arrays import Floats
from epivane.core.errors import NotEnoughDataError
from epivane.core.panel import Panel
from epivane.models.catalog import DEFAULT_MODEL, MODELS
from epivane.sources.opening import open_dataset

ORIGINS = 12  # spread evenly over each case's dates
SMALLEST_SUM = 100  # below this, ties with whole-number bounds inflate coverage
AFRICA = (
    "AGO BDI BEN BFA BWA CAF CIV CMR COD COG COM CPV DJI DZA EGY ERI ETH GAB GHA GIN GMB GNB GNQ KEN LBR LBY LSO "
    "MAR MDG MLI MOZ MRT MUS MWI NAM NER NGA RWA SDN SEN SLE SOM SSD STP SWZ SYC TCD TGO TUN TZA UGA ZAF ZMB ZWE"
)


@dataclass(frozen=True)
class Case:
    source: str
    signal: str
    first: str
    last: str
    step: str = "week"
    horizon: int = 4
    alone_for: int | None = None  # forecast single regions from only this many periods
    in_africa: bool = False  # score only those countries, though it learns from all
    under: float = np.inf  # score only regions whose last count is below this

    def __str__(self) -> str:
        alone = f", one region with {self.alone_for} {self.step}s" if self.alone_for else ""
        among = ", Africa" * self.in_africa + f", under {self.under}" * (self.under < np.inf)
        return f"{self.source} {self.signal}, {self.horizon} {self.step}s{alone}{among}"


CASES = (
    Case("jhu", "cases", "2021-09-04", "2022-12-31"),
    Case("jhu", "cases", "2021-09-04", "2022-12-31", horizon=8),
    Case("jhu", "cases", "2021-09-04", "2022-12-31", "day", 28),
    Case("jhu", "cases", "2021-09-04", "2022-12-31", in_africa=True),
    Case("jhu", "deaths", "2021-09-04", "2022-12-31"),
    Case("jhu", "deaths", "2021-09-04", "2022-12-31", under=10),
    Case("nyt", "cases", "2021-09-04", "2022-12-31"),
    Case("nyt", "cases", "2021-09-04", "2022-12-31", "day", 28),
    Case("nyt", "cases", "2021-09-04", "2022-12-31", alone_for=15),
    Case("nyt", "cases", "2021-09-04", "2022-12-31", alone_for=4),
    Case("india", "cases", "2021-09-04", "2022-04-30"),
    Case("india", "active", "2021-09-04", "2022-04-30", "day", 28),
    Case("vaccinations", "vaccinations", "2021-09-04", "2022-09-24"),
    Case("ili", "ili", "2016-10-01", "2023-08-05"),
)


def histories(case: Case) -> Iterator[tuple[Panel, Panel]]:
    """Pairs of a history and the whole repaired series."""
    dataset = open_dataset(case.source)
    whole = epivane.load(dataset, signal=case.signal, step=case.step)
    random = np.random.default_rng(0)
    for date in pd.date_range(case.first, case.last, periods=ORIGINS):
        past = epivane.load(dataset, signal=case.signal, step=case.step, as_of=date)
        if case.alone_for is None:
            yield past, whole
            continue
        for region in random.choice(past.regions, 4, replace=False).tolist():
            values = {case.signal: past.select([region]).target[:, -case.alone_for :]}
            yield Panel((region,), past.dates[-case.alone_for :], past.step, values, case.signal), whole


def measure(case: Case) -> dict[str, dict[str, float]]:
    steps: list[tuple[Floats, Floats, Floats]] = []
    sums: list[tuple[Floats, Floats, Floats]] = []
    african = open_dataset(case.source).find_regions(AFRICA.split()) if case.in_africa else None
    for past, whole in histories(case):
        try:
            ours, naive = (MODELS[name].fit(past, case.horizon).predict(past) for name in (DEFAULT_MODEL, "baseline"))
        except NotEnoughDataError as error:
            print(f"Left out: {error}")
            continue
        small = {name for name, last in zip(past.regions, past.target[:, -1], strict=True) if not last >= case.under}
        regions = sorted(small.intersection(ours.regions, naive.regions, african or past.regions))
        ours, naive = ours.select(regions), naive.select(regions)
        truth = whole.select(regions).target[:, whole.dates.isin(ours.dates)]
        known = np.isfinite(truth)
        steps.append((ours.quantiles[known], naive.quantiles[known], truth[known]))
        if not past.is_level and case.under == np.inf:
            summed = summed_quantiles(ours)[:, -1]
            kept = known.all(axis=1) & (ours.median.sum(axis=1) >= SMALLEST_SUM)
            sums.append((summed[kept], summed_quantiles(naive)[kept, -1], truth.sum(axis=1)[kept]))
    return {
        label: summarise(*(np.concatenate(column) for column in zip(*parts, strict=True)))
        for label, parts in ((str(case), steps), (f"{case}, summed", sums))
        if parts
    }


if __name__ == "__main__":
    rows = {label: row for case in CASES for label, row in measure(case).items()}
    print(pd.DataFrame.from_dict(rows, orient="index").to_string(float_format="{:.3f}".format))
