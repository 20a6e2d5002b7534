"""Regions side by side, counted from the day on which each took the same measure."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from epivane.analysis import wording
from epivane.analysis.answers import Answer
from epivane.analysis.policy.event_study import ASSOCIATION, usual_lag
from epivane.analysis.policy.events import INDEX, MEASURES, in_words
from epivane.analysis.policy.growth import SPAN, Days, trend
from epivane.analysis.situation import Situation
from epivane.core.arrays import at
from epivane.core.errors import NotEnoughDataError
from epivane.core.names import match_name
from epivane.core.steps import Step, parse_date
from epivane.sources import policies

# Each name, such as c6-2, stands for reaching that level or a stricter one.
THRESHOLDS = {
    f"{measure}-{level}": (measure, level)
    for measure, levels in {
        **{code: range(1, len(words)) for code, (_, words) in MEASURES.items()},
        INDEX: range(30, 100, 10),
    }.items()
    for level in levels
}
_OFFSETS = np.arange(-28, 57)  # days
_FEWEST_FOR_MEDIAN = 3


@dataclass(frozen=True)
class Aligned:
    answer: Answer
    table: pd.DataFrame  # `region, date, before, after`, as growth a week
    courses: pd.DataFrame  # `region, day, growth`
    middle: pd.DataFrame  # `day, lower, median, upper`: the regions' quartiles


def align(
    situation: Situation,
    measure: str = "c6-2",
    *,
    start: object = None,
    lag: int | None = None,
    stretches: pd.DataFrame | None = None,
) -> Aligned:
    """Each region's first rise to the level that `measure` names, from `start` to the origin."""
    code, level = THRESHOLDS[match_name(measure, THRESHOLDS, "measure")]
    dataset, region, days = Situation.of(situation).dataset, situation.region, Days.of(situation.truth)
    stretches = policies.stretches(dataset) if stretches is None else stretches
    lag, first = usual_lag(situation) if lag is None else lag, days.dates[0] if start is None else parse_date(start)
    rises = stretches[(stretches["measure"] == code) & (stretches["level"] >= level) & (stretches["before"] < level)]
    rises = rises[rises["first"].between(first, situation.origin) & rises["region"].isin(dataset.parts)]
    taken, words = rises.groupby("region")["first"].min(), in_words(code, level)
    if taken.empty:
        raise NotEnoughDataError(f"No region moved to “{words}” from {first.date()} to {situation.origin.date()}.")

    regions, dates = list(taken.index), pd.DatetimeIndex(taken)
    before, after = days.around(regions, dates, lag)
    table = pd.DataFrame({"region": regions, "date": dates, "before": before, "after": after})
    growth = at(days.growth[[days.regions.index(each) for each in regions]], days.places(dates)[:, None] + _OFFSETS)
    # A median of whichever regions can be measured each day would drift as outbreaks reach them.
    measured = table.dropna()
    wide = pd.DataFrame(growth, pd.Index(regions, name="region"), pd.Index(_OFFSETS, name="day"))
    steady = wide.loc[measured["region"]]
    middle = steady.quantile([0.25, 0.5, 0.75]).set_axis(["lower", "median", "upper"]).T
    middle = middle[steady.count() >= max(_FEWEST_FOR_MEDIAN, 0.8 * len(steady))].reset_index()
    courses = wide[wide.index.isin([*measured["region"], region])].reset_index().melt("region", value_name="growth")

    headline = (
        f"{len(table)} regions moved to “{words}”, but none had counts enough to measure growth before and after."
    )
    details = []
    if len(measured):
        headline = (
            f"In the median of {len(measured)} regions that moved to “{words}”, the curve was "
            f"{trend(measured['before'].median())} before, and {trend(measured['after'].median())} after."
        )
        details.append(
            f"Growth slowed in {(measured['after'] < measured['before']).sum()} of them. It is measured over {SPAN} "
            f"days before, and {SPAN} days after a lag of {Step.DAY.spell(lag)}."
        )
        if left_out := len(table) - len(measured):
            details.append(f"{left_out} more took the measure with too few counts, or too near an end of the data.")
    details.append(
        f"{region} took it on {wording.day(taken[region])}." if region in taken else f"{region} is not among them."
    )
    return Aligned(Answer(headline, [*details, ASSOCIATION]), table, courses.astype({"day": int}), middle)
