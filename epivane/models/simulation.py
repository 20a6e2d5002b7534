"""Invented epidemics, which teach the default network what a short or calm history cannot."""

import numpy as np

from epivane.core.arrays import Floats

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
