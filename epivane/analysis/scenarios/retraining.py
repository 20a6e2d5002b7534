"""Training a scenario's model on the data that it chooses, now and in the recent rounds."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from epivane.analysis.explaining.explanation import unfamiliar
from epivane.analysis.scenarios.scenario import Edit, Scenario
from epivane.analysis.situation import Situation
from epivane.core.errors import NotEnoughDataError
from epivane.core.forecast import Forecast
from epivane.core.panel import Panel
from epivane.core.progress import Progress
from epivane.evaluation.jobs import Job
from epivane.evaluation.rounds import Rounds
from epivane.evaluation.track_record import recent_rounds, score_rounds
from epivane.models.base import Model


@dataclass(frozen=True)
class Recipe:
    """All of a scenario that a fit depends on."""

    model: Model
    regions: tuple[str, ...] = ()
    first: datetime.date | None = None
    last: datetime.date | None = None
    edits: tuple[Edit, ...] = ()
    is_personal: bool = field(default=False, compare=False)

    @classmethod
    def of(cls, scenario: Scenario, situation: Situation, standard: Model) -> Self:
        find = situation.dataset.find_regions
        edits = tuple(edit.changed(region=find(edit.region)[0]) for edit in scenario.edits)
        for edit in edits:
            edit.check(situation.truth)
        regions = tuple(sorted(find(scenario.train_on))) if scenario.train_on else ()
        recipe = cls(scenario.built(standard), regions, scenario.train_from, scenario.train_until, edits)
        return replace(recipe, is_personal=recipe != cls(standard))

    def taught(self, past: Panel) -> Panel:
        """Chosen regions count in training as donors do, or simulations would drown them."""
        taught = replace(past.select(self.regions), is_lent=True) if self.regions else past
        taught = taught.until(pd.Timestamp(self.last)) if self.last else taught
        if not self.first:
            return taught
        if (early := taught.dates < pd.Timestamp(self.first)).all():
            raise NotEnoughDataError(
                f"Training would start on {self.first}, after the data ends on {taught.last_date.date()}."
            )
        values = {name: array[:, np.count_nonzero(early) :] for name, array in taught.values.items()}
        return replace(taught, dates=taught.dates[~early], values=values)


def edited(panel: Panel, edits: tuple[Edit, ...]) -> Panel:
    for edit in edits:
        panel = edit.apply(panel)
    return panel


class Trained(NamedTuple):
    recipe: Recipe
    forecast: Forecast
    warnings: dict[str, list[str]]  # by region


class Scored(NamedTuple):
    recipe: Recipe
    truth_edits: tuple[Edit, ...]
    table: pd.DataFrame


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _EditedRounds(Rounds):
    edits: tuple[Edit, ...]
    truth_edits: tuple[Edit, ...]

    def past(self, origin: pd.Timestamp) -> Panel:
        return edited(super().past(origin), self.edits)

    @property
    def truth(self) -> Panel:
        return edited(super().truth, self.truth_edits)


def forecast_job(situation: Situation, recipe: Recipe) -> Job:
    everywhere, effort = situation.everywhere, recipe.model.effort
    if recipe.is_personal:
        return Job("the scenario", _retrain, everywhere, (recipe, situation.region), 0, True, effort)
    return Job("the standard forecast", _standard, everywhere, (recipe,), 0, effort=effort)


def record_jobs(situation: Situation, recipe: Recipe, truth_edits: tuple[Edit, ...] = ()) -> list[Job]:
    is_personal = recipe.is_personal or bool(truth_edits)
    title = f"the recent rounds of the {'scenario' if recipe.is_personal else 'standard forecast'}"
    return [
        Job(title, _score, block, (recipe, truth_edits), 0, is_personal, recipe.model.effort)
        for block in recent_rounds(situation)
    ]


def _standard(situation: Situation, recipe: Recipe, progress: Progress) -> Iterator[Trained]:
    yield Trained(recipe, situation.fitted(recipe.model, progress).predict(situation.known), {})


def _retrain(situation: Situation, recipe: Recipe, region: str, progress: Progress) -> Iterator[Trained]:
    history = edited(situation.known, recipe.edits)
    taught = recipe.taught(history)
    fitted = recipe.model.fit(taught, situation.horizon, progress)
    forecast = fitted.predict(history)
    warnings = unfamiliar(fitted, taught, history, region) if region in forecast.regions else []
    yield Trained(recipe, forecast, {region: warnings})


def _score(block: Rounds, recipe: Recipe, truth_edits: tuple[Edit, ...], progress: Progress) -> Iterator[Scored]:
    same = {each.name: getattr(block, each.name) for each in fields(block)}
    rounds = _EditedRounds(**same, edits=recipe.edits, truth_edits=truth_edits)
    yield Scored(recipe, truth_edits, score_rounds(rounds, recipe.model, progress, recipe.taught))
