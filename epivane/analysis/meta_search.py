"""Which settings suit an ensemble's meta-learner, and do they still help on later dates?"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from epivane.analysis.answers import Answer, Answered, versus
from epivane.analysis.comparison import MODELS_COMPARED, Models
from epivane.analysis.ensemble import META_LEARNERS, EnsembleStudy, stack_block
from epivane.core.errors import NotEnoughDataError, check_count
from epivane.core.progress import Progress, portion
from epivane.evaluation.jobs import Job, baseline_job, for_all_regions
from epivane.evaluation.replay import Attempt, Block, attempt, fit
from epivane.evaluation.rounds import Rounds
from epivane.evaluation.search import BUDGET, GRID, Search, Searchable, importances, ranked, with_choice
from epivane.evaluation.study import Study
from epivane.models.regression import Examples
from epivane.models.stacking import Lesson, Stacking

SEARCHED = "best of the search"
WIDEST = 128  # units; one trial of the paper's widest LSTM takes minutes
_FEWEST_TRIALS = 8  # to tell which settings matter
_FEWEST_ORIGINS = 6  # one to start with, and one for each fold


@dataclass(frozen=True)
class Tried:
    row: Mapping[str, Any]


@dataclass(frozen=True)
class Importances:
    shares: Mapping[str, float]


class Searched(Answered):
    def __init__(self, study: MetaSearch, parts: Sequence[Any]) -> None:
        super().__init__(study.rounds, parts)
        self.study = study
        self._rows = [part.row for part in parts if isinstance(part, Tried)]
        self._shares = next((part.shares for part in parts if isinstance(part, Importances)), {})

    @property
    def has_news(self) -> bool:
        return bool(self._rows)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """Best first: `trial, layers, units, optimizer, dropout, r2, folds, outcome`."""
        if not self._rows:
            return pd.DataFrame()
        return ranked(self._rows).drop(columns="window").assign(trial=lambda table: table["trial"] + 1)

    @cached_property
    def importances(self) -> pd.DataFrame:
        """`setting, importance`, which adds up to 1. Empty under eight trials."""
        return pd.DataFrame(list(self._shares.items()), columns=["setting", "importance"])

    def conclude(self) -> Answer | None:
        if self.trials.empty or self.trials["folds"].iloc[0] == 0:
            return None
        best, usual = self.trials.iloc[0], self.study.ensemble.stack.name
        details = [
            f"It explained {max(best['r2'], 0):.0%} of the members' error in held-out folds (R² {best['r2']:.3f})."
        ]
        if self._shares:
            details.append(f"The setting that mattered most was {next(iter(self._shares))}.")
        if self.has(SEARCHED, usual):
            row = self.difference(SEARCHED, usual)
            details.append(f"On the later rounds {self.place}, it {versus(row, f'{usual} at its usual size')}.")
        return Answer(
            f"The best of {len(self.trials)} trial{'s' * (len(self.trials) > 1)} has {best['layers']} layers of "
            f"{best['units']} units, dropout {best['dropout']} and the optimizer {best['optimizer']}.",
            details,
        )


@dataclass(frozen=True)
class MetaSearch(Study[Searched]):
    """Ben Yahia et al.'s grid, searched on what was known at the first round. Its best is then backtested."""

    members: Models = MODELS_COMPARED
    meta_learner: str = META_LEARNERS[0]
    trials: int = BUDGET
    widest: int = WIDEST

    @cached_property
    def ensemble(self) -> EnsembleStudy:
        return EnsembleStudy(self.rounds, self.members, self.meta_learner, seed=self.seed)

    def jobs(self) -> list[Job]:
        check_count("trials", self.trials)
        check_count("widest", self.widest, least=min(GRID["units"]))
        settings = (self.ensemble.stack, self.trials, self.widest)
        # A trial's layers are of any width up to the widest, and most trials are pruned.
        effort = len(self.rounds.blocks()) * (self.ensemble.stack.effort + 1) + self.trials * (1 + self.widest / 128)
        return [
            *map(baseline_job, self.rounds.blocks()),
            Job("the search", _search, for_all_regions(self.rounds), settings, arms=2, effort=effort),
        ]

    def result(self, parts: Sequence[Any]) -> Searched:
        return Searched(self, parts)


def _search(
    rounds: Rounds, stack: Stacking, trials: int, widest: int, progress: Progress
) -> Iterator[Block | Tried | Importances]:
    # A meta-learner reads the members side by side, so it has no window.
    grid = {**GRID, "window": (1,), "units": tuple(units for units in GRID["units"] if units <= widest)}
    blocks, rows = rounds.blocks(), []
    for number, block in enumerate(blocks):
        report, learners = portion(progress, number, len(blocks)), list(stack.seeded.values())
        members = [
            fit(block, learner, portion(portion(report, 0, 5), place, len(learners)))
            for place, learner in enumerate(learners)
        ]
        lesson = attempt(block, stack.lesson, portion(report, 1, 5), after=members)
        if number == 0:
            search = Search(
                cast(Searchable, stack.meta_learner), _in_time_order(lesson), stack.plan(), stack.seed, grid=grid
            )
            for row in search.trials(trials, None, portion(report, 2, 5)):
                rows.append(row)
                yield Tried(row)
            if trials >= _FEWEST_TRIALS:
                yield Importances(importances(ranked(rows), grid))
        best = rows[ranked(rows)["trial"].iloc[0]]
        found = replace(stack, meta_learner=with_choice(search.architecture, best))
        yield stack_block(block, stack.name, stack, "adam", members, lesson, portion(report, 3, 5))
        yield stack_block(block, SEARCHED, found, best["optimizer"], members, lesson, portion(report, 4, 5))


def _in_time_order(lesson: Attempt[Lesson]) -> Callable[[int], Examples]:
    if lesson.failures:
        raise NotEnoughDataError(f"The search cannot start. {next(iter(lesson.failures.values())).reason}")
    examples, origins, _ = lesson.value
    if len(set(origins)) < _FEWEST_ORIGINS:
        raise NotEnoughDataError("The members have too few forecasts before the first round to search on. Start later.")
    order = np.argsort(origins, kind="stable")
    return lambda window: Examples(examples.inputs[order], examples.targets[order])
