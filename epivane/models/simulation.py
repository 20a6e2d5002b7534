"""Invented epidemics, which teach a network what a short or calm history cannot.

Arrays are (groups, regions, periods). The regions of a group share their settings and part of their growth.
"""

import numpy as np
from numpy.random import Generator

from epivane.core.arrays import Floats, lagged, trailing_mean
from epivane.core.steps import WEEK

_BURN_IN = 20  # periods
_FASTEST = 2.5  # change in log incidence a period
_NEW_STRAIN = 0.02  # chance a period
_LONGEST_DELAY = 5  # periods from a leading signal to the target
# Shares of the groups.
_ENDING, _EMERGING, _LED, _ALONE = 0.1, 0.2, 0.3, 0.3


def simulate(random: Generator, groups: int, regions: int, periods: int) -> tuple[Floats, Floats]:
    """Reported counts, and those of a signal that runs ahead of them. That is NaN in most groups."""
    by_group = (groups, 1, 1)
    logs = _incidence(random, groups, regions, periods + _LONGEST_DELAY)
    is_led = random.random(by_group) < _LED
    delayed, early = _led_pair(random, logs)
    counts = _reported(random, np.where(is_led, delayed, logs), noisiest=0.25)
    lead = np.where(is_led, _reported(random, early, noisiest=0.1), np.nan)
    # With one region, "all regions" is that region again, and no second opinion.
    is_absent = (random.random(by_group) < _ALONE) & (np.arange(regions)[:, None] > 0)
    counts, lead = (np.where(is_absent, np.nan, each)[..., _LONGEST_DELAY:] for each in (counts, lead))
    return counts, lead


def simulate_active(random: Generator, groups: int, regions: int, weeks: int) -> Floats:
    """Active cases (groups, regions, days): noisy daily cases, less those that have ended after about 12 days."""
    weekly = _reported(random, _incidence(random, groups, regions, weeks + 4), noisiest=0.2)
    trend = np.expm1(trailing_mean(trailing_mean(np.log1p(weekly).repeat(WEEK, axis=-1), 2 * WEEK), WEEK)) / WEEK
    noise = _log_uniform(random, 0.01, 0.5, (groups, regions, 1))
    rhythm = np.tile(random.normal(0, 0.5, (groups, regions, WEEK)), weeks + 4)
    cases = random.poisson(trend.clip(min=0) * np.exp(noise * (rhythm + random.standard_t(5, trend.shape).clip(-5, 5))))
    active = sum(np.exp(-((day / 13) ** 3)) * lagged(cases.astype(np.float64), day, 0) for day in range(4 * WEEK))
    return np.rint(np.asarray(active))[..., 4 * WEEK :]


def _incidence(random: Generator, groups: int, regions: int, periods: int) -> Floats:
    """Log incidence: waves, of which some fade at once and leave a stray case, and some start from nothing."""
    by_group, by_region, time = (groups, 1, 1), (groups, regions, 1), np.arange(periods) - _LONGEST_DELAY
    logs = _waves(random, groups, regions, periods)
    fading = np.maximum(logs[..., :1].clip(max=4) - 0.5 * time, random.uniform(-7, -2, by_region))
    logs = np.where(random.random(by_group) < _ENDING, fading, logs)

    arrival = random.uniform(0, 6, by_group) + random.normal(0, 1, by_region)
    unchecked = random.uniform(0.6, 2.4, by_group) * np.exp(random.normal(0, 0.15, by_region)) * (time - arrival)
    emerging = -np.logaddexp(-0.6 * logs, -0.6 * unchecked) / 0.6  # the lesser of the two, with the corner rounded
    return np.where(random.random(by_group) < _EMERGING, emerging, logs)


def _waves(random: Generator, groups: int, regions: int, periods: int) -> Floats:
    """x is log incidence about its usual size, and g its growth:

        g' = persistence × g - pull × x + shock + new strain - (0.3 + 0.25 g⁺) exp(x - room),    x' = x + g'.
    The last term is the wave running out of susceptible people, so the fastest waves end soonest.
    """
    by_group, by_region = (groups, 1), (groups, regions)
    persistence = random.uniform(0.7, 0.97, by_group)
    pull = random.uniform(0.003, 0.04, by_group)
    shock_size = _log_uniform(random, 0.03, 0.2, by_group)
    shared = random.uniform(0.1, 0.9, by_group)
    size = random.uniform(1.5, 11, by_group) + random.normal(0, 1.2, by_region)
    # Counts that are already large have less room to rise.
    room = random.uniform(2, 5, by_group) + random.normal(0, 0.3, by_region) - 0.4 * (size - 5)

    growth, level, levels = np.zeros(by_region), np.zeros(by_region), []
    for _ in range(_BURN_IN + periods):
        shock = np.sqrt(shared) * random.standard_t(5, by_group)
        shock = shock + np.sqrt(1 - shared) * random.standard_t(5, by_region)
        strain = (random.random(by_group) < _NEW_STRAIN) * random.uniform(0.3, _FASTEST, by_group)
        growth = persistence * growth - pull * level + shock_size * shock + strain
        brake = (0.3 + 0.25 * growth.clip(min=0)) * np.exp((level - room).clip(max=1.5))
        growth = _FASTEST * np.tanh(growth / _FASTEST) - brake
        level = level + growth
        levels.append(level)
    return np.stack(levels[_BURN_IN:], axis=-1) + size[..., None]


def _led_pair(random: Generator, logs: Floats) -> tuple[Floats, Floats]:
    """As deaths and cases are: the first is rarer and one to three periods late, and their ratio drifts."""
    by_group = (len(logs), 1, 1)
    delay = random.uniform(1, 3, by_group) + random.normal(0, 0.3, (*logs.shape[:2], 1))
    weights = [np.exp(-(((lag - delay) / (0.5 + 0.3 * delay)) ** 2) / 2) for lag in range(_LONGEST_DELAY + 1)]
    delayed = np.log(sum(weight * np.exp(lagged(logs, lag, -30)) for lag, weight in enumerate(weights)) / sum(weights))
    steps = random.normal(0, 0.7, logs[:, :1].shape) + random.normal(0, 0.7, logs.shape)
    drift = _log_uniform(random, 0.02, 0.12, by_group) * steps.cumsum(axis=-1)
    apart = random.uniform(0.5, 2.5, by_group)
    return delayed - apart, logs * random.uniform(1, 1.25, by_group) + apart + drift


def _reported(random: Generator, logs: Floats, noisiest: float) -> Floats:
    noise = _log_uniform(random, 0.02, noisiest, (len(logs), 1, 1)) * random.lognormal(0, 0.5, (*logs.shape[:2], 1))
    logs = logs + noise * random.standard_t(4, logs.shape).clip(-8, 8)
    return random.poisson(np.exp(logs.clip(max=18))).astype(np.float64)


def _log_uniform(random: Generator, lowest: float, highest: float, shape: tuple[int, ...]) -> Floats:
    return np.exp(random.uniform(np.log(lowest), np.log(highest), shape))
