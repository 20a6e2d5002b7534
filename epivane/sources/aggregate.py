"""Days to weeks and months, in DuckDB."""

from dataclasses import replace

import numpy as np
import pandas as pd

from epivane.core.errors import InputError, NotEnoughDataError
from epivane.core.panel import Panel
from epivane.core.steps import Step
from epivane.sources.database import connect

# A period with an unknown day has no total. A level is read on the period's last day.
_TOTALS = """
    SELECT series, period, CASE WHEN is_level THEN any_value(value) FILTER (is_last_day)
                                WHEN count(value) = count(*) THEN sum(value) END AS value
    FROM cells GROUP BY series, period, is_level
"""


def period_ends(panel: Panel, step: Step) -> pd.DatetimeIndex:
    """The last days of the periods that lie wholly within the panel. Weeks run from Sunday to Saturday."""
    if step is panel.step:
        return panel.dates
    if panel.step is not Step.DAY:
        raise InputError(
            f"The data is {panel.step.adjective}, so it cannot be made {step.adjective}. Use the step '{panel.step}'."
        )
    periods = panel.dates.to_period("W-SAT" if step is Step.WEEK else "M")
    ends = panel.dates[(periods.end_time.normalize() == panel.dates) & (periods.start_time >= panel.dates[0])]
    if ends.empty:
        raise NotEnoughDataError(f"The data holds no whole {step}: only {Step.DAY.spell(len(panel.dates))}.")
    return ends


def aggregate(panel: Panel, step: Step) -> Panel:
    """The panel at a coarser step. A part period at either end is left out."""
    ends = period_ends(panel, step)
    if step is panel.step:
        return panel
    first = ends[0] - pd.Timedelta(days=6) if step is Step.WEEK else ends[0].replace(day=1)
    inside = (panel.dates >= first) & (panel.dates <= ends[-1])
    days = panel.dates[inside]
    stacked = np.concatenate([array[:, inside] for array in panel.values.values()])  # (series, days)
    is_level = np.repeat([name in panel.levels for name in panel.values], len(panel.regions))
    cells = pd.DataFrame(
        {
            "series": np.arange(len(stacked)).repeat(len(days)),
            "is_level": is_level.repeat(len(days)),
            "period": np.tile(ends.searchsorted(days), len(stacked)),
            "is_last_day": np.tile(days.isin(ends), len(stacked)),
            "value": stacked.ravel(),
        },
        copy=False,
    )
    with connect() as connection:
        totals = connection.register("cells", cells).execute(_TOTALS).df()
    grid = np.empty((len(stacked), len(ends)))
    grid[totals["series"], totals["period"]] = totals["value"]
    values = dict(zip(panel.values, np.split(grid, len(panel.values)), strict=True))
    return replace(panel, dates=ends, step=step, values=values)
