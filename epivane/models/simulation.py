"""Invented epidemics, which teach a network what a short or calm history cannot."""

import numpy as np

from epivane.core.arrays import Floats, lagged, trailing_mean
from epivane.core.steps import WEEK

_BURN_IN = 20  # periods
_FASTEST = 2.5  # change in log incidence a period
_NEW_STRAIN = 0.02  # chance a period
_ENDS = 0.1  # share of groups


def simulate(random: np.random.Generator, groups: int, regions: int, periods: int) -> Floats:
    """Reported counts (groups, regions, periods). The regions of a group share part of their growth.

    x is log incidence about its usual size, and g its growth:
        g' = persistence × g - pull × x + shock + new strain - 0.3 exp(x - room),    x' = x + g'.
    The last term is the wave running out of susceptible people, so the fastest waves end soonest.
    """
    by_group, by_region = (groups, 1), (groups, regions)
    persistence = random.uniform(0.6, 0.92, by_group)
    pull = random.uniform(0.003, 0.04, by_group)
    shock_size = np.exp(random.uniform(np.log(0.04), np.log(0.22), by_group))
    shared = random.uniform(0.1, 0.9, by_group)
    size = random.uniform(1.5, 11, by_group) + random.normal(0, 1.2, by_region)
    # Counts that are already large have less room to rise.
    room = random.uniform(0.5, 3.5, by_group) + random.normal(0, 0.3, by_region) - 0.4 * (size - 5)

    growth, level, levels = np.zeros(by_region), np.zeros(by_region), []
    for _ in range(_BURN_IN + periods):
        shock = np.sqrt(shared) * random.standard_t(5, by_group)
        shock = shock + np.sqrt(1 - shared) * random.standard_t(5, by_region)
        strain = (random.random(by_group) < _NEW_STRAIN) * random.uniform(0.3, 1.5, by_group)
        growth = persistence * growth - pull * level + shock_size * shock + strain
        growth = _FASTEST * np.tanh(growth / _FASTEST) - 0.3 * np.exp((level - room).clip(max=1.5))
        level = level + growth
        levels.append(level)

    noise = np.exp(random.uniform(np.log(0.02), np.log(0.2), by_group) + random.normal(0, 0.4, by_region))
    logs = np.stack(levels[_BURN_IN:], axis=-1) + size[..., None]
    logs += noise[..., None] * random.standard_t(4, logs.shape).clip(-8, 8)
    # Some outbreaks fade at once, and leave only a stray case.
    is_over = (random.random(by_group) < _ENDS)[..., None]
    fading = np.maximum(logs[..., :1].clip(max=4) - 0.5 * np.arange(periods), random.uniform(-7, -2, (*by_region, 1)))
    logs = np.where(is_over, fading, logs)
    return random.poisson(np.exp(logs.clip(max=18))).astype(np.float64)


def simulate_active(random: np.random.Generator, groups: int, regions: int, weeks: int) -> Floats:
    """Active cases (groups, regions, days): noisy daily cases, less those that have ended after about 12 days."""
    weekly = simulate(random, groups, regions, weeks + 4)
    trend = np.expm1(trailing_mean(trailing_mean(np.log1p(weekly).repeat(WEEK, axis=-1), 2 * WEEK), WEEK)) / WEEK
    noise = np.exp(random.uniform(np.log(0.01), np.log(0.5), (groups, regions, 1)))
    rhythm = np.tile(random.normal(0, 0.5, (groups, regions, WEEK)), weeks + 4)
    cases = random.poisson(trend.clip(min=0) * np.exp(noise * (rhythm + random.standard_t(5, trend.shape).clip(-5, 5))))
    active = sum(np.exp(-((day / 13) ** 3)) * lagged(cases.astype(np.float64), day, 0) for day in range(4 * WEEK))
    return np.rint(active)[..., 4 * WEEK :]
