"""One region's curve, growth and reproduction number, beside its policies."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from epivane.analysis import wording
from epivane.analysis.answers import Answer
from epivane.analysis.policy.annotations import Annotation
from epivane.analysis.policy.events import EASING, INDEX, MEASURES, TIGHTENING, TRACKER, events, in_words
from epivane.analysis.policy.growth import Days, trend
from epivane.analysis.renewal import Timing, reproduction_number, required_timing, usual_timing
from epivane.analysis.situation import OBSERVED, Situation, series_of
from epivane.core.errors import InputError
from epivane.core.steps import WEEK, parse_date
from epivane.sources import policies
from epivane.sources.dataset import Dataset


@dataclass(frozen=True)
class Timeline:
    answer: Answer
    curve: pd.DataFrame  # `kind, date, value`
    growth: pd.DataFrame  # `date, growth`, a week
    reproduction: pd.DataFrame  # `date, lower, median, upper`, by the date of infection; empty if it does not apply
    stringency: pd.DataFrame  # `first, last, level`
    measures: pd.DataFrame  # `measure, first, last, level, strictness, text`
    events: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        """A row for each day: the count that ends on it, `growth`, R with its interval, and `stringency`."""
        table = self.growth.set_index("date").join(self.curve.set_index("date")["value"])
        table = table.join(self.reproduction.set_index("date").add_prefix("r_")).assign(stringency=np.nan)
        for first, last, level in self.stringency.itertuples(index=False):
            table.loc[first:last, "stringency"] = level
        return table.reset_index()


def usual_region(dataset: Dataset, signal: str) -> str:
    """The one with the highest counts, of those that can have policies. The world has none."""
    totals = pd.Series(np.nansum(dataset.panel.values[signal], axis=1), dataset.panel.regions)
    return str(totals[list(policies.jurisdictions(dataset) or dataset.places)].idxmax())


def timeline(
    situation: Situation,
    *,
    start: object = None,
    timing: Timing | None = None,
    annotations: Sequence[Annotation] = (),
    stretches: pd.DataFrame | None = None,
) -> Timeline:
    """From `start` to the origin. The policies are downloaded, unless their `stretches` are given."""
    dataset, region, last = Situation.of(situation).dataset, situation.region, situation.origin
    own = situation.truth.select([region])
    days = Days.of(own)
    first = days.dates[0] if start is None else parse_date(start)
    if first >= last:
        raise InputError(f"The timeline must start before {last.date()}, not on {first.date()}.")
    stretches = policies.stretches(dataset) if stretches is None else stretches

    reproduction = pd.DataFrame({"date": days.dates[:0], "lower": np.nan, "median": np.nan, "upper": np.nan})
    if timing or usual_timing(dataset, situation.signal):
        timing = required_timing(dataset, situation.signal, timing)
        lower, median, upper = reproduction_number(days.values[0], timing)
        infected = days.dates - pd.Timedelta(days=WEEK // 2 + timing.delay)  # of the week's middle day
        reproduction = pd.DataFrame({"date": infected, "lower": lower, "median": median, "upper": upper})
    growth = pd.DataFrame({"date": days.dates, "growth": days.growth[0]})
    curve, growth, reproduction = (
        table[table["date"] >= first] for table in (series_of(own, region, OBSERVED), growth, reproduction)
    )

    held = stretches[(stretches["region"] == region) & (stretches["last"] >= first) & (stretches["first"] <= last)]
    held = held.assign(
        first=held["first"].mask(held["first"] < first, first), last=held["last"].mask(held["last"] > last, last)
    )
    index, measures = (held[is_kept] for is_kept in (held["measure"] == INDEX, held["measure"] != INDEX))
    measures = measures[["measure", "first", "last", "level"]].assign(
        strictness=measures["level"] / measures["measure"].map(lambda code: len(MEASURES[code][1]) - 1).astype(float),
        text=[in_words(*pair) for pair in zip(measures["measure"], measures["level"], strict=True)],
        measure=measures["measure"].map(lambda code: MEASURES[code][0]),
    )
    found = events(dataset, region, stretches, annotations)
    found = found[(found["until"].fillna(found["date"]) >= first) & (found["date"] <= last)]
    answer = _answer(situation, growth.dropna(), reproduction.dropna(), timing, index, found)
    return Timeline(answer, curve, growth, reproduction, index[["first", "last", "level"]], measures, found)


def _answer(
    situation: Situation,
    growth: pd.DataFrame,
    reproduction: pd.DataFrame,
    timing: Timing | None,
    index: pd.DataFrame,
    found: pd.DataFrame,
) -> Answer:
    region, details = situation.region, []
    if len(growth):
        latest = growth.iloc[-1]
        details.append(f"Around {wording.day(latest['date'])}, the curve was {trend(latest['growth'])}.")
    else:
        details.append("The counts are too small to measure growth by.")
    if timing and len(reproduction):
        latest = reproduction.iloc[-1]
        details.append(
            f"The last estimate of R is {latest['median']:.2f}, for infections around {wording.day(latest['date'])}, "
            f"if the serial interval is {timing.serial_interval:g} days. "
            f"Chance alone allows {latest['lower']:.2f} to {latest['upper']:.2f}; uneven reporting allows more. "
            f"R was above 1 on {(reproduction['median'] > 1).mean():.0%} of the days that have one."
        )
    if index.empty:
        return Answer(f"No policies are on record for {region} in these dates.", details)
    strictest = index.iloc[int(index["level"].argmax())]
    kinds = found.loc[found["source"] == TRACKER, "kind"]
    tightened, eased = (wording.amount(str((kinds == kind).sum()), "times") for kind in (TIGHTENING, EASING))
    return Answer(
        f"{region} tightened its policies {tightened} and eased them {eased}. They were strictest from "
        f"{wording.day(strictest['first'])}, at {strictest['level']:.0f} of 100.",
        details,
    )
