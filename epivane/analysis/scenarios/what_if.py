"""A scenario's forecast over the standard one, and whether its training backtests better."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple, Self

import pandas as pd

from epivane.analysis import wording
from epivane.analysis.answers import Answer, opening, versus
from epivane.analysis.outlook import Units
from epivane.analysis.scenarios.assumptions import Assumed, assume, check_assumptions
from epivane.analysis.scenarios.retraining import Recipe, Scored, Trained, edited, forecast_job, record_jobs
from epivane.analysis.scenarios.scenario import Scenario
from epivane.analysis.situation import Situation, fan, series_of
from epivane.analysis.verdict import FEWEST_ROUNDS, Verdict, verdict
from epivane.core.errors import InputError
from epivane.core.forecast import Forecast
from epivane.core.names import listed
from epivane.core.panel import Panel
from epivane.evaluation.backtest import BASELINE, TASK
from epivane.evaluation.jobs import Job
from epivane.evaluation.relative import relative_scores
from epivane.evaluation.study import Study
from epivane.evaluation.track_record import recent_rounds
from epivane.models.base import Model
from epivane.models.catalog import DEFAULT_MODEL

STANDARD, RETRAINED, CORRECTED = "Standard forecast", "Retrained", "As corrected"
MOST_COMPARED = 6
MOST_WITH_WIDE_BANDS = 2  # forecasts on one chart; more have their 50% ranges alone


class Course(NamedTuple):
    """One scenario, worked through."""

    scenario: Scenario
    recipe: Recipe
    history: Panel  # as edited
    unassumed: Forecast
    assumed: Assumed
    warnings: list[str]

    @property
    def differs(self) -> bool:
        return self.recipe.is_personal or bool(self.assumed.sentences)


@dataclass(frozen=True)
class WhatIf(Study["Outcome"]):
    """`model` makes the standard forecast. Only `scenario` is backtested; `others` are drawn beside it.

    `threshold` is a count in one period, such as capacity. Each forecast gets its chance of passing it.
    """

    scenario: Scenario = Scenario()  # noqa: RUF009, as it is frozen
    others: Sequence[Scenario] = ()
    model: str | Model = DEFAULT_MODEL
    threshold: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.threshold is not None and not (isinstance(self.threshold, Real) and 0 <= self.threshold < 1e15):
            raise InputError(f"The threshold must be a count, not {self.threshold!r}.")

    @property
    def situation(self) -> Situation:
        return Situation.of(self.rounds)

    @cached_property
    def standard(self) -> Recipe:
        return Recipe(self.seeded(self.model))

    @cached_property
    def recipes(self) -> dict[Scenario, Recipe]:
        scenarios = [self.scenario, *self.others]
        if not all(isinstance(each, Scenario) for each in scenarios):
            raise InputError("Give scenarios as epivane.Scenario(...).")
        if len({STANDARD, *(each.name for each in scenarios)}) <= len(scenarios):
            raise InputError(f"Each scenario needs a name of its own, other than {STANDARD!r}.")
        for each in scenarios:
            check_assumptions(each, self.situation)
        return {each: Recipe.of(each, self.situation, self.standard.model) for each in scenarios}

    def in_region(self, region: str) -> Self:
        return replace(self, rounds=replace(self.rounds, regions=(region,)))

    def jobs(self) -> list[Job]:
        own = self.recipes[self.scenario]
        jobs = [
            forecast_job(self.situation, recipe) for recipe in dict.fromkeys([self.standard, *self.recipes.values()])
        ]
        tested = dict.fromkeys([own, self.standard])
        return jobs + [job for recipe in tested for job in record_jobs(self.situation, recipe, own.edits)]

    def result(self, parts: Sequence[Any]) -> Outcome:
        return Outcome(self, parts)


class Outcome:
    def __init__(self, study: WhatIf, parts: Sequence[Any]) -> None:
        self.study, self.situation = study, study.situation
        self._trained = {part.recipe: part for part in parts if isinstance(part, Trained)}
        self._scored = [part for part in parts if isinstance(part, Scored)]

    @property
    def is_ready(self) -> bool:
        """Whether the scenario's forecast and the standard one have come."""
        return {self.study.standard, self.study.recipes[self.study.scenario]} <= self._trained.keys()

    @property
    def standard(self) -> Forecast:
        return self.situation.own(self._trained[self.study.standard].forecast)

    @property
    def forecast(self) -> Forecast:
        return self.course.assumed.forecast

    @property
    def course(self) -> Course:
        return self.courses[0]

    @cached_property
    def courses(self) -> list[Course]:
        situation, courses = self.situation, []
        for scenario, recipe in self.study.recipes.items():
            if trained := self._trained.get(recipe):
                history, own = edited(situation.truth, recipe.edits), trained.forecast.select([situation.region])
                assumed = assume(scenario, situation, own, history)
                warnings = [*trained.warnings.get(situation.region, ()), *assumed.warnings]
                courses.append(Course(scenario, recipe, history, situation.own(own), assumed, warnings))
        return courses

    @property
    def curve(self) -> pd.DataFrame:
        """The situation's, with the scenario's corrections."""
        curve = self.situation.curve()
        corrected = series_of(self.course.history, self.situation.region, CORRECTED).dropna()
        changed = corrected.merge(curve, on="date", suffixes=("", "_before")).query("value != value_before")
        return pd.concat([curve, changed[list(curve)]], ignore_index=True)

    @property
    def fans(self) -> pd.DataFrame:
        shown = [course for course in self.courses if course.differs or course is not self.course]
        own = [fan(course.scenario.name, course.assumed.forecast, course.history) for course in shown]
        return pd.concat([fan(STANDARD, self.standard, self.situation.truth), *own], ignore_index=True)

    @cached_property
    def table(self) -> pd.DataFrame:
        """For each forecast: the end's `expected, lower, upper`, its `chance` of passing the threshold, what its
        assumptions `added`, and its `changes`."""
        figures = ["expected", "lower", "upper"]
        rows = [{"name": STANDARD, **self.situation.outlook(self.standard)[figures].to_dict()}]
        rows[0]["chance"] = self.chance(self.standard)
        for course in self.courses:
            row = {"name": course.scenario.name, **self.figures(course)[figures].to_dict()}
            row["chance"] = self.chance(course.assumed.forecast)
            if course.assumed.sentences:
                row |= dict(zip(("added_lower", "added", "added_upper"), course.assumed.added, strict=True))
            if course.differs or course is not self.course:
                rows.append(row | {"changes": " ".join(self.changes(course))})
        return pd.DataFrame(
            rows, columns=["name", *figures, "chance", "added", "added_lower", "added_upper", "changes"]
        )

    def chance(self, forecast: Forecast) -> float:
        """That any period within the horizon is above the threshold. NaN without one."""
        return math.nan if self.study.threshold is None else Units().chance_of_passing(forecast, self.study.threshold)

    @property
    def chances(self) -> list[str]:
        """A sentence, if there is a threshold."""
        if self.study.threshold is None:
            return []
        situation, chances = self.situation, self.table.set_index("name")["chance"].map(wording.chance)
        each = listed([f"{chance} ({name})" for name, chance in chances.items()])
        return [
            f"The chance that any {situation.step} up to {wording.day(situation.end)} passes "
            f"{wording.amount(f'{self.study.threshold:,.12g}', situation.measure)} is "
            f"{each if len(chances) > 1 else chances.iloc[0]}."
        ]

    def figures(self, course: Course) -> pd.Series:
        return self.situation.outlook(course.assumed.forecast, course.history)

    def changes(self, course: Course) -> list[str]:
        assumptions = [f"Assumed: {sentence}." for sentence in course.assumed.sentences]
        return assumptions + course.scenario.training_in_words(self.study.standard.model)

    def scores(self, recipe: Recipe) -> list[pd.DataFrame] | None:
        """None until all the recent rounds are in."""
        tables = [part.table for part in self._scored if part.recipe == recipe]
        return tables if len(tables) == len(recent_rounds(self.situation)) else None

    @property
    def verdict(self) -> Verdict | None:
        return verdict(self.scores(self.course.recipe) or [], self.situation.region, self.situation.horizon)

    @cached_property
    def is_untestable(self) -> bool:
        """Whether it scores just as the standard forecast does, as when only the latest report is corrected."""
        own, standard = self.scores(self.course.recipe), self.scores(self.study.standard)
        return bool(own and standard and self.course.recipe.is_personal and pd.concat(own).equals(pd.concat(standard)))

    @cached_property
    def backtest(self) -> pd.DataFrame:
        """`where`, and `relative_scores` against the standard forecast, on the tasks that both have."""
        situation, recipe = self.situation, self.course.recipe
        own, standard = self.scores(recipe), self.scores(self.study.standard)
        if not (own and standard and recipe.is_personal) or self.is_untestable:
            return pd.DataFrame()
        ours, theirs = (
            pd.concat(tables).query("step <= @situation.horizon", local_dict={"situation": situation}).set_index(TASK)
            for tables in (own, standard)
        )
        scores = pd.DataFrame({STANDARD: theirs["score"], RETRAINED: ours["score"], BASELINE: ours["baseline_score"]})
        scores, overlap = scores.dropna(), -(-situation.horizon // situation.step.per_week)
        regions = scores.index.get_level_values("region")
        places = {f"in {situation.region}": regions == situation.region}
        if len(situation.dataset.parts) > 1:
            places["across all regions"] = regions.isin(situation.dataset.parts)
        tables = [
            relative_scores(scores[rows], STANDARD, overlap).assign(where=where)
            for where, rows in places.items()
            if scores[rows].index.get_level_values("origin").nunique() >= FEWEST_ROUNDS
        ]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()

    def effect(self, who: str = "You assume") -> str:
        """What the assumptions are, and what they add or avert."""
        situation, assumed = self.situation, self.course.assumed
        scenario = self.course.scenario
        sign = -1 if (assumed.added[1] or assumed.added.sum() or scenario.transmission or scenario.reporting) < 0 else 1
        lower, median, upper = sorted(sign * assumed.added)
        if self.course.history.is_level:
            verb, when = "lowers it by" if sign < 0 else "raises it by", situation.when
        else:
            verbs = ("averts", "adds") if not scenario.reporting else ("takes away", "adds")
            verb, when = verbs[sign > 0], f"up to {wording.day(situation.end)}"
        amount = situation.amount(median) + " as reported" * bool(scenario.reporting)
        alone = situation.figure(situation.outlook(self.course.unassumed, self.course.history)["expected"])
        return (
            f"{who} that {', and that '.join(assumed.sentences)}. That {verb} {amount} {when} "
            f"(95% range: {situation.figure(lower)} to {situation.figure(upper)})."
        ) + f" Without it, the changes to the data and the training give {alone}." * self.course.recipe.is_personal

    @property
    def track_record(self) -> list[str]:
        """Empty until the recent rounds are in."""
        recipe = self.course.recipe
        if self.scores(recipe) is None or self.scores(self.study.standard) is None:
            return []
        if not self.verdict:
            return [f"There is too little history to judge the model by: it takes {FEWEST_ROUNDS} earlier forecasts."]
        sentences = []
        if self.is_untestable:
            sentences.append("None of the earlier rounds could see this change, so there is nothing to backtest.")
        elif len(self.backtest):
            here, *everywhere = (row for _, row in self.backtest[self.backtest["model"] == RETRAINED].iterrows())
            words = opening(here, "It backtests better", "It backtests worse", "It does not backtest clearly better")
            found = [f"{row['where']} it {versus(row, 'the standard forecast')}" for row in (here, *everywhere)]
            sentences.append(f"{words}: {'; '.join(found)}.")
        sentences.append(wording.track_record(self.verdict, recipe.model.name))
        if recipe.edits and not self.is_untestable:
            sentences.append("Both are scored on the data as edited. Edits made with hindsight flatter a backtest.")
        if self.course.assumed.sentences:
            sentences.append("The backtest leaves the assumed change out: nothing in the past can test it.")
        return sentences

    @cached_property
    def answer(self) -> Answer:
        situation, course = self.situation, self.course
        figures, standard = self.figures(course), situation.outlook(self.standard)["expected"]
        verb = "In this scenario, expect" if course.differs else "Expect"
        headline = (
            f"{verb} about {situation.amount(figures['expected'])} "
            f"in {situation.region} {situation.when}, with a 95% range of {situation.figure(figures['lower'])} to "
            f"{situation.figure(figures['upper'])}."
        )
        if not course.differs:
            unchanged = "Nothing is changed yet, so this is the standard forecast."
            return Answer(headline, [*self.chances, unchanged, *self.track_record])
        details = [self.effect()] if course.assumed.sentences else []
        headline += f" The standard forecast is {situation.figure(standard)}."
        return Answer(headline, [*self.chances, *details, *self.track_record], course.warnings)
