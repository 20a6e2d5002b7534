"""Networks that map given windows to one number: the meta-learners, and the papers' own protocols."""

import math
import timeit
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from epivane.core.arrays import Floats, Integers
from epivane.core.progress import Progress, ignore_progress, portion
from epivane.models.architectures import Architecture
from epivane.models.base import Parameters
from epivane.models.loading import load_torch, training_clock
from lightning_modules.schedule import Schedule
lazy from epivane.models import training
lazy from lightning_modules.base import Forecaster
lazy from lightning_modules.heads import Layout
lazy from lightning_modules.layers import Members

_WEIGHTS_AT_ONCE = 500_000  # past this a step is all arithmetic, and a larger batch of members only costs memory


class Examples(NamedTuple):
    inputs: Floats  # (windows, time, channels)
    targets: Floats  # (windows,)


@dataclass(frozen=True)
class Plan:
    schedule: Schedule
    batch_size: int | None  # None for all the examples at every step
    steps: int = 0
    epochs: int = 0  # if `steps` is not given

    def draws(self, examples: int, seed: int) -> Integers:
        """(steps, batch), from one shuffled pass after another."""
        size = self.batch_size or examples
        steps = self.steps or self.epochs * math.ceil(examples / size)
        passes = np.tile(np.arange(examples), (math.ceil(steps * size / examples), 1))
        return np.random.default_rng(seed).permuted(passes, axis=1).ravel()[: steps * size].reshape(steps, size)


@dataclass(frozen=True, eq=False)
class Regressor:
    architecture: Architecture
    shape: tuple[int, ...]  # (time, channels)
    weights: Parameters
    losses: Floats = field(default_factory=lambda: np.empty(0))  # at each training step
    seconds: float = 0.0  # of processor time; networks trained together share theirs equally

    def predict(self, inputs: Floats) -> Floats:
        return self._run(inputs)[:, 0, 0]

    def activations(self, inputs: Floats) -> Floats:
        """What the dense head is given: (windows, units)."""
        return self._run(inputs, encoded=True)

    def seconds_to_predict(self, inputs: Floats) -> float:
        """The least of three tries, so that loading the weights does not count."""
        return min(timeit.repeat(lambda: self.predict(inputs), number=1, repeat=3))

    @property
    def size(self) -> int:
        return _size(self._module)

    def _run(self, inputs: Floats, encoded: bool = False) -> Floats:
        module = self._module
        return training.run(module, inputs[None], encoded)[0]

    @cached_property
    def _module(self) -> Forecaster:
        load_torch()
        return training.restore(_build(self.architecture, self.shape, [0]), self.weights)


def regress(
    architecture: Architecture,
    lessons: Sequence[Examples],
    plan: Plan,
    seed: int,
    progress: Progress = ignore_progress,
    tuning: Sequence[Regressor] = (),
) -> list[Regressor]:
    """A network for each set of examples, as if each were trained alone. With `tuning`, only their heads are."""
    load_torch()
    shape = lessons[0].inputs.shape[1:]
    draws = [plan.draws(len(lesson.targets), seed) for lesson in lessons]
    batches = _batches(draws, max(_WEIGHTS_AT_ONCE // _size(_build(architecture, shape, [0])), 1))
    trained = {}
    for number, members in enumerate(batches):
        start = training_clock()
        module = _build(architecture, shape, [seed] * len(members))
        if tuning:
            names = tuning[0].weights
            training.restore(
                module, {name: np.concatenate([tuning[m].weights[name] for m in members]) for name in names}
            )
        inputs, targets, rows = training.joined([(*lessons[m], draws[m][:, None]) for m in members])
        train = training.train_head if tuning else training.train
        losses = train(
            module, plan.schedule, inputs, targets[:, None], 1, rows, portion(progress, number, len(batches))
        )
        seconds = (training_clock() - start) / len(members)
        for place, member in enumerate(members):
            own = training.weights_of(module, slice(place, place + 1))
            trained[member] = Regressor(architecture, shape, own, losses[:, place], seconds)
    return [trained[member] for member in range(len(lessons))]


def _batches(draws: list[Integers], most: int) -> list[list[int]]:
    """Members whose steps and batches are of one size can share a tensor."""
    alike: dict[tuple[int, ...], list[int]] = {}
    for member, own in enumerate(draws):
        alike.setdefault(own.shape, []).append(member)
    return [members[first : first + most] for members in alike.values() for first in range(0, len(members), most)]


def _build(architecture: Architecture, shape: tuple[int, ...], seeds: list[int]) -> Forecaster:
    return architecture.build(Layout(Members(seeds, glorot=True), shape[0], shape[1], unit_range=True))


def _size(module: Forecaster) -> int:
    return sum(parameter.numel() for parameter in module.parameters())
