"""Which model should I trust here?"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from epivane.analysis.answers import HINDSIGHT, NO_CHANGE, Answer, Answered, less_or_more, some, versus
from epivane.core.errors import InputError
from epivane.evaluation.backtest import BASELINE, Backtest
from epivane.evaluation.jobs import Job, baseline_job, model_job
from epivane.evaluation.phases import PHASES
from epivane.evaluation.relative import Difference
from epivane.evaluation.replay import Block
from epivane.evaluation.rounds import Rounds, distinct_counts
from epivane.evaluation.study import Study
from epivane.evaluation.submissions import Submission, as_blocks
from epivane.models.base import Model
from epivane.models.baselines import Baseline
from epivane.models.catalog import DEFAULT_MODEL, find_model
from epivane.models.settings import main_settings, with_settings

Models = str | Model | Iterable[str | Model] | Mapping[str, str | Model]

MODELS_COMPARED = (DEFAULT_MODEL, "indrnn", "straight-line")
WINDOWS = (2, 4, 8, 16)
_TOO_NARROW = 0.85  # of outcomes within the 95% range
_FEWEST_IN_PHASE = 10
_WORSE_ON_COUNTS = 1.05


class Leaderboard(Answered):
    def __init__(self, rounds: Rounds, blocks: Iterable[object], cautions: Sequence[str] = ()) -> None:
        super().__init__(rounds, blocks)
        self.cautions = cautions  # about other teams' forecasts

    @cached_property
    def answer(self) -> Answer:
        found = super().answer
        return replace(found, warnings=[*found.warnings, *self.cautions])

    @property
    def leader(self) -> str:
        return str(self.scores["model"].iloc[0])

    @cached_property
    def against_leader(self) -> pd.Series:
        return self.relative(self.leader).set_index("model")["difference"]

    @cached_property
    def by_region(self) -> pd.DataFrame:
        """`relative` in every region that was forecast, chosen or not."""
        with_totals = replace(self.rounds, regions=tuple(self.rounds.dataset.places))
        return Backtest(with_totals, self.blocks).relative(by="region")

    def conclude(self) -> Answer | None:
        ranked = self.scores[self.scores["forecasts"] > 0].set_index("model")
        if ranked.empty:
            return None
        best = next((str(model) for model in ranked.index if model != BASELINE), BASELINE)
        held = ranked["coverage_95"][best]
        coverage = f"The 95% range of {best} held in {held:.0%} of {ranked['forecasts'][best]:,} forecasts."
        if not self.has(best, BASELINE) or best == BASELINE:
            return Answer(f"Only {some(ranked.index)} has scores {self.place}.", [coverage])
        row = self.difference(best, BASELINE)
        winners = ranked.index[ranked["against_baseline"] == Difference.BETTER]
        if row["difference"] == Difference.BETTER:
            headline = f"{best} did best {self.place}. It {versus(row, NO_CHANGE)}."
        elif len(winners):
            headline = (
                f"{some(winners)} clearly beat {NO_CHANGE} {self.place}. {best} did best on average, but less "
                f"steadily: it {versus(row, 'the baseline')}."
            )
        else:
            beat = "beat" if self.leader == BASELINE else "clearly beat"
            headline = f"No model {beat} {NO_CHANGE} {self.place}. The best, {best}, {versus(row, 'the baseline')}."
        details = [*self._rivals(), *self._elsewhere()]
        if held < _TOO_NARROW:
            return Answer(headline, details, [f"{coverage} Allow for more than that range.", *self._flaws(best)])
        return Answer(headline, [*details, coverage], self._flaws(best))

    def _flaws(self, model: str) -> list[str]:
        """What a good mean can hide from someone who plans for a surge."""
        phases = self.by_phase[self.by_phase["phase"].isin(PHASES[:2]) & (self.by_phase["model"] == model)]
        phases = phases[phases["forecasts"] >= _FEWEST_IN_PHASE]
        flaws = [
            f"When counts were {row['phase']}, its 95% range held only {row['coverage_95']:.0%} of the time, and it "
            f"ran too {'low' if row['bias'] < 0 else 'high'}."
            for row in phases[phases["coverage_95"] < _TOO_NARROW].to_dict("records")
        ]
        scores = self.scores.set_index("model")
        on_logs, on_counts = scores["relative_log_wis"][model], scores["relative_wis"][model]
        if on_logs < 1 and on_counts > _WORSE_ON_COUNTS:
            flaws.append(
                f"In plain counts, where the largest regions and surges weigh most, {model} had "
                f"{less_or_more(on_counts)} error than the baseline."
            )
        return flaws

    def _rivals(self) -> list[str]:
        others = self.against_leader.drop(BASELINE)
        kinds = {Difference.UNCLEAR: "is not clearly ahead of", Difference.WORSE: "is clearly ahead of"}
        found = {words: others.index[others == kind] for kind, words in kinds.items()}
        return [f"{self.leader} {words} {some(names)}." for words, names in found.items() if len(names)]

    def _elsewhere(self) -> list[str]:
        """A few regions' rounds seldom settle anything."""
        if not self.rounds.regions:
            return []
        regions = self.everywhere.task_scores["region"].nunique()
        ranked = self.everywhere.relative().query("model != @BASELINE").sort_values("ratio")
        if regions <= len(self.rounds.regions):
            return []
        best = ranked.iloc[0]
        return [f"Across all {regions} regions the best was {best['model']}. It {versus(best, 'the baseline')}."]


@dataclass(frozen=True)
class Comparison(Study[Leaderboard]):
    """`models` may map labels to models, to compare several of one name. The baseline is always added."""

    models: Models = MODELS_COMPARED
    submissions: Sequence[Submission] = ()

    def jobs(self) -> list[Job]:
        # A block of every model before the next block, so that early results compare like with like.
        return [
            job
            for block in self.rounds.blocks()
            for job in (baseline_job(block), *(model_job(block, *each) for each in self.contenders.items()))
        ]

    def result(self, parts: Sequence[Any]) -> Leaderboard:
        blocks, cautions = self._submitted
        return Leaderboard(self.rounds, [*parts, *blocks], cautions)

    @cached_property
    def _submitted(self) -> tuple[list[Block], list[str]]:
        blocks, cautions = as_blocks(self.submissions, self.rounds, [BASELINE, *self.contenders])
        if blocks and not self.rounds.dataset.versions:
            cautions.append(
                f"If {some(block.model for block in blocks)} forecast in real time, the comparison favours epivane's "
                "models, which see the data as it was later revised."
            )
        return blocks, cautions

    @cached_property
    def contenders(self) -> dict[str, Model]:
        return {label: self.seeded(model) for label, model in labelled(self.models).items() if label != BASELINE}


class Sweep(Answered):
    @cached_property
    def by_window(self) -> pd.DataFrame:
        """`window`, with the columns of `relative` and the seconds of one fit."""
        table = self.relative().query("model != @BASELINE").join(self.costs["seconds"], on="model")
        table.insert(0, "window", table["model"].str.removeprefix("window ").astype(int))
        return table.sort_values("window", ignore_index=True)

    def conclude(self) -> Answer | None:
        ranked = self.by_window.dropna(subset="ratio").sort_values("ratio")
        if len(ranked) < 2:
            return next((Answer(self.against_baseline(model, model.capitalize())) for model in ranked["model"]), None)
        step = self.rounds.step if self.rounds.truth.is_level else self.rounds.step.spacing
        best, worst = (f"a window of {step.spell(window)}" for window in ranked["window"].iloc[[0, -1]])
        row = self.difference(*ranked["model"].iloc[[0, -1]])
        return Answer(
            f"The best was {best}: it {versus(row, f'the worst, {worst}')}.",
            [HINDSIGHT],
        )


@dataclass(frozen=True)
class WindowSweep(Study[Sweep]):
    """One model, reading more or fewer past periods."""

    model: str | Model = "indrnn"
    windows: Sequence[int] = WINDOWS

    def jobs(self) -> list[Job]:
        model = find_model(self.model)
        if not has_window(model):
            raise InputError(f"{model.name} has no window to vary. Choose one of the papers' networks.")
        sizes = distinct_counts("windows", self.windows)
        sized = {f"window {size}": with_settings(model, {"window": size}) for size in sizes}
        return Comparison(self.rounds, sized, seed=self.seed).jobs()

    def result(self, parts: Sequence[Any]) -> Sweep:
        return Sweep(self.rounds, parts)


def labelled(models: Models) -> dict[str, Model]:
    if isinstance(models, Mapping):
        pairs = [(str(label), find_model(model)) for label, model in models.items()]
    else:
        given = [models] if isinstance(models, str | Model) else models
        pairs = [(model.name, model) for model in map(find_model, given)]
    found: dict[str, Model] = {BASELINE: Baseline()}
    for label, model in pairs:
        if found.setdefault(label, model) != model:
            raise InputError(f"Two different models are called {label}. Give each a label: {{'mine': model, ...}}.")
    return {label: found[label] for label, _ in pairs}


def has_window(model: Model) -> bool:
    return "window" in main_settings(model)
