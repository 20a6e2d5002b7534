"""A panel as a network sees it, and the way back from a network's outputs to counts."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from epivane.core.arrays import Floats, Integers, is_whole
from epivane.core.panel import Panel
from epivane.core.quantiles import SCORES, normal_scores, value_at_score
from epivane.core.steps import Step
from epivane.models.base import Projection, from_origin, silence
from epivane.models.daily import in_days, in_weeks
from epivane.models.features import lead_strength, targets
from epivane.models.simulation import simulate

STEPS = 8  # always all of them, so that the horizon asked for does not change the forecast
# A network learns these levels. The other sixteen lie on the curve through them.
KNOTS = (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)
KNOT_SCORES = normal_scores(KNOTS)


def count_scale(values: Floats) -> float:
    """1 for counts. Rates and percentages are scaled to a median of 100, so that log(1 + x) suits them."""
    return 1.0 if is_whole(values) else 100 / float(np.median(values[values > 0]))


def logged(values: Floats, scale: float) -> Floats:
    return np.log1p(scale * values.clip(min=0))


def to_horizon(quantiles: Floats, correlation: Floats, history: Panel, horizon: int) -> Projection:
    """From all `STEPS` weeks or months, to the history's own periods."""
    if history.step is Step.DAY:
        return in_days(Projection(quantiles, correlation), history, horizon)
    return Projection(quantiles[:, :horizon], correlation[:horizon, :horizon])


@dataclass(frozen=True)
class Curves:
    """log(1 + count), in weeks or months. Days are summed to weeks."""

    ahead: ClassVar[Integers] = np.arange(1, STEPS + 1)  # periods, to each of a network's steps
    stride: ClassVar[int] = 1  # periods in a week or month

    logs: Floats  # (..., regions, periods)
    others: tuple[Floats, ...] = ()  # the other signals, likewise
    scale: float = 1.0
    dates: pd.DatetimeIndex = field(default_factory=lambda: pd.DatetimeIndex([]))  # simulations have none
    years: float = 0.0

    @classmethod
    def of(cls, panel: Panel) -> Self:
        panel = in_weeks(panel) if panel.step is Step.DAY and cls.stride == 1 else panel
        logs = {name: logged(values, count_scale(values)) for name, values in panel.values.items()}
        years = len(panel.dates) * panel.step.days / 365
        return cls(logs.pop(panel.signal), tuple(logs.values()), count_scale(panel.target), panel.dates, years)

    @classmethod
    def simulated(cls, random: np.random.Generator) -> Self:
        counts, lead = simulate(random, groups=100, regions=8, periods=50)
        return cls(np.log1p(counts), (np.log1p(lead),))

    def best_lead(self) -> int:
        """The position in `others` of the signal that runs furthest ahead of the target; -1 if none does."""
        strengths = [0.05, *(lead_strength(self.logs, other) for other in self.others)]
        return int(np.argmax(strengths)) - 1

    def leading(self, lead: int) -> Floats | None:
        return self.others[lead] if 0 <= lead < len(self.others) else None

    @cached_property
    def latest(self) -> tuple[Integers, Integers]:
        """The row and the period of each region's last report."""
        return np.arange(len(self.logs)), (self.logs.shape[1] - 1 - silence(self.logs)).clip(min=0)

    def targets(self) -> Floats:
        """(..., regions, periods, steps), NaN where unknown."""
        return targets(self.logs, self.ahead)

    def projection(
        self, median: Floats, spread: Floats, correlation: Floats, history: Panel, horizon: int
    ) -> Projection:
        """From forecasts of the latest `targets`: medians (regions, steps, 1), and each knot's distance from them."""
        return to_horizon(self._counts(median, spread), correlation, history, horizon)

    def reach(self, row: int, weeks: int) -> tuple[float, Floats]:
        """A region's median change, `weeks` or months after the origin, is the first + medians @ the second."""
        return 0.0, np.eye(STEPS)[min(silence(self.logs)[row] + weeks, STEPS) - 1]

    def _counts(self, median: Floats, spread: Floats) -> Floats:
        """From changes in the logs, a period apart."""
        # A region that has fallen silent needs steps past the trained ones: hold the median, and widen.
        longest = median.shape[1]
        steps = np.arange(1, 2 * longest + 1)
        trained = steps.clip(max=longest)
        knots = median[:, trained - 1] + spread[:, trained - 1] * np.sqrt(steps / trained)[:, None]
        changes = value_at_score(np.sort(from_origin(knots, silence(self.logs), longest)), KNOT_SCORES, SCORES)
        return np.expm1(self.logs[self.latest][:, None, None] + changes).clip(min=0) / self.scale
