"""Which donors are most like a target, and whether they serve it better than donors drawn at random."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from epivane.analysis.answers import Answer, Answered, some, versus
from epivane.analysis.lending import lent, possible_donors
from epivane.analysis.transfer import borrow
from epivane.core.arrays import Floats, known_mean, lagged
from epivane.core.errors import NotEnoughDataError, SourceError, check_count
from epivane.core.panel import Panel
from epivane.evaluation.jobs import Job, baseline_job
from epivane.evaluation.relative import relative_scores
from epivane.evaluation.rounds import Rounds
from epivane.evaluation.study import BorrowingStudy
from epivane.models.base import Model
from epivane.models.catalog import DEFAULT_MODEL
from epivane.models.curves import Curves
from epivane.sources.policies import stringency

SUGGESTED, AT_RANDOM = "suggested donors", "random donors"
_COMPARED = 26  # weeks or months
_POLICY_SHARE = 1 / 3


def suggest_donors(rounds: Rounds, target: str) -> pd.DataFrame:
    """`donor, likeness, curves, policies`, best first, from nothing after the first round. 1 is alike.

    `curves` is the cosine of the two regions' growth over the last 26 periods. `policies` is 1 less the mean gap in
    their stringency, over 50 points; it is blank if the index cannot be had. Regions with no case yet are left out.
    """
    rounds = rounds.without_usual_donors()
    [target], origin = rounds.dataset.find_regions(target), rounds.origins[0]
    past = rounds.past(origin)
    theirs = lent(past, possible_donors(rounds, [target]))
    own, others = _growth(past.select([target]))[0], _growth(theirs)
    norms = np.linalg.norm(others, axis=1) * np.linalg.norm(own)
    table = pd.DataFrame({"donor": theirs.regions, "curves": others @ own / np.where(norms > 0, norms, np.nan)})
    table["policies"] = np.nan
    with suppress(SourceError):
        table["policies"] = _policy_likeness(rounds, target, theirs.regions)
    table = table[np.nansum(theirs.target, axis=1) > 0]
    # The two spread differently, so each counts by its rank. An unknown one ranks in the middle.
    ranks = table[["curves", "policies"]].rank(pct=True).dropna(axis="columns", how="all").fillna(0.5)
    if ranks.empty:
        raise NotEnoughDataError(
            f"Up to {origin.date()}, {target} has neither a curve nor policies to match donors by."
        )
    weights = pd.Series({"curves": 1 - _POLICY_SHARE, "policies": _POLICY_SHARE})[ranks.columns]
    table.insert(1, "likeness", ranks @ weights / weights.sum())
    return table.sort_values("likeness", ascending=False, kind="stable", ignore_index=True)


def _growth(panel: Panel) -> Floats:
    """Over two periods, which steadies it: (regions, periods), 0 where unknown."""
    logs = Curves.of(panel).logs
    recent = np.nan_to_num(logs - lagged(logs, 2)).clip(-2, 2)[:, -_COMPARED:]
    return np.pad(recent, ((0, 0), (_COMPARED - recent.shape[1], 0)))


def _policy_likeness(rounds: Rounds, target: str, donors: Sequence[str]) -> Floats:
    last = rounds.origins[0]
    first = last - pd.Timedelta(weeks=_COMPARED)
    own = stringency(rounds.dataset, first, last).reindex(columns=[target])
    theirs = stringency(rounds.donors or rounds.dataset, first, last).reindex(own.index, columns=list(donors))
    return 1 - known_mean(np.abs(theirs.to_numpy(np.float64) - own.to_numpy(np.float64)), axis=0) / 50


class DonorTrial(Answered):
    def __init__(self, study: DonorStudy, parts: Sequence[Any]) -> None:
        super().__init__(replace(study.rounds, regions=study.rounds.scored_regions), parts)
        self.study = study

    @cached_property
    def sets(self) -> pd.DataFrame:
        """The columns of `relative` for each set of donors, best first, and who is in it if there is one target."""
        table = self.relative().sort_values("ratio", ignore_index=True)
        members = {label: ", ".join(donors) for sets in self.study.sets.values() for label, donors in sets.items()}
        return table.assign(donors=table["model"].map(members)) if len(self.study.sets) == 1 else table

    @cached_property
    def against_random(self) -> pd.Series:
        """The suggested donors' error over the mean of the random sets'."""
        scores = self.side_by_side()
        both = pd.DataFrame(
            {AT_RANDOM: scores.filter(like=AT_RANDOM).mean(axis="columns"), SUGGESTED: scores[SUGGESTED]}
        )
        return relative_scores(both.dropna(), AT_RANDOM, self.rounds.overlap).iloc[1]

    def conclude(self) -> Answer | None:
        randoms = [model for model in self.models if model.startswith(AT_RANDOM) and self.has(SUGGESTED, model)]
        if not randoms:
            return None
        beaten = sum(self.difference(SUGGESTED, model)["ratio"] < 1 for model in randoms)
        names = [sets[SUGGESTED] for sets in self.study.sets.values()]
        subject = some(names[0]) if len(names) == 1 else "They"
        # The random sets show what luck can do, in the choice of donors and in training alike.
        chance = (len(randoms) - beaten + 1) / (len(randoms) + 1)
        return Answer(
            f"The suggested donors beat {beaten} of {len(randoms)} random sets {self.place}. "
            f"A random choice would do as well {chance:.0%} of the time.",
            [
                f"{subject} {versus(self.against_random, 'the average random set')}.",
                self.against_baseline(SUGGESTED, "Borrowing from them"),
            ],
        )


@dataclass(frozen=True)
class DonorStudy(BorrowingStudy[DonorTrial]):
    """For each target, a model is trained on its `count` best suggestions, and others on as many random regions."""

    model: str | Model = DEFAULT_MODEL
    count: int = 3
    random_sets: int = 9

    @cached_property
    def suggestions(self) -> dict[str, pd.DataFrame]:
        return {target: suggest_donors(self.rounds, target) for target in self.rounds.scored_regions}

    @cached_property
    def sets(self) -> dict[str, dict[str, tuple[str, ...]]]:
        """By target and label."""
        check_count("count", self.count)
        check_count("random_sets", self.random_sets)
        sets = {}
        for target, table in self.suggestions.items():
            if len(table) <= self.count:
                raise NotEnoughDataError(
                    f"A choice of {self.count} donors needs more than {len(table)} to choose from."
                )
            random = np.random.default_rng([self.seed, self.rounds.dataset.panel.regions.index(target)])
            sets[target] = {SUGGESTED: tuple(table["donor"].iloc[: self.count])} | {
                f"{AT_RANDOM} {number}": tuple(random.choice(sorted(table["donor"]), self.count, False).tolist())
                for number in range(1, self.random_sets + 1)
            }
        return sets

    def jobs(self) -> list[Job]:
        model, jobs = self.trainable(self.model), []
        for block in self.rounds.blocks():
            jobs.append(baseline_job(block))
            jobs += [
                Job(label, borrow, replace(block, regions=(target,)), (label, model, donors, ()), effort=model.effort)
                for target, sets in self.sets.items()
                for label, donors in sets.items()
            ]
        return jobs

    def result(self, parts: Sequence[Any]) -> DonorTrial:
        return DonorTrial(self, parts)
