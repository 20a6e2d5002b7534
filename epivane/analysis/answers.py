"""What a study found, in sentences."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from epivane.core.names import listed
from epivane.evaluation.backtest import BASELINE, Backtest
from epivane.evaluation.relative import Difference
from epivane.models.catalog import caveats

NO_CHANGE = "the no-change baseline"
HINDSIGHT = "The best of several is picked with hindsight, so it looks a little better than it will prove."
_MOST_NAMED = 5
_ENOUGH_SCORED = 0.8


@dataclass(frozen=True)
class Answer:
    headline: str
    details: Sequence[str] = ()
    warnings: Sequence[str] = ()

    def __str__(self) -> str:
        return " ".join([self.headline, *self.details, *self.warnings])


class Answered(Backtest, ABC):
    """A study's result."""

    @abstractmethod
    def conclude(self) -> Answer | None:
        """None while the forecasts that decide it are lacking."""

    @cached_property
    def answer(self) -> Answer:
        found = self.conclude() or Answer("There are not enough scored forecasts to give an answer.")
        if len(self.task_scores) and not self.task_scores["observed"].any():
            found = Answer(f"Every count {self.place} was 0 in these rounds, so they cannot tell models apart.")
        warnings = [*found.warnings, *caveats(self.models), *self._gaps(), *self._failures_in_words()]
        return Answer(found.headline, found.details, warnings)

    @property
    def has_news(self) -> bool:
        """Whether anything but the baseline has come."""
        return len(self.models) > 1

    @property
    def place(self) -> str:
        """Such as "in Tunisia" or "across 36 regions"."""
        regions = self.task_scores["region"].unique()
        if len(self.rounds.dataset.places) == 1:
            return "here"
        return f"in {listed(regions)}" if 0 < len(regions) <= 3 else f"across {len(regions)} regions"

    def has(self, *models: str) -> bool:
        """Whether they have all been scored on some one task."""
        return set(models) <= set(self.models) and bool(len(self.side_by_side()[list(models)].dropna()))

    def against_baseline(self, model: str, subject: str) -> str:
        return f"{subject} {versus(self.difference(model, BASELINE), NO_CHANGE)}."

    def _gaps(self) -> list[str]:
        """What even the baseline could not be scored on, for want of reports."""
        rounds, scored = self.rounds, self.task_scores[self.task_scores["model"] == BASELINE]
        done = sum(len(block.forecasts) + len(block.failures) for block in self.blocks if block.model == BASELINE)
        possible, cause = done * len(rounds.scored_regions) * rounds.horizon, "because counts are missing"
        sentences = []
        if done == len(rounds.origins) and (absent := set(rounds.regions or ()) - set(scored["region"])):
            sentences.append(f"Nothing could be scored in {some(sorted(absent))}, {cause}.")
        if 0 < len(scored) < _ENOUGH_SCORED * possible:
            sentences.append(
                f"Only {len(scored):,} of {possible:,} forecasts could be scored, {cause} or still to come."
            )
        return sentences

    def _failures_in_words(self) -> list[str]:
        """Models that lost as many rounds in the same way share a sentence."""
        lost = self.failures[self.failures["outcome"] != "skipped"].groupby(["model", "outcome"], sort=False)
        each = lost.agg(rounds=("origin", "nunique"), reason=("reason", "last")).reset_index()
        return [
            f"{some(rows['model'])} {'failed' if outcome == 'failed' else 'had too little data'} in {rounds} of "
            f"{len(self.rounds.origins)} rounds. {'For example: ' * (len(rows) > 1)}{rows['reason'].iloc[-1]}"
            for (outcome, rounds), rows in each.groupby(["outcome", "rounds"], sort=False)
        ]


def versus(row: pd.Series, other: str) -> str:
    """From a row of `relative`, such as "had 20% less error than lstm (95% interval: 31% less to 7% less)"."""
    if math.isnan(row["ratio"]):
        return f"cannot be compared with {other}, which has no error or no forecast here"
    error = f"{less_or_more(row['ratio'])} error"
    if row["difference"] == Difference.UNKNOWN:
        return f"had {error} than {other}, in too few rounds to tell that from chance"
    interval = f"95% interval: {less_or_more(row['lower'])} to {less_or_more(row['upper'])}"
    if row["difference"] == Difference.UNCLEAR:
        return f"had {error} than {other}, which is no clear difference ({interval})"
    return f"had {error} than {other} ({interval})"


def opening(row: pd.Series, better: str, worse: str, unclear: str) -> str:
    words = {Difference.BETTER: better, Difference.WORSE: worse, Difference.UNCLEAR: unclear}
    return words.get(row["difference"], "There is too little to tell")


def less_or_more(ratio: float) -> str:
    if ratio > 11:
        return "over 1,000% more"
    return f"{abs(ratio - 1):.{int(abs(ratio - 1) < 0.00995)}%} {'less' if ratio < 1 else 'more'}"


def some(names: Iterable[str]) -> str:
    names = list(names)
    if len(names) <= _MOST_NAMED:
        return listed(names)
    return listed([*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} others"])
