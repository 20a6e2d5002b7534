"""The default model: a bag of small networks over engineered features. See docs/models.md."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from epivane.core.arrays import Floats, trailing_mean
from epivane.models.curves import Curves
from epivane.models.features import CALENDAR, INPUTS, SEASON, Cells, Input, features, format_1_mean
from epivane.models.network import Network
lazy from lightning_modules.base import Forecaster
lazy from lightning_modules.heads import Layout
lazy from lightning_modules.perceptron import QuantilePerceptron


@dataclass(frozen=True, kw_only=True)
class QuantileNetwork(Network):
    name = "quantile-network"
    summary = "A small neural network that learns from all regions at once. The default."

    members: int = 10
    width: int = 32
    training_steps: int = 320
    batch_size: int = 80
    learning_rate: float = 0.025
    from_format_1: bool = False  # set when such a file is loaded

    @property
    def units(self) -> int:
        return self.width

    def read(self, curves: Curves, lead: int, cells: Cells = ()) -> Floats:
        days = None if curves.dates.empty else curves.dates.day_of_year.to_numpy(np.float64)
        return features(
            curves.logs, curves.leading(lead), days, format_1_mean if self.from_format_1 else trailing_mean, cells
        )

    def inputs(self, curves: Curves) -> list[Input]:
        return list(INPUTS)

    def build(self, layout: Layout) -> Forecaster:
        return QuantilePerceptron(layout, self.width)

    def prepare(self, module: Forecaster, members: slice, years: float) -> None:
        # Two or three past years are easily mistaken for a law, so some members must do without the calendar.
        perceptron = cast("QuantilePerceptron", module)
        seasonal = years / (years + 2) if years > 1 else 0
        perceptron.hide(slice(members.start + round(seasonal * self.members), members.stop), SEASON)
        perceptron.hide(slice(members.start + round(0.9 * self.members), members.stop), CALENDAR)
