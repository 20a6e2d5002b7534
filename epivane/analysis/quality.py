"""What is odd in one region's reports, and what was done about it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from epivane.analysis import wording
from epivane.analysis.answers import Answer
from epivane.core.arrays import Floats
from epivane.core.names import listed
from epivane.core.steps import WEEK, Step
from epivane.sources.dataset import Dataset
from epivane.sources.history import as_known, repair_signal
from epivane.sources.oddities import list_oddities, most_recent

_RHYTHM_WEEKS, _FEWEST_WEEKS, _FEWEST_IN_WEEK = 12, 4, 20
_FEWEST_ZEROS = {Step.DAY: WEEK, Step.WEEK: 2, Step.MONTH: 2}


@dataclass(frozen=True)
class Quality:
    answer: Answer
    curve: pd.DataFrame  # `date, reported, used`, at the data's own step
    oddities: pd.DataFrame  # as `list_oddities` gives them
    patterns: pd.DataFrame  # `kind, first, last, text`: habits of reporting, which need no repair of their own


def quality(dataset: Dataset, signal: str, region: str) -> Quality:
    panel = dataset.panel
    row, oddities = panel.regions.index(region), list_oddities(dataset, signal, panel.last_date, [region])
    used = repair_signal(dataset, signal, panel.last_date).values[row]
    curve = pd.DataFrame({"date": panel.dates, "reported": panel.values[signal][row], "used": used})
    found, counts = patterns(dataset, signal, region), oddities["kind"].str.lower().value_counts()
    headline = f"{region} has no reporting oddities that need repair."
    if len(oddities):
        kinds = listed(f"{kind} ({count:,})" for kind, count in counts.items())
        headline = f"{region} has {len(oddities):,} reporting oddit{'y' if len(oddities) == 1 else 'ies'}: {kinds}."
    recent = most_recent(oddities, panel.last_date)
    warnings = [
        f"{each['kind']}, {wording.day(each['last'])}: {each['treatment']}. The latest reports weigh most."
        for each in recent.tail(3).to_dict("records")
    ]
    return Quality(Answer(headline, list(found["text"]), warnings), curve, oddities, found)


def recent_oddities(
    dataset: Dataset, signal: str, step: Step, origin: pd.Timestamp, regions: Sequence[str]
) -> list[str]:
    """In the version of the data that a forecast from `origin` is given."""
    dataset = as_known(dataset, signal, step, origin)
    return [
        f"{row['region']}, {row['last'].date()}: {row['kind'].lower()}, {row['treatment']}."
        for row in most_recent(list_oddities(dataset, signal, origin, regions), origin).to_dict("records")
    ]


def patterns(dataset: Dataset, signal: str, region: str) -> pd.DataFrame:
    panel = dataset.panel
    reported, rows = panel.values[signal][panel.regions.index(region)], []
    if panel.step is Step.DAY and signal not in panel.levels:
        rows += _by_weekday(reported, panel.dates)
    last = int(np.flatnonzero(np.nan_to_num(reported)).max(initial=-1))
    if last >= 0 and (zeros := int((reported[last + 1 :] == 0).sum())) >= _FEWEST_ZEROS[panel.step]:
        text = (
            f"The series ends in {panel.step.spell(zeros)} of zeros, after {wording.day(panel.dates[last])}. They are "
            "believed only if the counts before them were already small."
        )
        rows.append(("Trailing zeros", panel.dates[last + 1], panel.last_date, text))
    return pd.DataFrame(rows, columns=["kind", "first", "last", "text"])


def _by_weekday(reported: Floats, dates: pd.DatetimeIndex) -> list[tuple[str, pd.Timestamp, pd.Timestamp, str]]:
    """From the weeks, counted back from the last day, that have enough counts to tell."""
    start = len(dates) % WEEK
    weeks = np.nan_to_num(reported[start:]).clip(min=0).reshape(-1, WEEK)
    firsts = dates[start::WEEK][is_large := weeks.sum(axis=1) >= _FEWEST_IN_WEEK]
    if len(weeks := weeks[is_large]) < _FEWEST_WEEKS:
        return []
    shares, days = weeks / weeks.sum(axis=1, keepdims=True), (weeks > 0).sum(axis=1)
    # The split that best leaves daily weeks before it and weekly ones after.
    fit = np.cumsum(days >= 4)[:-1] + np.cumsum((days <= 1)[::-1])[::-1][1:]
    split = int(fit.argmax()) + 1
    if min(split, len(days) - split) >= 3 and np.median(days[split:]) <= 1 and (days[:split] >= 4).mean() > 0.5:
        text = (
            f"Reports went from daily to weekly around {wording.day(firsts[split])}. Weekly totals are sound, but a "
            "daily forecast will put the week's count on its reporting day."
        )
        return [("Weekly reports", firsts[split], dates[-1], text)]
    recent = shares[-_RHYTHM_WEEKS:]
    usual, error = recent.mean(axis=0), recent.std(axis=0, ddof=1) / np.sqrt(len(recent))
    low, high = int(usual.argmin()), int(usual.argmax())
    if usual[high] < 1.5 * usual[low] or usual[high] - usual[low] < 4 * np.hypot(error[high], error[low]):
        return []
    most, least = ((firsts[0] + pd.Timedelta(days=day)).day_name() for day in (high, low))
    text = (
        f"Reports follow the weekday: lately {most}s have {usual[high]:.0%} of a week's, and {least}s "
        f"{usual[low]:.0%}. Weekly totals remove that, and a daily forecast follows it."
    )
    return [("Weekday rhythm", firsts[-len(recent)], dates[-1], text)]
