"""One model's score over another's, on the tasks that they share, and whether the difference is clear."""

from enum import StrEnum
from functools import partial

import numpy as np
import pandas as pd

from epivane.core.arrays import Floats, known_mean
from epivane.evaluation.bootstrap import margin

_LEAST_DIFFERENCE = 0.01  # however steady, a smaller one is no reason to choose
_ALIKE = 1e-6
_TINY = 1e-12  # keeps an exact model's ratios finite; it cancels between the others


class Difference(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    UNCLEAR = "no clear difference"
    UNKNOWN = "too little to tell"
    REFERENCE = "reference"


def relative_scores(scores: pd.DataFrame, reference: str, overlap: int, by: str | None = None) -> pd.DataFrame:
    """The columns `[by], model, forecasts, ratio, lower, upper, difference`.

    `scores` has a row for each task, indexed by `origin` and `by` at least, and a column for each model.
    The ratio is the hubs' relative WIS: a model's geometric mean of its ratios to every model, each on the tasks
    that the two share, over the same for `reference`. With nothing missing it is the ratio of mean scores.
    """
    models = list(scores.columns)
    keys = [scores.index.get_level_values(name) for name in ([by] if by else [])]
    groups = [*(keys or [pd.Index(np.zeros(len(scores)))]), scores.index.get_level_values("origin")]
    known = scores.notna()
    counts, group_of = (grouped := known.groupby(groups)).sum(), grouped.ngroup().to_numpy()
    # (group and origin, 2, i, j): on the tasks that j has too, the sum of i's scores, and their number.
    sums = np.empty((len(counts), 2, len(models), len(models)))
    values, has = np.nan_to_num(scores.to_numpy(np.float64).T), known.to_numpy(bool).T
    for i, j in np.ndindex(len(models), len(models)):
        for part, terms in enumerate((values[i], has[i])):
            sums[:, part, i, j] = np.bincount(group_of, terms * has[j], len(counts))
    log_ratios = partial(_log_ratios, reference=models.index(reference))

    names, firsts = np.unique(counts.index.get_level_values(0), return_index=True)
    runs = np.split(sums, firsts[1:]) if len(names) else []
    ratio, half = (np.empty((len(runs), len(models))) for _ in range(2))
    for row, run in enumerate(runs):
        ratio[row], half[row] = log_ratios(run.sum(axis=0)), margin(run, log_ratios, overlap)
    # Rounds that are all alike, as where there are no cases, are one piece of evidence and not many.
    half[(half < _ALIKE) & (np.abs(ratio) > _ALIKE) & (ratio > np.log(_ALIKE))] = np.nan
    table = pd.DataFrame(
        {
            **({by: np.repeat(names, len(models))} if by else {}),
            "model": pd.array(models * len(names), "str"),
            "forecasts": counts.groupby(level=0).sum().to_numpy().ravel(),
            "ratio": np.exp(ratio).ravel(),
            "lower": np.exp(ratio - half).ravel(),
            "upper": np.exp((ratio + half).clip(max=100)).ravel(),
        }
    )
    cases = {
        Difference.REFERENCE: table["model"] == reference,
        Difference.BETTER: (table["upper"] < 1) & (table["ratio"] < 1 - _LEAST_DIFFERENCE),
        Difference.WORSE: (table["lower"] > 1) & (table["ratio"] > 1 + _LEAST_DIFFERENCE),
        Difference.UNCLEAR: table["lower"].notna(),
    }
    difference = np.select(list(cases.values()), [case.value for case in cases], Difference.UNKNOWN.value)
    return table.assign(difference=pd.array(difference, "str"))


def _log_ratios(totals: Floats, reference: int) -> Floats:
    """From (..., sums or meetings, i, j). NaN for a model that never met the reference, or where that was exact."""
    sums, meetings = np.moveaxis(totals, -3, 0)
    logs = np.log(sums + _TINY)
    skill = known_mean(np.where(meetings > 0, logs - logs.swapaxes(-1, -2), np.nan), axis=-1)
    return np.where(sums[..., reference, :] > 0, skill - skill[..., reference, None], np.nan)
