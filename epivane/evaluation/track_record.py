"""How a model did in the rounds just before a forecast, judged only on what was known at its origin."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from epivane.core.errors import NotEnoughDataError
from epivane.core.forecast import Forecast
from epivane.core.panel import Panel
from epivane.core.progress import Progress, ignore_progress
from epivane.core.steps import WEEK, Step
from epivane.evaluation.scores import covers, log_score
from epivane.models.base import Model
from epivane.models.baselines import Baseline
from epivane.sources.dataset import Dataset
from epivane.sources.history import history, origins

ROUNDS = 12
REFIT_EVERY = 4  # rounds
COLUMNS = ("region", "origin", "step", "score", "baseline_score", "covered")


def recent_rounds(dataset: Dataset, signal: str, step: Step, origin: pd.Timestamp) -> list[list[pd.Timestamp]]:
    """Earlier origins, a week or a month apart, in blocks that share a fit. The newest block is first."""
    dates = origins(dataset, signal, step)
    stride = WEEK if step is Step.DAY else 1
    newest_first = list(dates[dates <= origin][::-stride][1 : ROUNDS + 1])
    return [newest_first[first : first + REFIT_EVERY][::-1] for first in range(0, len(newest_first), REFIT_EVERY)]


def score_rounds(
    dataset: Dataset,
    signal: str,
    step: Step,
    model: Model,
    rounds: Sequence[pd.Timestamp],
    known_until: pd.Timestamp,
    progress: Progress = ignore_progress,
) -> pd.DataFrame:
    """Fit at the first round with enough data, forecast from each, and score beside the baseline."""
    truth = history(dataset.only(signal), signal, step, known_until)
    fitted, tables = None, []
    for origin in rounds:
        past = history(dataset, signal, step, origin)
        try:
            fitted = fitted or model.fit(past, step.longest_horizon, progress)
            forecast = fitted.predict(past)
            baseline = Baseline().fit(past, step.longest_horizon).predict(past)
        except NotEnoughDataError:
            continue
        tables.append(_scores(forecast, baseline, truth))
        progress(1)
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=list(COLUMNS))


def _scores(forecast: Forecast, baseline: Forecast, truth: Panel) -> pd.DataFrame:
    regions = sorted(set(forecast.regions) & set(baseline.regions))
    observed = truth.select(regions).target[:, truth.dates.isin(forecast.dates)]  # (regions, steps known)
    rows, steps = np.nonzero(np.isfinite(observed))
    ours, theirs = (each.select(regions).quantiles[rows, steps] for each in (forecast, baseline))
    values = observed[rows, steps]
    columns = (
        pd.Index(regions)[rows],
        forecast.origin,
        steps + 1,
        log_score(ours, values),
        log_score(theirs, values),
        covers(ours, values, 95),
    )
    return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))
