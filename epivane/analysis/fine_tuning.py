"""Is a quick update as good as retraining?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import pandas as pd

from epivane.analysis import wording
from epivane.analysis.answers import Answer, Answered, opening, versus
from epivane.analysis.wording import capitalised
from epivane.core.errors import NotEnoughDataError
from epivane.core.panel import Panel
from epivane.core.progress import Progress, portion
from epivane.evaluation.jobs import Job, baseline_job, for_all_regions
from epivane.evaluation.replay import Attempt, Block, attempt, fit, replay
from epivane.evaluation.rounds import Rounds, distinct_counts
from epivane.evaluation.study import Study
from epivane.models.base import Fitted, Model
from epivane.models.catalog import DEFAULT_MODEL

UNTOUCHED, HEAD_ONLY, ALL_LAYERS, FROM_SCRATCH = UPDATES = ("untouched", "head only", "all layers", "from scratch")
PERIODS = (1, 3, 5)
_CLOSE_ENOUGH = 0.1


class Updates(Answered):
    def __init__(self, study: FineTuningStudy, parts: Sequence[Any]) -> None:
        super().__init__(study.tested, parts)
        self.study = study

    @cached_property
    def updates(self) -> pd.DataFrame:
        """`update, periods`, with the columns of `relative`, and each update's seconds. All share one test."""
        rows = [
            (update, amount, self.study.label(update, amount)) for amount in self.study.amounts for update in UPDATES
        ]
        table = pd.DataFrame(rows, columns=["update", "periods", "model"]).merge(self.relative())
        return table.assign(seconds=table["model"].map(self.costs["seconds"]).where(table["update"] != UNTOUCHED, 0.0))

    @cached_property
    def layers(self) -> pd.DataFrame:
        """`layer, parameters`, and whether each update trains that layer."""
        layers = next((block.layers for block in self.blocks if block.model == UNTOUCHED), ())
        rows = [
            (f"{place}. {layer.kind}", layer.size, "trained" if layer.is_head else "frozen", "trained")
            for place, layer in enumerate(layers, 1)
        ]
        return pd.DataFrame(rows, columns=["layer", "parameters", HEAD_ONLY, ALL_LAYERS])

    def conclude(self) -> Answer | None:
        most = self.study.amounts[-1]
        _, head, whole, scratch = (self.study.label(update, most) for update in UPDATES)
        if not self.has(head, whole, scratch):
            return None
        row, seconds = self.difference(head, scratch), self.costs["seconds"]
        # That no difference is clear does not show that there is none.
        close = f"Yes, to within {_CLOSE_ENOUGH:.0%}" if row["upper"] <= 1 + _CLOSE_ENOUGH else None
        verdict = opening(row, "Yes, and better", close or "No", close or "These rounds cannot tell the two apart")
        if close and self.difference(UNTOUCHED, scratch)["upper"] <= 1 + _CLOSE_ENOUGH:
            verdict += ", but doing nothing was also about as good"
        return Answer(
            f"{verdict}. {capitalised(self.place)}, tuning only the head on {self.rounds.spell_weeks(most)} "
            f"{versus(row, 'retraining')}. "
            f"It took {seconds[head]:.2f} seconds against {seconds[scratch]:.2f}.",
            [
                f"Tuning all layers {versus(self.difference(whole, scratch), 'retraining')}.",
                f"The tuned head {versus(self.difference(head, UNTOUCHED), 'the untouched network')}.",
                self.against_baseline(head, "It"),
            ],
        )


@dataclass(frozen=True)
class FineTuningStudy(Study[Updates]):
    """Pre-train up to the first round, and update on the weeks or months after it, as many as each of `periods`.

    The test is the rounds from the end of the longest update. Nothing is trained again during it.
    """

    model: str | Model = DEFAULT_MODEL
    periods: Sequence[int] = PERIODS

    @property
    def amounts(self) -> tuple[int, ...]:
        return distinct_counts("periods", self.periods)

    @property
    def pretrained_until(self) -> pd.Timestamp:
        return self.rounds.origins[0]

    def updated_until(self, amount: int) -> pd.Timestamp:
        step = self.rounds.step
        return step.dates_after(self.pretrained_until, amount * step.per_week)[-1]

    @cached_property
    def tested(self) -> Rounds:
        first = self.updated_until(self.amounts[-1])
        if not (origins := tuple(origin for origin in self.rounds.origins if origin >= first)):
            raise NotEnoughDataError(
                f"Tuning runs to {wording.day(first)}, which leaves no round to test on. "
                "End the first training earlier, tune on less, or take more rounds if the data has them."
            )
        return replace(self.rounds, origins=origins, refit_every=len(origins))

    def label(self, update: str, amount: int) -> str:
        return update if update == UNTOUCHED else f"{update} ({self.rounds.spell_weeks(amount)})"

    def jobs(self) -> list[Job]:
        model, rounds, most_first = self.trainable(self.model), for_all_regions(self.tested), self.amounts[::-1]
        tunings = tuple(
            (self.label(update, amount), self.updated_until(amount), update == HEAD_ONLY)
            for amount in most_first
            for update in (HEAD_ONLY, ALL_LAYERS)
        )
        afresh = (
            Job(label, _retrain, rounds, (label, model, self.updated_until(amount)), effort=model.effort)
            for amount in most_first
            for label in [self.label(FROM_SCRATCH, amount)]
        )
        settings, effort = (model, self.pretrained_until, tunings), model.effort * (1 + len(tunings) / 10)
        tune = Job("pre-training and tuning", _tune, rounds, settings, 1 + len(tunings), effort=effort)
        return [baseline_job(self.tested), tune, *afresh]

    def result(self, parts: Sequence[Any]) -> Updates:
        return Updates(self, parts)


def _fit_until(rounds: Rounds, model: Model, date: pd.Timestamp, progress: Progress) -> Attempt[Fitted]:
    past = rounds.past(date)  # here, so that repairing it is not timed as training
    return fit(rounds, model, progress, lambda _: past)


def _retrain(rounds: Rounds, label: str, model: Model, date: pd.Timestamp, progress: Progress) -> Iterator[Block]:
    yield replay(rounds, label, _fit_until(rounds, model, date, portion(progress, 0, 2)), portion(progress, 1, 2))


def _tune(
    rounds: Rounds,
    model: Model,
    since: pd.Timestamp,
    tunings: Sequence[tuple[str, pd.Timestamp, bool]],
    progress: Progress,
) -> Iterator[Block]:
    parts = 2 * len(tunings) + 2
    pretrained = _fit_until(rounds, model, since, portion(progress, 0, parts))
    yield replay(rounds, UNTOUCHED, pretrained, portion(progress, 1, parts))

    def tune(past: Panel, head_only: bool, _: Panel, report: Progress) -> Fitted:
        return pretrained.value.tuned(past, since, head_only, report)

    for number, (label, until, head_only) in enumerate(tunings, 1):
        work = partial(tune, rounds.past(until), head_only)
        tuned = attempt(rounds, work, portion(progress, 2 * number, parts), after=[pretrained])
        yield replay(rounds, label, tuned, portion(progress, 2 * number + 1, parts))
