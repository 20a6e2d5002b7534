"""A level such as active cases, day by day. It moves so smoothly that a weekly view loses to a straight line."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from epivane.core.arrays import Floats, Integers, lagged, trailing_mean
from epivane.core.panel import Panel
from epivane.core.steps import WEEK
from epivane.models.base import Projection, silence
from epivane.models.curves import STEPS, Curves
from epivane.models.daily import blended_correlation, blending
from epivane.models.features import Trend
from epivane.models.simulation import simulate_active

_FADING = 0.93  # of the latest growth, a day
_LARGEST_UNIT = 0.15  # a count that flickers between 0 and 60 wavers by 4, which would magnify outputs without end


@dataclass(frozen=True)
class DailyLevels(Curves):
    """A target is the change less the latest growth continued, in units of how much that growth has wavered.

    In these units a smooth curve and a ragged one are alike, so what is learned from one serves the other.
    """

    ahead: ClassVar[Integers] = np.array([1, 2, 4, 7, 14, 21, 35, 56])
    stride: ClassVar[int] = WEEK

    @classmethod
    def simulated(cls, random: np.random.Generator) -> Self:
        return cls(np.log1p(simulate_active(random, groups=60, regions=4, weeks=26)))

    @cached_property
    def growth(self) -> Floats:
        return Trend(self.logs).changes

    @cached_property
    def wavering(self) -> Floats:
        measured = trailing_mean(np.abs(self.growth - lagged(self.growth, 1)), 2 * WEEK)
        return np.nan_to_num(measured, nan=0.05) + 0.001 + 0.2 * np.exp(-self.logs)  # a count moves by whole cases

    def targets(self) -> Floats:
        expected, unit = self._frame
        return (super().targets() - expected) / unit

    def projection(
        self, median: Floats, spread: Floats, correlation: Floats, history: Panel, horizon: int
    ) -> Projection:
        expected, unit = (part[self.latest][..., None] for part in self._frame)
        blend = blending(np.arange(1, self.ahead[-1] + 1), self.ahead)  # (days, steps)
        quantiles = self._counts(blend @ (expected + unit * median), blend @ (unit * spread))
        return Projection(quantiles[:, :horizon], blended_correlation(blend[:horizon], correlation))

    def reach(self, row: int, weeks: int) -> tuple[float, Floats]:
        expected, unit = (part[self.latest][row] for part in self._frame)
        [blend] = blending(silence(self.logs)[[row]] + WEEK * weeks, self.ahead)
        return float(blend @ expected), blend * unit

    @cached_property
    def _frame(self) -> tuple[Floats, Floats]:
        """The change expected by each step, and the unit of the rest: (..., regions, periods, steps)."""
        growth = np.nan_to_num(trailing_mean(self.growth, 2))
        # Of a ragged curve's latest growth, little lasts.
        lasting = (growth**3 / (growth**2 + self.wavering**2))[..., None].clip(-0.3, 0.3)
        expected = lasting * (1 - _FADING**self.ahead) / (1 - _FADING)
        usual = self.wavering.clip(max=_LARGEST_UNIT)[..., None] * self.ahead**0.6 + 0.003 * (self.ahead**1.5 - 1)
        return expected, usual / (0.4 * np.arange(1, STEPS + 1) ** 0.7)  # a head's outputs grow so with the step
