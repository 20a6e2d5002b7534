"""Whose data can I borrow?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from epivane.analysis.answers import HINDSIGHT, Answer, Answered, opening, some, versus
from epivane.analysis.lending import lent, local, pooled, possible_donors
from epivane.core.errors import InputError
from epivane.core.panel import Panel
from epivane.core.progress import Progress, ignore_progress, portion
from epivane.evaluation.jobs import Job, baseline_job, fit_job
from epivane.evaluation.relative import Difference
from epivane.evaluation.replay import Arm, Block, attempt, fit, replay
from epivane.evaluation.rounds import Rounds, distinct_counts
from epivane.evaluation.study import BorrowingStudy
from epivane.models.base import Fitted, Model
from epivane.models.catalog import DEFAULT_MODEL

LOCAL, BORROWED, TUNED, POOLED = WAYS = ("local only", "borrowed as is", "borrowed then tuned", "pooled")
LENGTHS = (0, 4, 8, 16)  # weeks or months of local history

Regions = tuple[str, ...]
Labelled = tuple[tuple[str, int | None], ...]  # labels, each with its length of local history


class Gains(Answered):
    def __init__(self, study: TransferStudy, parts: Sequence[Any]) -> None:
        super().__init__(study.scored, parts)
        self.study = study

    @cached_property
    def gains(self) -> pd.DataFrame:
        """For each target and way of borrowing: its error over local only's, and `gain`, which is 1 less that.

        `local_history` is the weeks or months from the target's first case to the first round.
        """
        if LOCAL not in self.models:
            return pd.DataFrame(columns=["region", "model", "ratio", "difference", "gain", "local_history"])
        past = self.rounds.past(self.rounds.origins[0])
        since_first = pd.Series((np.fmax.accumulate(past.target, axis=1) > 0).sum(axis=1), past.regions)
        table = self.relative(LOCAL, "region", [way for way in WAYS if way in self.models])
        started = table.loc[(table["model"] == LOCAL) & (table["forecasts"] > 0), "region"]
        table = table[table["region"].isin(started) & (table["model"] != LOCAL)].reset_index(drop=True)
        return table.assign(
            gain=1 - table["ratio"], local_history=table["region"].map(since_first // past.step.per_week)
        )

    @cached_property
    def by_history(self) -> pd.DataFrame:
        """`way, length`, with the columns of `relative`, and the `gain` over local only with that same history."""
        rows = [(way, length, self.study.label(way, length)) for length in self.study.histories for way in WAYS]
        table = pd.DataFrame(rows, columns=["way", "length", "model"]).merge(self.relative())
        gains = [
            1 - self.difference(model, self.study.label(LOCAL, None if pd.isna(length) else int(length)))["ratio"]
            for model, length in zip(table["model"], table["length"], strict=True)
        ]
        return table.assign(gain=np.array(gains, np.float64))

    def conclude(self) -> Answer | None:
        rows = {way: self.difference(way, LOCAL) for way in WAYS[1:] if self.has(way, LOCAL)}
        if not rows:
            return None
        best, *others = sorted(rows, key=lambda way: rows[way]["ratio"])
        donors = self.study.lenders
        lenders = some(donors) if len(donors) <= 3 else f"{len(donors)} regions"
        if self.rounds.donors and (theirs := self.rounds.past(self.rounds.origins[-1]).donors):
            lenders += f" ({theirs.signal})"
        verdict = opening(
            rows[best],
            f"Borrowing from {lenders} helped {self.place}",
            f"Borrowing from {lenders} hurt {self.place}",
            f"Borrowing from {lenders} brought no clear gain {self.place}",
        )
        details = self._with_less_history(best) or [f"{way.capitalize()} {versus(rows[way], LOCAL)}." for way in others]
        details.append(self.against_baseline(best, best.capitalize()))
        if (targets := self.gains["region"].nunique()) > 1:
            own = self.gains[self.gains["model"] == best]
            clearly = (own["difference"] == Difference.BETTER).sum()
            gained = (own["gain"] > 0).sum()
            details.append(
                f"{best.capitalize()} beat local only in {gained} of {targets} targets, clearly in {clearly}."
            )
        harmed = self.gains[self.gains["difference"] == Difference.WORSE].groupby("model", sort=False)["region"]
        warnings = [f"{str(way).capitalize()} clearly hurt in {some(regions)}." for way, regions in harmed]
        if targets > 1 and (worse := [way for way in rows if rows[way]["difference"] == Difference.WORSE]):
            warnings.insert(0, f"Over all the targets, a local model was clearly better than: {'; '.join(worse)}.")
        headline = f"{verdict}. The best way, {best}, {versus(rows[best], LOCAL)}."
        return Answer(headline, [*details, HINDSIGHT], warnings)

    def _with_less_history(self, way: str) -> list[str]:
        sentences = []
        for length in self.study.histories[1:]:
            if self.has(*(pair := [self.study.label(each, length) for each in (way, LOCAL)])):
                history = f"{self.rounds.spell_weeks(length)} of" if length else "no"
                sentences.append(
                    f"With {history} local history to learn from, it {versus(self.difference(*pair), LOCAL)}."
                )
        return sentences


@dataclass(frozen=True)
class TransferStudy(BorrowingStudy[Gains]):
    """The rounds' regions are the targets. `donors` are regions of the same source, or of the rounds' donor source.

    With no `donors`, all the other regions lend. For each of `lengths`, all is done again with only that many weeks
    or months of the targets' own past to learn from.
    """

    donors: Sequence[str] | str | None = None
    model: str | Model = DEFAULT_MODEL
    lengths: Sequence[int] = ()

    @cached_property
    def scored(self) -> Rounds:
        return replace(self.rounds, regions=self.rounds.scored_regions)

    @cached_property
    def lenders(self) -> Regions:
        if self.donors is None:
            return tuple(possible_donors(self.rounds, self.rounds.scored_regions))
        donors = tuple((self.rounds.donors or self.rounds.dataset).find_regions(self.donors))
        if not self.rounds.donors and len(donors) == 1 and donors == self.rounds.regions:
            raise InputError(f"{donors[0]} cannot borrow from itself. Choose another donor or target.")
        return donors

    @property
    def histories(self) -> tuple[int | None, ...]:
        return (None, *(distinct_counts("lengths", self.lengths, least=0) if np.size(self.lengths) else ()))

    def label(self, way: str, length: int | None) -> str:
        return way if length is None or way == BORROWED else f"{way} (history of {length})"

    def jobs(self) -> list[Job]:
        model, targets, jobs = self.trainable(self.model), self.rounds.scored_regions, []
        tunings = tuple((self.label(TUNED, length), length) for length in self.histories)
        borrowing = (BORROWED, model, self.lenders, tunings)
        for block in self.scored.blocks():
            rest = []
            for length in self.histories:
                pooling, alone = self.label(POOLED, length), self.label(LOCAL, length)
                first, *others = (local_job(block, target, alone, model, length) for target in targets)
                rest += [
                    first,
                    Job(pooling, _pool, block, (pooling, model, self.lenders, length), effort=model.effort),
                    *others,
                ]
            # One local model goes first, since there is no answer without one.
            effort = model.effort * (1 + len(targets) * len(tunings) / 10)
            borrowed = Job(BORROWED, borrow, block, borrowing, 1 + len(tunings), effort=effort)
            jobs += [baseline_job(block), rest[0], borrowed, *rest[1:]]
        return jobs

    def result(self, parts: Sequence[Any]) -> Gains:
        return Gains(self, parts)


def borrow(
    rounds: Rounds, label: str, model: Model, donors: Regions, tunings: Labelled, progress: Progress
) -> Iterator[Block]:
    """Each target is forecast from its own curve alone, as it is by a local model."""
    targets, first, rest = rounds.scored_regions, portion(progress, 0, 2), portion(progress, 1, 2)
    borrowed = fit(rounds, model, first, lambda past: lent(past, donors))

    def tune(target: str, length: int | None, past: Panel, report: Progress) -> Fitted:
        own = local(past, [target], length)
        return borrowed.value.tuned(own, own.dates[0], True, report)

    for number, target in enumerate(targets):
        own, report = replace(rounds, regions=(target,)), portion(rest, number, len(targets))
        yield replay(own, label, borrowed, ignore_progress, [target])
        for name, length in tunings:
            tuned = attempt(own, partial(tune, target, length), report, after=[borrowed])
            yield replay(own, name, tuned, ignore_progress, [target])
        report(1)


def _pool(
    rounds: Rounds, label: str, model: Model, donors: Regions, length: int | None, progress: Progress
) -> Iterator[Block]:
    def together(past: Panel) -> Panel:
        return pooled(past, rounds.scored_regions, donors, length)

    trained = fit(rounds, model, portion(progress, 0, 2), together)
    yield replay(rounds, label, trained, portion(progress, 1, 2), together(rounds.past(rounds.origins[-1])).regions)


def local_job(block: Rounds, target: str, label: str, model: Model, length: int | None = None) -> Job:
    """The target's own model, which sees no other region."""
    return fit_job(f"{label} in {target}", Arm(replace(block, regions=(target,)), label, model, _Own(target, length)))


@dataclass(frozen=True)
class _Own:
    target: str
    length: int | None

    def __call__(self, past: Panel) -> Panel:
        return local(past, [self.target], self.length)
