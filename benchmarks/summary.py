"""The columns that every skill benchmark reports."""

from epivane.core.arrays import Floats
from epivane.evaluation.scores import covers, log_score, weighted_interval_score


def summarise(quantiles: Floats, baseline: Floats, truth: Floats) -> dict[str, float]:
    """Mean WIS over the baseline's on the same tasks, and coverage. Quantiles are (tasks, levels)."""
    return {
        "scored": len(truth),
        "log WIS": log_score(quantiles, truth).mean() / log_score(baseline, truth).mean(),
        "count WIS": weighted_interval_score(quantiles, truth).mean() / weighted_interval_score(baseline, truth).mean(),
        "50% held": covers(quantiles, truth, 50).mean(),
        "95% held": covers(quantiles, truth, 95).mean(),
    }
