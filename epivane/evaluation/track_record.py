"""How a model did in the rounds just before a forecast, judged only on what was known at its origin."""

from collections.abc import Sequence

import pandas as pd

from epivane.core.errors import EpivaneError
from epivane.core.progress import Progress, ignore_progress
from epivane.core.steps import Step
from epivane.evaluation.backtest import BASELINE, TASK, Backtest
from epivane.evaluation.replay import fit_and_replay
from epivane.evaluation.rounds import Rounds
from epivane.models.base import Model
from epivane.models.baselines import Baseline
from epivane.sources.dataset import Dataset
from epivane.sources.history import origins

ROUNDS = 12
REFIT_EVERY = 4  # rounds
COLUMNS = ("region", "origin", "step", "score", "baseline_score", "covered")


def recent_rounds(dataset: Dataset, signal: str, step: Step, origin: pd.Timestamp) -> list[list[pd.Timestamp]]:
    """Earlier origins, a week or a month apart, in blocks that share a fit. The newest block is first."""
    dates = origins(dataset, signal, step)
    newest_first = list(dates[dates <= origin][:: -step.per_week][1 : ROUNDS + 1])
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
    regions = tuple(dataset.places)  # a total has a track record too
    block = Rounds(dataset, signal, step, tuple(rounds), step.longest_horizon, regions=regions, known_until=known_until)
    [ours], [baseline] = (
        fit_and_replay(block, label, each, progress) for label, each in (("model", model), (BASELINE, Baseline()))
    )
    if reasons := [failure.reason for failure in ours.failures.values() if not failure.lacks_data]:
        raise EpivaneError(reasons[0])
    own, naive = (Backtest(block, [each]).task_scores for each in (ours, baseline))
    shared = own.merge(naive[[*TASK, "log_wis"]].rename(columns={"log_wis": "baseline_score"}))
    return shared.rename(columns={"log_wis": "score", "coverage_95": "covered"})[list(COLUMNS)]
