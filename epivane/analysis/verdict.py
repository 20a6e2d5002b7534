"""One series' recent rounds, summed up."""

from dataclasses import dataclass

import pandas as pd

FEWEST_ROUNDS = 3


@dataclass(frozen=True)
class Verdict:
    rounds: int
    forecasts: int
    covered: int  # by the 95% interval
    relative_score: float | None  # mean log-scale WIS over the baseline's; None if the baseline was exact


def verdict(scores: list[pd.DataFrame], region: str, horizon: int) -> Verdict | None:
    """From the tables of `score_rounds`; None if they hold too few rounds to judge by."""
    tables = [table[(table["region"] == region) & (table["step"] <= horizon)] for table in scores if len(table)]
    if not tables or (rows := pd.concat(tables))["origin"].nunique() < FEWEST_ROUNDS:
        return None
    baseline = rows["baseline_score"].sum()
    return Verdict(
        rounds=rows["origin"].nunique(),
        forecasts=len(rows),
        covered=int(rows["covered"].sum()),
        relative_score=float(rows["score"].sum() / baseline) if baseline else None,
    )
