"""What a model is given: a dataset cut at the origin, then repaired, then summed to the forecast's step."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from epivane.core.arrays import Floats
from epivane.core.errors import InputError, NotEnoughDataError
from epivane.core.panel import Panel
from epivane.core.steps import Step
from epivane.sources.aggregate import aggregate, period_ends
from epivane.sources.dataset import Dataset, Unrepaired
from epivane.sources.repair import Oddity, Repair, repair_counts, repair_levels, unfinished


def origins(dataset: Dataset, signal: str, step: Step) -> pd.DatetimeIndex:
    """The ends of the whole periods, up to the signal's last report in any region."""
    if (reported := dataset.reported_dates[signal]).empty:
        raise NotEnoughDataError(f"The data has no values for {signal!r}.")
    return period_ends(dataset.panel, step, reported[-1])


def find_origin(dataset: Dataset, signal: str, step: Step, as_of: pd.Timestamp | None) -> pd.Timestamp:
    """The end of the last whole period on or before `as_of`."""
    ends = origins(dataset, signal, step)
    if as_of is None:
        return ends[-1]
    if as_of < ends[0]:
        raise NotEnoughDataError(f"The first whole {step} ends on {ends[0].date()}, after {as_of.date()}.")
    if as_of >= step.dates_after(ends[-1], 1)[0]:
        raise InputError(
            f"The last whole {step} of {signal} ends on {ends[-1].date()}, so there is no forecast as of "
            f"{as_of.date()}. Choose an earlier date."
        )
    return ends[ends <= as_of][-1]


def as_known(dataset: Dataset, signal: str, step: Step, origin: pd.Timestamp) -> Dataset:
    """Without later revisions, where the data has versions. The latest origin has them all."""
    if dataset.panel.known_at:
        return replace(dataset, panel=dataset.panel.until(origin))
    if dataset.versions and origin < origins(dataset, signal, step)[-1]:
        return dataset.as_first_published(signal, origin)
    return dataset


def repair_signal(dataset: Dataset, signal: str, until: pd.Timestamp) -> Repair:
    """One signal at its own step, repaired from nothing later than `until`."""
    panel, known = dataset.panel, dataset.panel.dates <= until
    reported = panel.values[signal][:, known]
    is_level = signal in panel.levels
    totals = dataset.totals[signal][:, known] if signal in dataset.totals else None
    repair = repair_levels(reported) if is_level else _repair_with_totals(dataset, reported, totals)
    if signal in dataset.marks:
        marks = dataset.marks[signal][:, known]
        repair.flags[marks > 0] = marks[marks > 0]
        repair.values[marks == Oddity.PROVISIONAL] = np.nan
    if dataset.may_be_unfinished and not is_level:
        is_unfinished = unfinished(repair.values, panel.step.per_week)
        repair.flags[is_unfinished], repair.values[is_unfinished] = Oddity.UNFINISHED, np.nan
    for undone in dataset.unrepaired:
        if undone.signal in (None, signal):
            _undo(repair, reported, undone, panel)
    return repair


def _undo(repair: Repair, reported: Floats, undone: Unrepaired, panel: Panel) -> None:
    """A whole run of oddities goes back, since a gap and the report that fills it belong together."""
    chosen = (repair.flags != Oddity.NONE) & (repair.flags != Oddity.SUPPRESSED)
    if undone.region is not None:
        chosen &= (np.array(panel.regions) == undone.region)[:, None]
    if undone.date is not None:
        if (period := int((panel.dates < pd.Timestamp(undone.date)).sum())) >= chosen.shape[1]:
            return
        runs = np.cumsum(~chosen, axis=1)
        chosen &= chosen[:, [period]] & (runs == runs[:, [period]])
    repair.values[chosen], repair.flags[chosen] = reported[chosen].clip(min=0), Oddity.UNDONE


def _repair_with_totals(dataset: Dataset, reported: Floats, totals: Floats | None) -> Repair:
    repair = repair_counts(reported, dataset.panel.step, totals)

    is_total = np.array([dataset.places[region].is_total for region in dataset.panel.regions])
    if is_total.any():
        # One country's dump is too small to stand out in the world's total, yet it bends the trend.
        removed = np.isin(repair.flags, [Oddity.CORRECTION, Oddity.DUMP]) & ~is_total[:, None]
        change = np.where(removed, np.nan_to_num(repair.values) - reported, 0).sum(axis=0)
        adjusted = reported[is_total] + change
        whole = repair_counts(adjusted, dataset.panel.step, None if totals is None else totals[is_total])
        inherited = (whole.flags == Oddity.NONE) & (np.abs(change) > 0.05 * adjusted)
        repair.values[is_total] = whole.values
        repair.flags[is_total] = np.where(inherited, np.where(change < 0, Oddity.DUMP, Oddity.CORRECTION), whole.flags)
    return repair


def history(dataset: Dataset, signal: str, step: Step, origin: pd.Timestamp, donors: Dataset | None = None) -> Panel:
    dataset = as_known(dataset, signal, step, origin)
    known = dataset.panel.until(origin)
    values = {name: repair_signal(dataset, name, origin).values for name in known.values}
    panel = aggregate(replace(known, values=values, signal=signal), step)
    if donors is None:
        return panel
    if period_ends(donors.panel, step)[0] > origin:
        raise NotEnoughDataError(f"The donors' data starts after the forecast's origin, {origin.date()}.")
    donor_signal = signal if signal in donors.panel.values else donors.find_signal(None)
    return replace(panel, donors=history(donors, donor_signal, step, origin))


def reusable(panel: Panel, dataset: Dataset, donors: Dataset | None) -> Panel:
    """A `history` that can serve as a source. An earlier origin is then repaired afresh, and not with hindsight."""
    lent = reusable(panel.donors, donors, None) if panel.donors and donors else None
    return panel.with_donors(lent).remembering(partial(history, dataset, panel.signal, panel.step))
