"""What every network in the catalog gets: log counts, changes as targets, and calibrated quantiles."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd

from epivane.core.arrays import Floats, Integers, Mask
from epivane.core.errors import InputError
from epivane.core.panel import Panel
from epivane.core.progress import Progress
from epivane.core.steps import Step
from epivane.models.base import Layer, Model, Parameters, Projection
from epivane.models.calibration import step_correlation, stretches
from epivane.models.curves import KNOT_SCORES, KNOTS, STEPS, Curves
from epivane.models.daily_levels import DailyLevels
from epivane.models.features import Input
from epivane.models.loading import load_torch
from epivane.models.windows import Windows, gather_windows, latest_windows
from lightning_modules.schedule import Schedule

if TYPE_CHECKING:
    from lightning_modules.base import Forecaster
    from lightning_modules.heads import Layout

_MIDDLE = KNOTS.index(0.5)
_CALIBRATION_WINDOWS = 3000
_FEWEST_FOLDS = 5  # of the past; a member is kept from one
# Errors grow with the step, and the first steps matter most.
_STEP_WEIGHTS: Floats = np.arange(1, STEPS + 1, dtype=np.float64) ** -1.3
_TUNING_SHARE = 0.1  # of training's steps, and of its rate


@dataclass(frozen=True, kw_only=True)
class Network(Model):
    """A subclass says what its module reads, and builds it."""

    reads_daily_levels: ClassVar[bool] = False

    members: int
    training_steps: int
    batch_size: int
    learning_rate: float

    @abstractmethod
    def read(self, curves: Curves, lead: int) -> Floats:
        """The inputs at each period, from nothing later: (..., regions, periods, one window's inputs...)."""

    @abstractmethod
    def build(self, layout: "Layout") -> "Forecaster": ...

    def inputs(self, curves: Curves) -> list[Input]:
        """What each value of one flattened window is, for explanations."""
        return []

    def prepare(self, module: "Forecaster", years: float) -> None:
        """Called before training, with the length of the longest history."""

    def periods_needed(self, step: Step) -> int:
        return 4 * step.per_week

    def learn(self, history: Panel, progress: Progress) -> Parameters:
        load_torch()
        from epivane.models import training

        random = np.random.default_rng(self.seed)
        by_day = self.reads_daily_levels and history.step is Step.DAY and history.is_level
        view = {"by_day": np.ones(1)} if by_day else {}
        own, donors = curves_for(view, history), curves_for(view, history.donors) if history.donors else None
        lead = own.best_lead()
        windows = gather_windows(self.read, own, lead, donors, random, history.is_lent)

        # Each member is kept from its own share of the past, on which its errors are then honest.
        # With few members, the shares that none is kept from include the newest.
        folds = max(self.members, _FEWEST_FOLDS)
        left_out_by = np.where(windows.blocks < 0, -1, (windows.blocks + (self.members - folds) // 2) % folds)
        left_out_by[left_out_by >= self.members] = -1
        chances = [windows.chances * (left_out_by != member) for member in range(self.members)]

        module = self._module(windows.inputs)
        self.prepare(module, max(own.years, donors.years if donors else 0))
        draws = self._draws(chances, self.training_steps, random)
        training.train(module, self._schedule, windows.inputs, windows.targets, _STEP_WEIGHTS, draws, progress)

        rows = _calibration_rows(windows, left_out_by >= 0, random)
        held_out = self.outputs(module, windows.inputs[rows])[left_out_by[rows], np.arange(len(rows))]
        errors = (windows.targets[rows] - held_out[..., _MIDDLE]) / (held_out[..., -2] - held_out[..., 1])
        # These are single members' errors. A bag's mean errs less, and is widened by its disagreement too.
        say = 1 if self.members == 1 else 0.5
        return (
            training.weights_of(module)
            | view
            | {
                "lead": np.array([lead], np.float64),
                "stretches": stretches(held_out, windows.targets[rows], KNOTS) ** say,
                "correlation": step_correlation(errors),
            }
        )

    def tune(
        self, parameters: Parameters, history: Panel, since: pd.Timestamp, head_only: bool, progress: Progress
    ) -> Parameters:
        load_torch()
        from epivane.models import training

        own = curves_for(parameters, history)
        windows = latest_windows(self.read, own, int(parameters["lead"][0]), int(np.sum(own.dates > since)))
        if not len(windows.inputs):
            return parameters
        module = training.restore(self._module(windows.inputs), parameters)
        steps = max(round(_TUNING_SHARE * self.training_steps), 2)
        draws = self._draws([windows.chances] * self.members, steps, np.random.default_rng(self.seed))
        schedule = replace(self._schedule, learning_rate=_TUNING_SHARE * self.learning_rate, weight_decay=0)
        train = training.train_head if head_only else training.train
        train(module, schedule, windows.inputs, windows.targets, _STEP_WEIGHTS, draws, progress)
        return {**parameters, **training.weights_of(module)}

    def project(self, parameters: Parameters, history: Panel, horizon: int) -> Projection:
        if "by_day" in parameters and not history.is_level:
            raise InputError(f"This model was fitted on a daily level, and {history.signal} is not one. Fit it again.")
        own = curves_for(parameters, history)
        inputs = self.read(own, int(parameters["lead"][0]))[own.latest]
        outputs = self.outputs(self.restored(parameters, inputs), inputs)
        medians = outputs[..., _MIDDLE, None]
        median = medians.mean(axis=0)
        # The members' disagreement adds to their own spread, as variances do.
        within = (outputs - medians).mean(axis=0) * parameters["stretches"]
        spread = np.sign(KNOT_SCORES) * np.hypot(within, medians.std(axis=0) * KNOT_SCORES)
        return own.projection(median, spread, parameters["correlation"], history, horizon)

    def layers(self, parameters: Parameters, history: Panel) -> list[Layer]:
        load_torch()
        from epivane.models import training

        inputs = self.read(curves_for(parameters, history.select(history.regions[:1])), -1)[0]
        return training.layers_of(self._module(inputs))

    def activations(self, parameters: Parameters, history: Panel) -> Floats:
        """What the dense head is given at each period that it reads: (members, regions, periods, units...)."""
        inputs = self.read(curves_for(parameters, history), int(parameters["lead"][0]))
        windows = np.concatenate(inputs)
        encoded = self._run(self.restored(parameters, windows), windows, encoded=True)
        return encoded.reshape(self.members, *inputs.shape[:2], *encoded.shape[2:])

    @property
    def _schedule(self) -> Schedule:
        return Schedule("pinball", self.learning_rate, "adamw", weight_decay=0.1)

    def _draws(self, chances: list[Floats], steps: int, random: np.random.Generator) -> Integers:
        """(steps, members, batch). Evenly spaced draws give each window its due, with less luck than free ones."""
        count = steps * self.batch_size
        spaced = (np.arange(count) + random.random((len(chances), 1))) / count
        totals = np.cumsum(chances, axis=1)
        rows = [total.searchsorted(own * total[-1], "right") for total, own in zip(totals, spaced, strict=True)]
        return random.permuted(np.stack(rows), axis=1).reshape(len(chances), steps, -1).swapaxes(0, 1)

    def _module(self, inputs: Floats) -> "Forecaster":
        from lightning_modules.heads import Layout
        from lightning_modules.layers import Members

        window, channels = (1, *inputs.shape[1:])[-2:]
        return self.build(Layout(Members([self.seed], self.members), window, channels, KNOTS, STEPS))

    def restored(self, parameters: Parameters, inputs: Floats) -> "Forecaster":
        load_torch()
        from epivane.models import training

        return training.restore(self._module(inputs), parameters)

    def _run(self, module: "Forecaster", inputs: Floats, encoded: bool = False) -> Floats:
        from epivane.models import training

        return training.run(module, np.broadcast_to(inputs, (self.members, *inputs.shape)), encoded)

    def outputs(self, module: "Forecaster", inputs: Floats) -> Floats:
        """Changes in log(1 + count): (members, windows, steps, knots)."""
        return self._run(module, inputs).swapaxes(-1, -2)


def curves_for(parameters: Parameters, panel: Panel) -> Curves:
    return (DailyLevels if "by_day" in parameters else Curves).of(panel)


def _calibration_rows(windows: Windows, is_held_out: Mask, random: np.random.Generator) -> Integers:
    """Held-out windows, favouring those that training favours."""
    rows = np.flatnonzero(is_held_out)
    if not len(rows):
        return rows
    return np.unique(random.choice(rows, _CALIBRATION_WINDOWS, p=windows.chances[rows] / windows.chances[rows].sum()))
