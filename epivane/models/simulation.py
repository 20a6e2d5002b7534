"""Invented epidemics, which teach the default network what a short history cannot."""

import numpy as np

from epivane.core.arrays import Floats

_BURN_IN = 20  # periods
_FASTEST = 1.5  # change in log incidence a period


def simulate(random: np.random.Generator, groups: int, regions: int, periods: int) -> Floats:
    """Reported counts (groups, regions, periods). The regions of a group share part of their growth.

    Log incidence x has a growth rate g that persists, and that is pulled back as x strays:
    g' = persistence × g - pull × x + shock, and x' = x + g'. That gives waves of many lengths and heights.
    """
    by_group, by_region = (groups, 1), (groups, regions)
    persistence = random.uniform(0.6, 0.92, by_group)
    pull = random.uniform(0.003, 0.04, by_group)
    shock_size = np.exp(random.uniform(np.log(0.04), np.log(0.22), by_group))
    shared = random.uniform(0.1, 0.9, by_group)
    growth, level, levels = np.zeros(by_region), np.zeros(by_region), []
    for _ in range(_BURN_IN + periods):
        shock = np.sqrt(shared) * random.standard_t(5, by_group)
        shock = shock + np.sqrt(1 - shared) * random.standard_t(5, by_region)
        growth = persistence * growth - pull * level + shock_size * shock
        growth = _FASTEST * np.tanh(growth / _FASTEST)
        growth -= 0.01 * level.clip(min=0) ** 2  # a high wave runs out of susceptible people
        level = level + growth
        levels.append(level)

    size = random.uniform(1.5, 8, by_group) + random.normal(0, 1.2, by_region)
    noise = np.exp(random.uniform(np.log(0.02), np.log(0.2), by_group) + random.normal(0, 0.4, by_region))
    logs = np.stack(levels[_BURN_IN:], axis=-1) + size[..., None]
    logs += noise[..., None] * random.standard_t(4, logs.shape).clip(-8, 8)
    return random.poisson(np.exp(logs.clip(max=18))).astype(np.float64)
