"""What every network in the catalog gets: log counts, changes as targets, and calibrated quantiles."""

import weakref
from abc import abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np
import pandas as pd

from epivane.core.arrays import Floats
from epivane.core.errors import InputError
from epivane.core.panel import Panel
from epivane.core.progress import Progress, portion
from epivane.core.steps import Step
from epivane.models.base import Batched, Layer, Parameters, Projection
from epivane.models.calibration import step_correlation, stretches
from epivane.models.course import Course
from epivane.models.curves import KNOT_SCORES, KNOTS, STEPS, Curves
from epivane.models.daily_levels import DailyLevels
from epivane.models.features import Cells, Input
from epivane.models.loading import load_torch
from epivane.models.rehearsals import rehearsed
from epivane.models.windows import Windows, latest_windows, simulated_windows
from lightning_modules.schedule import Schedule
lazy from epivane.models import training
lazy from lightning_modules.base import Forecaster
lazy from lightning_modules.heads import Layout
lazy from lightning_modules.layers import Members

_MIDDLE = KNOTS.index(0.5)
# Past this many units a step is all arithmetic, and past this many fits a larger batch only costs memory.
_UNITS_AT_ONCE, _MOST_AT_ONCE = 1300, 18
# Errors grow with the step, and the first steps matter most.
_STEP_WEIGHTS: Floats = np.arange(1, STEPS + 1, dtype=np.float64) ** -1.3
_TUNING_SHARE = 0.1  # of training's steps, and of its rate
_RESTORED: dict[Hashable, Forecaster] = {}

type _Start = tuple[int, type[Curves]]  # a fit's seed, and the kind of curves that it reads


@dataclass(frozen=True, kw_only=True)
class Network(Batched):
    """A subclass says what its module reads, and builds it."""

    reads_daily_levels: ClassVar[bool] = False

    members: int
    training_steps: int
    batch_size: int
    learning_rate: float

    @property
    @abstractmethod
    def units(self) -> int:
        """Of one member, as a rough measure of its arithmetic."""

    @abstractmethod
    def read(self, curves: Curves, lead: int, cells: Cells = ()) -> Floats:
        """The inputs at each period, from nothing later: (..., regions, periods, one window's inputs...)[cells]."""

    @abstractmethod
    def build(self, layout: Layout) -> Forecaster: ...

    def inputs(self, curves: Curves) -> list[Input]:
        """What each value of one flattened window is, for explanations."""
        return []

    def prepare(self, module: Forecaster, members: slice, years: float) -> None:
        """Called before training, with one fit's members and the length of its longest history."""

    def periods_needed(self, step: Step) -> int:
        return 4 * step.per_week

    @property
    def effort(self) -> float:
        return self.training_steps / 300 * (0.4 + self.members * self.units / 400)

    @property
    def rehearsal_steps(self) -> int:
        """The first of `training_steps`, which see simulations alone. A cycle of the rate needs two to follow."""
        return max(min(2 * self.training_steps // 3, self.training_steps - 2), 0)

    @property
    def fits_at_once(self) -> int:
        return min(max(_UNITS_AT_ONCE // (self.members * self.units), 1), _MOST_AT_ONCE)

    def learn_each(self, histories: Sequence[Panel], seeds: Sequence[int], progress: Progress) -> list[Parameters]:
        firsts = range(0, len(histories), self.fits_at_once)
        return [
            parameters
            for number, first in enumerate(firsts)
            for batch in [slice(first, first + self.fits_at_once)]
            for parameters in self._learn_as_one(histories[batch], seeds[batch], portion(progress, number, len(firsts)))
        ]

    def _learn_as_one(self, histories: Sequence[Panel], seeds: Sequence[int], progress: Progress) -> list[Parameters]:
        load_torch()
        views, courses, batches = [self._view(history) for history in histories], [], []
        starts = list(zip(seeds, map(_kind, views), strict=True))
        simulated = {
            (seed, kind): simulated_windows(replace(self, seed=seed), kind) for seed, kind in dict.fromkeys(starts)
        }
        first_weights = self._rehearsed(starts, simulated, portion(progress, 0, 2))
        shape = (self.training_steps - self.rehearsal_steps, self.members, self.batch_size)
        progress = portion(progress, 1, 2)
        for view, history, start in zip(views, histories, starts, strict=True):
            progress(0)
            own, donors = curves_for(view, history), curves_for(view, history.donors) if history.donors else None
            course, own_batches = Course.of(
                replace(self, seed=start[0]), own, simulated[start], donors, history.is_lent, shape
            )
            courses.append(course)
            batches.append(own_batches)
            del own_batches
        del simulated
        inputs, targets, draws = training.joined(batches)

        module = self._module(inputs, seeds)
        if first_weights:
            training.restore(module, first_weights)
        places = [slice(fit * self.members, (fit + 1) * self.members) for fit in range(len(seeds))]
        for course, members in zip(courses, places, strict=True):
            self.prepare(module, members, course.years)
        training.train(module, self._schedule, inputs, targets, _STEP_WEIGHTS, draws, progress)
        del inputs, targets
        return [
            self._calibrated(training.weights_of(module, members), course) | view
            for course, members, view in zip(courses, places, views, strict=True)
        ]

    def _rehearsed(
        self, starts: Sequence[_Start], simulated: Mapping[_Start, Windows], progress: Progress
    ) -> Parameters:
        """The weights of each start's members. Fits with one start share a rehearsal, as do later ones."""
        if not self.rehearsal_steps:
            return {}
        distinct = tuple(simulated)
        # Rounding depends on which others share the tensor, so they are in the key: earlier fits then change nothing.
        key = type(self), repr(replace(self, seed=0)), distinct
        weights = rehearsed(key, partial(self._rehearse, simulated, progress))
        rows = np.add.outer([self.members * distinct.index(start) for start in starts], range(self.members))
        return {name: array[rows.ravel()] for name, array in weights.items()}

    def _rehearse(self, simulated: Mapping[_Start, Windows], progress: Progress) -> Parameters:
        shape, batches = (self.rehearsal_steps, self.members, self.batch_size), []
        for (seed, _), windows in simulated.items():
            table, draws = windows.drawn([windows.chances] * self.members, shape, np.random.default_rng([seed, 2]))
            batches.append((*table, draws))
        inputs, targets, draws = training.joined(batches)
        module = self._module(inputs, [seed for seed, _ in simulated])
        training.train(module, self._schedule, inputs, targets, _STEP_WEIGHTS, draws, progress)
        return training.weights_of(module)

    def _view(self, history: Panel) -> dict[str, Floats]:
        by_day = self.reads_daily_levels and history.step is Step.DAY and history.is_level
        return {"by_day": np.ones(1)} if by_day else {}

    def _calibrated(self, weights: dict[str, Floats], course: Course) -> dict[str, Floats]:
        inputs, truth = course.held_out
        # Each member reads only its own windows, padded to the most that any has.
        is_own = course.kept_from == np.arange(self.members)[:, None]
        rows = np.argsort(~is_own, axis=1, stable=True)[:, : is_own.sum(axis=1).max()]
        outputs = training.run(self.restored(weights, inputs), inputs[rows]).swapaxes(-1, -2)
        held_out = outputs[course.kept_from, (is_own.cumsum(axis=1) - 1).T[is_own.T]]
        errors = (truth - held_out[..., _MIDDLE]) / (held_out[..., -2] - held_out[..., 1])
        # These are single members' errors. A bag's mean errs less, and is widened by its disagreement too.
        say = 1 if self.members == 1 else 0.5
        return weights | {
            "lead": np.array([course.lead], np.float64),
            "stretches": stretches(held_out, truth, KNOTS) ** say,
            "correlation": step_correlation(errors),
        }

    def tune(
        self, parameters: Parameters, history: Panel, since: pd.Timestamp, head_only: bool, progress: Progress
    ) -> Parameters:
        load_torch()
        own = curves_for(parameters, history)
        windows = latest_windows(self, own, int(parameters["lead"][0]), int(np.sum(own.dates > since)))
        if not len(windows.chances):
            return parameters
        steps, random = max(round(_TUNING_SHARE * self.training_steps), 2), np.random.default_rng(self.seed)
        table, draws = windows.drawn([windows.chances] * self.members, (steps, self.members, self.batch_size), random)
        module = self.restored(parameters, table.inputs)
        schedule = replace(self._schedule, learning_rate=_TUNING_SHARE * self.learning_rate, weight_decay=0)
        train = training.train_head if head_only else training.train
        train(module, schedule, *table, _STEP_WEIGHTS, draws, progress)
        return {**parameters, **training.weights_of(module)}

    def project(self, parameters: Parameters, history: Panel, horizon: int) -> Projection:
        if "by_day" in parameters and not history.is_level:
            raise InputError(f"This model was fitted on a daily level, and {history.signal} is not one. Fit it again.")
        own = curves_for(parameters, history)
        inputs = self.read(own, int(parameters["lead"][0]), own.latest)
        outputs = self.outputs(self._restored_once(parameters, inputs), inputs)
        medians = outputs[..., _MIDDLE, None]
        median = medians.mean(axis=0)
        # The members' disagreement adds to their own spread, as variances do.
        within = (outputs - medians).mean(axis=0) * parameters["stretches"]
        spread = np.sign(KNOT_SCORES) * np.hypot(within, medians.std(axis=0) * KNOT_SCORES)
        return own.projection(median, spread, parameters["correlation"], history, horizon)

    def layers(self, parameters: Parameters, history: Panel) -> list[Layer]:
        inputs = self.read(curves_for(parameters, history.select(history.regions[:1])), -1)[0]
        return training.layers_of(self._restored_once(parameters, inputs))

    def activations(self, parameters: Parameters, history: Panel) -> Floats:
        """What the dense head is given at each period that it reads: (members, regions, periods, units...)."""
        inputs = self.read(curves_for(parameters, history), int(parameters["lead"][0]))
        windows = np.concatenate(inputs)
        encoded = self._run(self.restored(parameters, windows), windows, encoded=True)
        return encoded.reshape(self.members, *inputs.shape[:2], *encoded.shape[2:])

    @property
    def _schedule(self) -> Schedule:
        return Schedule("pinball", self.learning_rate, "adamw", weight_decay=0.1)

    def _module(self, inputs: Floats, seeds: Sequence[int] = (0,)) -> Forecaster:
        window, channels = (1, *inputs.shape[1:])[-2:]
        with training.one_thread():
            return self.build(Layout(Members(seeds, self.members), window, channels, KNOTS, STEPS))

    def restored(self, parameters: Parameters, inputs: Floats) -> Forecaster:
        load_torch()
        return training.restore(self._module(inputs, [self.seed]), parameters)

    def _restored_once(self, parameters: Parameters, inputs: Floats) -> Forecaster:
        """Building it takes longer than a forecast does, so it is kept for as long as these arrays are."""
        key = (inputs.shape[1:], *map(id, parameters.values()))
        if key not in _RESTORED:
            _RESTORED[key] = self.restored(parameters, inputs)
            for array in parameters.values():
                weakref.finalize(array, _RESTORED.pop, key, None)
        return _RESTORED[key]

    def _run(self, module: Forecaster, inputs: Floats, encoded: bool = False) -> Floats:
        return training.run(module, np.broadcast_to(inputs, (self.members, *inputs.shape)), encoded)

    def outputs(self, module: Forecaster, inputs: Floats) -> Floats:
        """Changes in log(1 + count): (members, windows, steps, knots)."""
        return self._run(module, inputs).swapaxes(-1, -2)


def curves_for(parameters: Parameters, panel: Panel) -> Curves:
    return _kind(parameters).of(panel)


def _kind(parameters: Parameters) -> type[Curves]:
    return DailyLevels if "by_day" in parameters else Curves
