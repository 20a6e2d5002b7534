"""A scenario: how training, the data and the future differ from those of the standard forecast."""

from dataclasses import replace
from typing import Annotated, Literal, Self, get_args

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from epivane.analysis import wording
from epivane.analysis.answers import some
from epivane.analysis.renewal import Timing
from epivane.core.arrays import is_whole
from epivane.core.errors import InputError
from epivane.core.names import listed
from epivane.core.panel import Panel
from epivane.core.records import Day, Line, Name, Record
from epivane.models.base import Model
from epivane.models.catalog import find_model
from epivane.models.settings import with_settings
from epivane.models.wrapping import reseeded

Action = Literal["leave-out", "multiply", "set"]
ACTIONS: tuple[Action, ...] = get_args(Action)
MOST_EDITS, LONGEST_NAME = 20, 60
TRANSMISSION, REPORTING = range(-100, 101), range(-100, 401)  # percent
SEEDS = range(10_000)
SETTINGS = {"window": range(1, 53), "width": range(1, 257), "members": range(1, 21), "training_steps": range(10, 2001)}


def _within(allowed: range) -> object:
    return Field(ge=allowed[0], le=allowed[-1])


class Edit(Record):
    """Changes every period that has a day from `first` to `last`, after the usual repairs."""

    region: Name
    first: Day
    last: Day
    action: Action = "leave-out"
    value: Annotated[float, Field(ge=0, le=1e12)] | None = None  # the factor, or each period's count

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.last < self.first:
            raise ValueError(f"The stretch ends on {self.last}, before it starts on {self.first}")
        if (self.value is None) != (self.action == "leave-out"):
            raise ValueError("Give a value to multiply by or to set, and none to leave a stretch out")
        return self

    def periods(self, panel: Panel) -> np.ndarray:
        starts = panel.dates.shift(-1, panel.step.frequency) + pd.Timedelta(days=1)
        return (panel.dates >= pd.Timestamp(self.first)) & (starts <= pd.Timestamp(self.last))

    def check(self, panel: Panel) -> None:
        if not self.periods(panel).any():
            dates = f"{panel.dates[0].date()} to {panel.last_date.date()}"
            raise InputError(f"The edit “{self}” changes nothing, since the data runs from {dates}.")

    def apply(self, panel: Panel) -> Panel:
        target, cells = panel.target.copy(), (panel.regions.index(self.region), self.periods(panel))
        value = np.nan if self.value is None else self.value
        changed = target[cells] * value if self.action == "multiply" else value
        # One fraction among counts would have every region read as a rate.
        target[cells] = np.rint(changed) if is_whole(panel.target) else changed
        return replace(panel, values={**panel.values, panel.signal: target})

    def __str__(self) -> str:
        done = {"leave-out": "left out", "multiply": "multiplied by", "set": "set to"}[self.action]
        value = "" if self.value is None else f" {self.value:,.12g}"
        days = wording.day(self.first) + f" to {wording.day(self.last)}" * (self.last > self.first)
        return f"{self.region}, {days}: {done}{value}"


class Scenario(Record):
    """Whatever is left out is as in the standard forecast."""

    name: Annotated[Line, Field(min_length=1, max_length=LONGEST_NAME)] = "Scenario"

    model: Name | None = None
    window: Annotated[int, _within(SETTINGS["window"])] | None = None
    width: Annotated[int, _within(SETTINGS["width"])] | None = None
    members: Annotated[int, _within(SETTINGS["members"])] | None = None
    training_steps: Annotated[int, _within(SETTINGS["training_steps"])] | None = None
    seed: Annotated[int, _within(SEEDS)] = 0
    train_on: Annotated[tuple[Name, ...], Field(max_length=5000)] = ()
    train_from: Day | None = None
    train_until: Day | None = None
    edits: Annotated[tuple[Edit, ...], Field(max_length=MOST_EDITS)] = ()

    transmission: Annotated[float, _within(TRANSMISSION)] = 0
    transmission_from: Day | None = None  # by default, the day after the origin
    reporting: Annotated[float, _within(REPORTING)] = 0
    reporting_from: Day | None = None
    timing: Timing | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.train_from and self.train_until and self.train_until < self.train_from:
            raise ValueError(f"Training would end on {self.train_until}, before it starts on {self.train_from}")
        return self

    @property
    def settings(self) -> dict[str, int]:
        return {name: value for name in SETTINGS if (value := getattr(self, name)) is not None}

    def built(self, standard: Model) -> Model:
        model = standard if self.model is None else find_model(self.model)
        return reseeded(with_settings(model, self.settings), self.seed)

    def training_in_words(self, standard: Model) -> list[str]:
        """Only what differs from `standard`, trained on everything."""
        model, plain = self.built(standard), Scenario(model=self.model).built(standard)
        changed = {name: value for name, value in self.settings.items() if with_settings(plain, {name: value}) != plain}
        settings = [f"{name.replace('_', ' ')} {value}" for name, value in changed.items()]
        settings += [f"seed {self.seed}"] * bool(self.seed)
        sentences = (
            [f"The model is {model.name}{f', with {listed(settings)}' if settings else ''}."]
            if model != standard
            else []
        )
        limits = [f"from {some(self.train_on)}"] if self.train_on else []
        limits += [f"from data since {wording.day(self.train_from)}"] if self.train_from else []
        limits += [f"from data up to {wording.day(self.train_until)}"] if self.train_until else []
        sentences += [f"It learns only {listed(limits)}, besides simulated outbreaks."] if limits else []
        return sentences + [f"{edit}." for edit in self.edits]
