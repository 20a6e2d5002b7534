"""Ben Yahia et al.'s stacking, for any models: a meta-learner combines their forecasts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from epivane.core.arrays import Floats, Integers, known_mean
from epivane.core.errors import InputError
from epivane.core.names import listed
from epivane.core.panel import Panel
from epivane.core.progress import Progress, portion
from epivane.core.steps import Step
from epivane.models.architectures import Architecture
from epivane.models.base import Layer, Model, Parameters, Projection
from epivane.models.curves import count_scale, logged
from epivane.models.regression import Examples, Plan, Regressor, regress
from epivane.models.wrapping import (
    check_models,
    errors_in_spreads,
    gist,
    nest,
    outcomes,
    part,
    recent_origins,
    replayed,
    reseeded,
    spread,
)
from lightning_modules.schedule import Optimizer, Schedule

META_LEARNER = "Meta-learner"
_LARGEST_ERROR = 2  # spreads
_PRIOR_FORECASTS = 100  # with this many replayed, the meta-learner has half its say


class Lesson(NamedTuple):
    """What a meta-learner is taught: how the learners disagreed, and how far their mean was then off."""

    examples: Examples
    origins: Integers  # of each example, counted from the first
    forecasts: int  # regions by origins


@dataclass(frozen=True, kw_only=True)
class Stacking(Model):
    """The meta-learner moves the learners' mean forecast, whose intervals they have each calibrated.

    The paper trains it on forecasts of what the learners were trained on. Here they are out of fold.
    """

    learners: tuple[Model, ...]
    meta_learner: Architecture
    folds: int = 2
    training_steps: int = 100

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "learners", tuple(self.learners))
        check_models(self.learners)
        if not isinstance(self.meta_learner, Architecture):
            raise InputError("meta_learner must be an architecture, such as epivane.MODELS['dnn'].architecture.")

    @property
    def name(self) -> str:
        return f"stacking-{self.meta_learner.name.removeprefix('stacked-')}"

    @property
    def summary(self) -> str:
        kind = self.name.removeprefix("stacking-").upper()
        return f"{listed(learner.name for learner in self.learners)}, combined by a meta-learner ({kind})."

    @property
    def effort(self) -> float:
        return (1 + self.folds) * sum(learner.effort for learner in self.learners) + 1

    def periods_needed(self, step: Step) -> int:
        return max(learner.periods_needed(step) for learner in self.learners)

    def learn(self, history: Panel, progress: Progress) -> Parameters:
        lesson = self.lesson(history, portion(progress, 0, 2))
        report, parts = portion(progress, 1, 2), len(self.learners) + 1
        learned = [
            learner.learn(history, portion(report, number, parts))
            for number, learner in enumerate(self.seeded.values())
        ]
        return self.assemble(learned, lesson, portion(report, parts - 1, parts))

    def lesson(self, history: Panel, progress: Progress) -> Lesson:
        """Empty if the history is too short to replay. It does not depend on the meta-learner."""
        origins, horizon, scale = recent_origins(history), history.step.longest_horizon, count_scale(history.target)
        past = [
            replayed(learner, history, origins, horizon, self.folds, portion(progress, number, len(self.learners)))
            for number, learner in enumerate(self.seeded.values())
        ]
        logs, actual = logged(np.stack(past), scale), logged(outcomes(history, origins, horizon), scale)
        errors = errors_in_spreads(logs.mean(axis=0), actual, _LARGEST_ERROR)
        usable = np.isfinite(errors)
        # What all the learners missed alike in those few weeks is chance, and must not be learned as a bias.
        examples = Examples(_disagreement(logs)[usable], errors[usable] - known_mean(errors[usable], axis=0))
        return Lesson(examples, np.nonzero(usable)[1], int(usable.any(axis=-1).sum()))

    def plan(self, optimizer: Optimizer = "adam") -> Plan:
        return Plan(Schedule("mse", 1e-3, optimizer), 64, self.training_steps)

    def assemble(
        self, learned: Sequence[Parameters], lesson: Lesson, progress: Progress, optimizer: Optimizer = "adam"
    ) -> Parameters:
        """Train the meta-learner, and put it with what each learner has learned."""
        parameters: dict[str, Floats] = {}
        for name, own in zip(self.seeded, learned, strict=True):
            parameters |= nest(name, own)
        if not lesson.forecasts:
            return parameters
        [meta] = regress(self.meta_learner, [lesson.examples], self.plan(optimizer), self.seed, progress)
        say = lesson.forecasts / (lesson.forecasts + _PRIOR_FORECASTS)
        return parameters | nest("meta", meta.weights) | {"say": np.array([say])}

    def layers(self, parameters: Parameters, history: Panel) -> list[Layer]:
        layers = [layer for name, each in self.seeded.items() for layer in each.layers(part(name, parameters), history)]
        meta = sum(weights.size for weights in part("meta", parameters).values())
        return layers + [Layer(META_LEARNER, meta, is_head=False)] * bool(meta)

    def tune(
        self, parameters: Parameters, history: Panel, since: pd.Timestamp, head_only: bool, progress: Progress
    ) -> Parameters:
        tuned = dict(parameters)
        for number, (name, learner) in enumerate(self.seeded.items()):
            report = portion(progress, number, len(self.learners))
            tuned |= nest(name, learner.tune(part(name, parameters), history, since, head_only, report))
        return tuned

    def project(self, parameters: Parameters, history: Panel, horizon: int) -> Projection:
        # Always all the steps, since a network's last digits depend on how many windows it is given at once.
        longest, scale = history.step.longest_horizon, count_scale(history.target)
        each = [learner.project(part(name, parameters), history, longest) for name, learner in self.seeded.items()]
        logs = logged(np.stack([np.sort(own.quantiles) for own in each]), scale)
        mean = logs.mean(axis=0)
        quantiles = np.expm1(mean) / scale
        if "say" in parameters:
            inputs = np.nan_to_num(_disagreement(gist(logs)))
            meta = Regressor(self.meta_learner, inputs.shape[2:], part("meta", parameters))
            errors = (
                meta.predict(np.concatenate(inputs)).reshape(inputs.shape[:2]).clip(-_LARGEST_ERROR, _LARGEST_ERROR)
            )
            quantiles *= np.exp(parameters["say"] * errors * spread(gist(mean)))[..., None]
        correlation = np.mean([own.correlation for own in each], axis=0)
        noise_share = np.mean([np.broadcast_to(own.noise_share, mean.shape[:2]) for own in each], axis=0)
        return Projection(quantiles[:, :horizon], correlation[:horizon, :horizon], noise_share[:, :horizon])

    @property
    def seeded(self) -> dict[str, Model]:
        return {f"learner-{number}": reseeded(learner, self.seed) for number, learner in enumerate(self.learners)}


def _disagreement(logs: Floats) -> Floats:
    """How each learner's median and spread differ from the mean's: gists (learners, ..., 2) -> (..., learners, 2)."""
    mean = logs.mean(axis=0)
    channels = [(logs - mean)[..., 0] / spread(mean), np.log(spread(logs) / spread(mean))]
    return np.moveaxis(np.stack(channels, axis=-1), 0, -2).clip(-3, 3)
