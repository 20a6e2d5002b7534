"""The repairs as a table that a reader can check."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from epivane.sources.dataset import Dataset
from epivane.sources.history import repair_signal
from epivane.sources.repair import Oddity, Repair

KINDS = {
    Oddity.UNREPORTED: "Unreported",
    Oddity.CATCH_UP: "Catch-up report",
    Oddity.INCOMPLETE: "Incomplete week",
    Oddity.CORRECTION: "Negative correction",
    Oddity.DUMP: "Backlog dump",
    Oddity.SUPPRESSED: "Suppressed count",
    Oddity.PROVISIONAL: "Marked incomplete",
    Oddity.UNFINISHED: "Unfinished last period",
    Oddity.UNDONE: "Repair undone",
}


def list_oddities(
    dataset: Dataset, signal: str, until: pd.Timestamp, regions: Sequence[str] | None = None
) -> pd.DataFrame:
    """A row for each stretch of one oddity: `region, first, last, kind, reported, used, treatment`."""
    return oddities_of(repair_signal(dataset, signal, until), dataset, signal, regions)


def oddities_of(repair: Repair, dataset: Dataset, signal: str, regions: Sequence[str] | None = None) -> pd.DataFrame:
    names = pd.Index(dataset.panel.regions)
    flags = repair.flags if regions is None else repair.flags * names.isin(regions)[:, None]
    starts = np.diff(flags, axis=1, prepend=0) != 0
    row, column = np.nonzero(flags)
    cells = pd.DataFrame(
        {
            "region": row,
            "date": dataset.panel.dates[column],
            "flag": flags[row, column],
            "reported": dataset.panel.values[signal][row, column],
            "used": repair.values[row, column],
            "stretch": starts[row, column].cumsum(),
        }
    )
    groups = cells.groupby("stretch")
    table = groups.agg(
        region=("region", "first"), first=("date", "min"), last=("date", "max"), flag=("flag", "first")
    ).join(groups[["reported", "used"]].sum(min_count=1))
    following = table.shift(-1)
    shared = (following["flag"] == Oddity.CATCH_UP) & (following["region"] == table["region"])
    treatment = np.select(
        [
            table["flag"] == Oddity.UNDONE,
            table["used"].isna(),
            table["flag"] == Oddity.SUPPRESSED,
            table["flag"] == Oddity.CATCH_UP,
            shared & (table["flag"] == Oddity.UNREPORTED),
        ],
        [
            "used as reported",
            "left unknown",
            "the middle of its range",
            "shared over the gap before it",
            "filled from the next report",
        ],
        "replaced by an estimate",
    )
    table = table.assign(
        region=names[table["region"].to_numpy()], kind=table["flag"].map(KINDS).astype("str"), treatment=treatment
    )
    return table[["region", "first", "last", "kind", "reported", "used", "treatment"]].reset_index(drop=True)


def most_recent(oddities: pd.DataFrame, origin: pd.Timestamp) -> pd.DataFrame:
    """Those of the two weeks up to the origin, which move a forecast most."""
    return oddities[oddities["last"] > origin - pd.Timedelta(weeks=2)]
