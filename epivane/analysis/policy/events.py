"""A region's dated events: changes in the tracker's measures, those that the papers discuss, and a user's own."""

from collections.abc import Sequence
from functools import cache

import pandas as pd

from epivane.analysis.policy.annotations import Annotation, about, annotation_table
from epivane.analysis.wording import capitalised
from epivane.core.paths import SHIPPED_DATA
from epivane.models import published
from epivane.sources.dataset import Dataset
from epivane.sources.policies import jurisdictions

TIGHTENING, EASING, INDEX = "tightening", "easing", "stringency"
TRACKER, OWN = "Oxford COVID-19 Government Response Tracker", "Your annotation"
COLUMNS = ["key", "date", "until", "kind", "text", "source", "judged", "size"]
_LEAST_JUMP = 5  # points of the index in a day

# Each measure's name, and what each of its levels means.
MEASURES: dict[str, tuple[str, tuple[str, ...]]] = {
    "c1": (
        "Schools",
        ("schools open", "schools altered or advised to close", "some schools closed", "all schools closed"),
    ),
    "c2": (
        "Workplaces",
        (
            "workplaces open",
            "working from home advised",
            "some workplaces closed",
            "all but essential workplaces closed",
        ),
    ),
    "c3": ("Public events", ("public events allowed", "public events discouraged", "public events banned")),
    "c4": (
        "Gatherings",
        (
            "no limit on gatherings",
            "only the largest gatherings limited",
            "gatherings limited to 1,000 or fewer",
            "gatherings limited to 100 or fewer",
            "gatherings limited to 10 or fewer",
        ),
    ),
    "c5": ("Public transport", ("public transport running", "public transport cut back", "public transport closed")),
    "c6": (
        "Staying at home",
        (
            "free to leave home",
            "staying at home advised",
            "staying at home ordered, except for essentials",
            "staying at home ordered, with few exceptions",
        ),
    ),
    "c7": ("Travel within", ("domestic travel free", "domestic travel discouraged", "domestic travel restricted")),
    "c8": (
        "Borders",
        (
            "borders open",
            "arrivals screened",
            "arrivals quarantined",
            "arrivals from some places banned",
            "borders closed",
        ),
    ),
    "h6": (
        "Masks",
        (
            "no mask policy",
            "masks advised",
            "masks required in some places",
            "masks required in all shared places",
            "masks required whenever outside the home",
        ),
    ),
}
_CITATIONS = {"hong": published.HONG, "ma": published.MA, "pandianchery": published.PANDIANCHERY}


def in_words(measure: str, level: float) -> str:
    if measure == INDEX:
        return f"a stringency index of {level:.0f}"
    name, levels = MEASURES[measure]
    return levels[int(level)] if level in range(len(levels)) else f"{name.lower()} at level {level:g}"


def tracked_events(stretches: pd.DataFrame) -> pd.DataFrame:
    """From one region's `stretches`. A day's changes in one direction are one event.

    A region with no measures has the jumps of its index. `size` is the sum of the changes, as shares of their scales.
    """
    changes = stretches.dropna(subset="before")
    if (stretches["measure"] != INDEX).any():
        changes = changes[changes["measure"] != INDEX]
    else:
        changes = changes[(changes["level"] - changes["before"]).abs() >= _LEAST_JUMP]
    days: dict[tuple[pd.Timestamp, str], list[tuple[float, str]]] = {}
    for measure, date, level, before in changes[["measure", "first", "level", "before"]].itertuples(index=False):
        text, scale = f"the stringency index moves from {before:.0f} to {level:.0f}", 100
        if measure != INDEX:
            text, scale = in_words(measure, level), len(MEASURES[measure][1]) - 1
        days.setdefault((date, TIGHTENING if level > before else EASING), []).append(
            (abs(level - before) / scale, text)
        )
    rows = [
        {
            "key": f"{date.date()}-{kind}",
            "date": date,
            "kind": kind,
            "text": capitalised("; ".join(text for _, text in sorted(each, key=lambda change: -change[0]))),
            "source": TRACKER,
            "size": sum(size for size, _ in each),
        }
        for (date, kind), each in days.items()
    ]
    return pd.DataFrame(rows)


@cache
def _discussed() -> pd.DataFrame:
    """An event that a paper dates only by its month lasts that month."""
    table = pd.read_csv(SHIPPED_DATA / "policy" / "events.csv", dtype="str", na_filter=False)
    date = pd.to_datetime(table["when"], format="ISO8601")
    return table.assign(
        key=table["when"] + "-" + table["paper"],
        date=date,
        until=(date + pd.offsets.MonthEnd(0)).where(table["when"].str.len() == len("2020-03")),
        source=table["paper"].map(_CITATIONS),
    )


def discussed_events(dataset: Dataset, region: str) -> pd.DataFrame:
    """Those of the world, the region's country and the region. A country has its states' events too."""
    table, (country, state) = _discussed(), jurisdictions(dataset).get(region, ("", ""))
    here = table["country"].isin(["", country]) & (table["state"].isin(["", state]) | (not state))
    return table[here & bool(dataset.atlas)]


def hong_sorting() -> pd.DataFrame:
    """`judged, measure`: what Hong et al. conclude was helpful or harmful."""
    return pd.read_csv(SHIPPED_DATA / "policy" / "hong_sorting.csv")


def events(dataset: Dataset, region: str, stretches: pd.DataFrame, annotations: Sequence[Annotation]) -> pd.DataFrame:
    """`COLUMNS`, in order of date. `judged` is Hong et al.'s verdict, where they give one."""
    own = about(annotations, [region], dataset)
    tables = [
        tracked_events(stretches[stretches["region"] == region]),
        discussed_events(dataset, region),
        annotation_table(own).assign(key=[each.key for each in own], source=OWN),
    ]
    kinds = dict.fromkeys(COLUMNS, "str") | dict.fromkeys(("date", "until"), "datetime64[s]") | {"size": "float64"}
    joined = pd.concat([table.reindex(columns=COLUMNS).astype(kinds) for table in tables])
    return joined.fillna({"judged": "", "size": 0}).sort_values("date", kind="stable", ignore_index=True)
