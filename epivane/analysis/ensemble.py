"""Does combining models help?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from epivane.analysis.answers import Answer, Answered, opening, versus
from epivane.analysis.comparison import MODELS_COMPARED, Models, labelled
from epivane.core.errors import InputError
from epivane.core.forecast import Forecast
from epivane.core.names import match_name
from epivane.core.panel import Panel
from epivane.core.progress import Progress, portion
from epivane.evaluation.backtest import BASELINE
from epivane.evaluation.jobs import Job, baseline_job, for_all_regions
from epivane.evaluation.replay import Attempt, Block, attempt, fit, replay
from epivane.evaluation.rounds import Rounds
from epivane.evaluation.study import Study
from epivane.models.base import Fitted
from epivane.models.published import BEN_YAHIA_NETWORKS
from epivane.models.stacking import META_LEARNER, Lesson, Stacking
from lightning_modules.schedule import Optimizer

MEDIAN_OF_MEMBERS = "plain median"
META_LEARNERS = ("dnn", "cnn", "lstm")


class Ensembles(Answered):
    def __init__(self, study: EnsembleStudy, parts: Sequence[Any]) -> None:
        super().__init__(study.rounds, parts)
        self.study = study

    @property
    def best_member(self) -> str | None:
        """With hindsight: nobody could have known which it would be."""
        ranked = self.scores.loc[self.scores["forecasts"] > 0, "model"]
        return next((model for model in ranked if model in self.study.contenders), None)

    def conclude(self) -> Answer | None:
        best, stack = self.best_member, self.study.stack.name
        if best is None or not self.has(best, MEDIAN_OF_MEMBERS):
            return None
        member = f"the best member, {best}"
        median = f"The plain median {versus(self.difference(MEDIAN_OF_MEMBERS, best), member)}."
        if not self.has(best, stack):
            return Answer(median)
        row = self.difference(stack, best)
        fits = [block for block in self.blocks if block.model == stack and block.forecasts]
        untaught = any(META_LEARNER not in [layer.kind for layer in block.layers] for block in fits)
        verdict = opening(row, "Stacking helped", "Stacking hurt", "Stacking did not clearly help")
        return Answer(
            f"{verdict} {self.place}: {stack} {versus(row, member)}.",
            [
                f"It {versus(self.difference(stack, MEDIAN_OF_MEMBERS), 'the plain median')}.",
                self.against_baseline(stack, "It"),
                median,
                "The best member is picked with hindsight, so matching it is already worth something.",
            ],
            ["A fit had too little history to teach a meta-learner, so its stacks are the members' mean."] * untaught,
        )


@dataclass(frozen=True)
class EnsembleStudy(Study[Ensembles]):
    """All three meta-learners are trained, on the same members. The answer is about `meta_learner`."""

    members: Models = MODELS_COMPARED
    meta_learner: str = META_LEARNERS[0]

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "meta_learner", match_name(self.meta_learner, META_LEARNERS, "meta-learner"))

    @cached_property
    def contenders(self) -> tuple[str, ...]:
        return tuple(labelled(self.members))

    @cached_property
    def stack(self) -> Stacking:
        """The chosen one, as a model that forecasts like any other."""
        return self.stacked(self.meta_learner)

    def stacked(self, kind: str) -> Stacking:
        members = labelled(self.members)
        if len(members) < 2:
            raise InputError("An ensemble needs two members or more.")
        if taken := [label for label in members if label == MEDIAN_OF_MEMBERS or label.startswith("stacking-")]:
            raise InputError(f"{taken[0]} is what the members are combined into, so it cannot be one of them.")
        return Stacking(learners=tuple(members.values()), meta_learner=BEN_YAHIA_NETWORKS[kind], seed=self.seed)

    def jobs(self) -> list[Job]:
        settings = (self.contenders, tuple(map(self.stacked, META_LEARNERS)))
        arms, effort = len(self.contenders) + len(META_LEARNERS) + 1, self.stack.effort + len(META_LEARNERS)
        return [
            job
            for block in self.rounds.blocks()
            for job in (
                baseline_job(block),
                Job("members and meta-learners", _combine, for_all_regions(block), settings, arms, effort=effort),
            )
        ]

    def result(self, parts: Sequence[Any]) -> Ensembles:
        return Ensembles(self, parts)


def _combine(rounds: Rounds, labels: Sequence[str], stacks: Sequence[Stacking], progress: Progress) -> Iterator[Block]:
    members, blocks = [], []
    for number, (label, learner) in enumerate(zip(labels, stacks[0].seeded.values(), strict=True)):
        report = portion(portion(progress, 0, 3), number, len(labels))
        members.append(fit(rounds, learner, portion(report, 0, 2)))
        blocks.append(replay(rounds, label, members[-1], portion(report, 1, 2)))
        if label != BASELINE:  # that has a job of its own
            yield blocks[-1]
    yield _median_block(blocks)
    lesson = attempt(rounds, stacks[0].lesson, portion(progress, 1, 3), after=members)
    for number, stack in enumerate(stacks):
        report = portion(portion(progress, 2, 3), number, len(stacks))
        yield stack_block(rounds, stack.name, stack, "adam", members, lesson, report)


def stack_block(
    rounds: Rounds,
    label: str,
    stack: Stacking,
    optimizer: Optimizer,
    members: Sequence[Attempt[Fitted]],
    lesson: Attempt[Lesson],
    progress: Progress,
) -> Block:
    """What `stack.fit` would give, from members and a lesson that several meta-learners share."""

    def assemble(past: Panel, report: Progress) -> Fitted:
        parameters = stack.assemble([member.value.parameters for member in members], lesson.value, report, optimizer)
        return Fitted(stack, past.signal, past.step, rounds.horizon, past.last_seen, parameters)

    trained = attempt(rounds, assemble, portion(progress, 0, 2), after=[lesson])
    seconds = sum(member.seconds for member in members) + lesson.seconds + trained.seconds
    return replay(rounds, label, replace(trained, seconds=seconds), portion(progress, 1, 2))


def _median_block(members: Sequence[Block]) -> Block:
    """A round that any member failed has no median."""
    failures = {origin: failure for block in members for origin, failure in block.failures.items()}
    each = ([forecast for forecast in block.forecasts if forecast.origin not in failures] for block in members)
    medians = [median_of(forecasts) for forecasts in zip(*each, strict=True)]
    seconds = sum(block.seconds or 0 for block in members)
    return Block(MEDIAN_OF_MEMBERS, medians, failures, seconds, [layer for block in members for layer in block.layers])


def median_of(forecasts: Sequence[Forecast]) -> Forecast:
    """Quantile by quantile, as the hubs' ensembles are made, in the regions that they all have."""
    skipped = {region: reason for forecast in forecasts for region, reason in forecast.skipped.items()}
    shared = [forecast.select([each for each in forecasts[0].regions if each not in skipped]) for forecast in forecasts]
    quantiles = np.median([forecast.quantiles for forecast in shared], axis=0)
    return replace(shared[0], model=MEDIAN_OF_MEMBERS, quantiles=quantiles, skipped=skipped)
