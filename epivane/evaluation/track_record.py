"""How a model did in the rounds just before a forecast, judged only on what was known at its origin."""

from collections.abc import Callable

import pandas as pd

from epivane.core.errors import EpivaneError
from epivane.core.panel import Panel
from epivane.core.progress import Progress, ignore_progress, portion
from epivane.evaluation.backtest import BASELINE, TASK, Backtest
from epivane.evaluation.replay import fit, replay
from epivane.evaluation.rounds import Rounds
from epivane.models.base import Model
from epivane.models.baselines import Baseline
from epivane.sources.history import origins

RECENT_ROUNDS = 12
ROUNDS_A_FIT = 4  # rounds
COLUMNS = ("region", "origin", "step", "score", "baseline_score", "covered")


def recent_rounds(now: Rounds) -> list[Rounds]:
    """The rounds before the last of `now`, a week or a month apart, in blocks that share a fit. The newest is first.

    They cover every horizon and region, a total included.
    """
    dataset, step, origin = now.dataset, now.step, now.origins[-1]
    dates = origins(dataset, now.signal, step)
    newest_first = list(dates[dates <= origin][:: -step.per_week][1 : RECENT_ROUNDS + 1])
    return [
        Rounds(
            dataset,
            now.signal,
            step,
            tuple(newest_first[first : first + ROUNDS_A_FIT][::-1]),
            step.longest_horizon,
            regions=tuple(dataset.places),
            donors=now.donors,
            known_until=origin,
        )
        for first in range(0, len(newest_first), ROUNDS_A_FIT)
    ]


def score_rounds(
    block: Rounds,
    model: Model,
    progress: Progress = ignore_progress,
    shown: Callable[[Panel], Panel] = lambda past: past,
) -> pd.DataFrame:
    """Fit on what is `shown` of the first round with enough data, forecast from each, and score beside the baseline."""
    ours = replay(block, "model", fit(block, model, portion(progress, 0, 2), shown), portion(progress, 2, 4))
    if reasons := [failure.reason for failure in ours.failures.values() if not failure.lacks_data]:
        raise EpivaneError(reasons[0])
    baseline = replay(block, BASELINE, fit(block, Baseline(), ignore_progress), portion(progress, 3, 4))
    own, naive = (Backtest(block, [each]).task_scores for each in (ours, baseline))
    shared = own.merge(naive[[*TASK, "log_wis"]].rename(columns={"log_wis": "baseline_score"}))
    return shared.rename(columns={"log_wis": "score", "coverage_95": "covered"})[list(COLUMNS)]
