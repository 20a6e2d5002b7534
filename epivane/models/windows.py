"""The examples that the default network learns from: the panel's own past, its donors', and simulations."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from epivane.core.arrays import Floats, Integers, is_whole
from epivane.core.panel import Panel
from epivane.core.steps import Step
from epivane.models.daily import in_weeks
from epivane.models.features import features, lead_strength, targets
from epivane.models.simulation import simulate

STEPS = 8  # always all of them, so that the horizon asked for does not change the forecast
_HALF_LIFE = 26  # periods, of the extra weight on recent windows
_BLOCK = 8  # periods that are held out together, since neighbouring windows share their targets
_ENOUGH_WINDOWS = 500  # of a panel's own, for it to count as much as the simulations
_DONOR_SHARE = 0.7  # against 1 for the panel and the simulations together


def count_scale(values: Floats) -> float:
    """1 for counts. Rates and percentages are scaled to a median of 100, so that log(1 + x) suits them."""
    return 1.0 if is_whole(values) else 100 / float(np.median(values[values > 0]))


@dataclass(frozen=True)
class Curves:
    """A panel as the network sees it: log(1 + count), in weeks or months."""

    logs: Floats  # (regions, periods)
    others: list[Floats]  # the other signals, likewise
    scale: float
    day_of_year: Floats
    years: float

    @classmethod
    def of(cls, panel: Panel) -> Self:
        panel = in_weeks(panel) if panel.step is Step.DAY else panel
        logs = {name: np.log1p(values.clip(min=0) * count_scale(values)) for name, values in panel.values.items()}
        days = panel.dates.day_of_year.to_numpy(np.float64)
        return cls(
            logs.pop(panel.signal),
            list(logs.values()),
            count_scale(panel.target),
            days,
            len(days) * panel.step.days / 365,
        )

    def best_lead(self) -> int:
        """The position in `others` of the signal that runs furthest ahead of the target; -1 if none does."""
        strengths = [0.05, *(lead_strength(self.logs, other) for other in self.others)]
        return int(np.argmax(strengths)) - 1

    def features(self, lead: int) -> Floats:
        return features(self.logs, self.others[lead] if 0 <= lead < len(self.others) else None, self.day_of_year)


@dataclass(frozen=True)
class Windows:
    inputs: Floats  # (windows, features)
    targets: Floats  # (windows, steps), NaN where unknown
    chances: Floats  # of being drawn; they sum to 1
    blocks: Integers  # the stretch of time that each of the panel's own is in; -1 for the rest


def gather_windows(own: Curves, lead: int, donors: Curves | None, random: np.random.Generator) -> Windows:
    parts = [_windows(own.logs, own.features(lead), is_own=True)]
    simulated = np.log1p(simulate(random, groups=100, regions=4, periods=50))
    parts.append(_windows(simulated, features(simulated, None, None)))
    own_share = min(0.5, len(parts[0].inputs) / (len(parts[0].inputs) + _ENOUGH_WINDOWS))
    shares = [own_share, 1 - own_share]
    if donors:
        parts.append(_windows(donors.logs, donors.features(donors.best_lead())))
        shares.append(_DONOR_SHARE)
    chances = np.concatenate([share * part.chances for share, part in zip(shares, parts, strict=True)])
    return Windows(
        np.concatenate([part.inputs for part in parts]),
        np.concatenate([part.targets for part in parts]),
        chances / chances.sum(),
        np.concatenate([part.blocks for part in parts]),
    )


def _windows(logs: Floats, inputs: Floats, is_own: bool = False) -> Windows:
    changes = targets(logs, STEPS)
    # A region has no say before its first case: that it is listed at all may be news from the future.
    usable = np.isfinite(changes).any(axis=-1) & (np.fmax.accumulate(logs, axis=-1) > 0)
    age = np.broadcast_to(np.arange(logs.shape[-1])[::-1], logs.shape)[usable]
    chances = logs[usable] + 1  # large counts have the clearer trends
    if is_own:
        chances *= 0.3 + 0.5 ** (age / _HALF_LIFE)
    blocks = age // _BLOCK if is_own else np.full(len(age), -1)
    return Windows(inputs[usable], changes[usable], chances / (chances.sum() or 1), blocks)
