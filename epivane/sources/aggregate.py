"""Days to weeks and months."""

from dataclasses import replace

import numpy as np
import pandas as pd

from epivane.core.errors import InputError, NotEnoughDataError
from epivane.core.panel import Panel
from epivane.core.steps import Step


def period_ends(panel: Panel, step: Step, until: pd.Timestamp | None = None) -> pd.DatetimeIndex:
    """The last days of the periods that lie wholly within the panel. Weeks run from Sunday to Saturday."""
    dates = panel.dates if until is None else panel.dates[panel.dates <= until]
    if step is panel.step:
        return dates
    if panel.step is not Step.DAY:
        raise InputError(
            f"The data is {panel.step.adjective}, so it cannot be made {step.adjective}. Use the step '{panel.step}'."
        )
    is_end, length = (dates.day_of_week == 5, 7) if step is Step.WEEK else (dates.is_month_end, dates.day)
    ends = dates[is_end & (np.arange(1, len(dates) + 1) >= length)]
    if ends.empty:
        raise NotEnoughDataError(f"The data holds no whole {step}: only {Step.DAY.spell(len(dates))}.")
    return ends


def aggregate(panel: Panel, step: Step) -> Panel:
    """The panel at a coarser step. A part period at either end is left out."""
    ends = period_ends(panel, step)
    if step is panel.step:
        return panel
    first = ends[0] - pd.Timedelta(days=6) if step is Step.WEEK else ends[0].replace(day=1)
    lasts = panel.dates.searchsorted(ends)
    starts = np.append(panel.dates.searchsorted(first), lasts[:-1] + 1)
    # A period with an unknown day has no total. A level is read on the period's last day.
    values = {
        name: days[:, lasts] if name in panel.levels else np.add.reduceat(days[:, : lasts[-1] + 1], starts, axis=1)
        for name, days in panel.values.items()
    }
    return replace(panel, dates=ends, step=step, values=values)
