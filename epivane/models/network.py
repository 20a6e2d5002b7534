"""The default model: one quantile network for all regions, trained on demand. See docs/models.md."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from epivane.core.arrays import Floats, Integers
from epivane.core.panel import Panel
from epivane.core.progress import Progress
from epivane.core.quantiles import SCORES, normal_scores, value_at_score
from epivane.core.steps import WEEK, Step
from epivane.models.base import Model, Parameters, Projection, from_origin, silence
from epivane.models.calibration import step_correlation, stretches
from epivane.models.daily import in_days
from epivane.models.features import CALENDAR, SEASON
from epivane.models.loading import load_torch
from epivane.models.windows import STEPS, Curves, Windows, gather_windows

if TYPE_CHECKING:
    from lightning_modules.perceptron import QuantilePerceptron

# The network learns these levels. The other sixteen lie on the curve through them.
KNOTS = (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)
_KNOT_SCORES = normal_scores(KNOTS)
_MIDDLE = KNOTS.index(0.5)
_CALIBRATION_WINDOWS = 3000


@dataclass(frozen=True)
class QuantileNetwork(Model):
    name = "quantile-network"
    summary = "A small neural network that learns from all regions at once. The default."

    members: int = 10
    width: int = 32
    training_steps: int = 300
    batch_size: int = 128
    learning_rate: float = 0.015

    def periods_needed(self, step: Step) -> int:
        return 4 * WEEK if step is Step.DAY else 4

    def learn(self, history: Panel, progress: Progress) -> Parameters:
        load_torch()
        from epivane.models import training

        random = np.random.default_rng(self.seed)
        own, donors = Curves.of(history), Curves.of(history.donors) if history.donors else None
        lead = own.best_lead()
        windows = gather_windows(own, lead, donors, random)

        # Each member is kept from its own share of the past, on which its errors are then honest.
        left_out_by = np.where(windows.blocks < 0, -1, windows.blocks % self.members)
        draws = []
        for member in range(self.members):
            chances = windows.chances * (left_out_by != member)
            draws.append(random.choice(len(chances), (self.training_steps, self.batch_size), p=chances / chances.sum()))

        network = self._network(windows.inputs.shape[1])
        # Two or three past years are easily mistaken for a law, so some members must do without the calendar.
        has_a_year = max(own.years, donors.years if donors else 0) > 1
        network.hide(slice(self.members // 2 if has_a_year else 0, None), SEASON)
        network.hide(slice(round(0.8 * self.members), None), CALENDAR)
        step_weights = 1 / np.arange(1, STEPS + 1)  # errors grow with the step; this evens them out
        weights = training.train(
            network, windows.inputs, windows.targets, step_weights, np.stack(draws, axis=1), progress
        )

        rows = _calibration_rows(windows, random)
        held_out = self._outputs(weights, windows.inputs[rows])[left_out_by[rows], np.arange(len(rows))]
        errors = (windows.targets[rows] - held_out[..., _MIDDLE]) / (held_out[..., -2] - held_out[..., 1])
        return weights | {
            "lead": np.array([lead], np.float64),
            "stretches": stretches(held_out, windows.targets[rows], KNOTS),
            "correlation": step_correlation(errors),
        }

    def project(self, parameters: Parameters, history: Panel, horizon: int) -> Projection:
        own = Curves.of(history)
        silent = silence(own.logs)
        latest = np.arange(len(silent)), (own.logs.shape[1] - 1 - silent).clip(min=0)
        outputs = self._outputs(parameters, own.features(int(parameters["lead"][0]))[latest])
        medians = outputs[..., _MIDDLE, None]
        median = medians.mean(axis=0)
        # The members' disagreement adds to their own spread, as variances do.
        within = (outputs - medians).mean(axis=0) * parameters["stretches"]
        spread = np.sign(_KNOT_SCORES) * np.hypot(within, medians.std(axis=0) * _KNOT_SCORES)

        # A region that has fallen silent needs steps past the trained ones: hold the median, and widen.
        steps = np.arange(1, 2 * STEPS + 1)
        trained = steps.clip(max=STEPS)
        knots = median[:, trained - 1] + spread[:, trained - 1] * np.sqrt(steps / trained)[:, None]
        changes = value_at_score(np.sort(from_origin(knots, silent, STEPS)), _KNOT_SCORES, SCORES)
        quantiles = np.expm1(own.logs[latest][:, None, None] + changes).clip(min=0) / own.scale
        correlation = parameters["correlation"]
        if history.step is Step.DAY:
            return in_days(Projection(quantiles, correlation), history, horizon)
        return Projection(quantiles[:, :horizon], correlation[:horizon, :horizon])

    def _outputs(self, weights: Parameters, inputs: Floats) -> Floats:
        """Changes in log(1 + count): (members, windows, steps, knots)."""
        from epivane.models import training

        for_each_member = np.broadcast_to(inputs, (self.members, *inputs.shape))
        return training.run(self._network(inputs.shape[1]), weights, for_each_member).swapaxes(-1, -2)

    def _network(self, features: int) -> "QuantilePerceptron":
        from lightning_modules.perceptron import QuantilePerceptron

        return QuantilePerceptron(
            members=self.members,
            features=features,
            width=self.width,
            steps=STEPS,
            levels=KNOTS,
            learning_rate=self.learning_rate,
            weight_decay=0.1,
            seed=self.seed,
        )


def _calibration_rows(windows: Windows, random: np.random.Generator) -> Integers:
    """The panel's own windows, favouring those that training favours."""
    own = np.flatnonzero(windows.blocks >= 0)
    if not len(own):
        return own
    return np.unique(random.choice(own, _CALIBRATION_WINDOWS, p=windows.chances[own] / windows.chances[own].sum()))
