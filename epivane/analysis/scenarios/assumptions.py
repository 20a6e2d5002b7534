"""Carrying an assumed change in transmission or reporting through a forecast's sample paths."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from epivane.analysis import wording
from epivane.analysis.renewal import extra_reports, required_timing, spread_over_days
from epivane.analysis.scenarios.scenario import Scenario
from epivane.analysis.situation import Situation
from epivane.core.arrays import Floats, interpolated, is_whole
from epivane.core.errors import InputError
from epivane.core.forecast import Forecast
from epivane.core.panel import Panel
from epivane.core.quantiles import LEVELS
from epivane.core.steps import WEEK, Step
from epivane.models.daily import in_weeks

EARLIEST_CHANGE = 28  # days before the origin
_PAST_WEEKS = 20  # which cover that, and the longest serial interval before it
_SEEN = 0.05  # of the latest week's reports


@dataclass(frozen=True)
class Assumed:
    forecast: Forecast
    added: Floats  # the 2.5%, 50% and 97.5% points of the change: over the horizon, or for a level at its end
    sentences: list[str]
    warnings: list[str]


def check_assumptions(scenario: Scenario, situation: Situation) -> None:
    origin = situation.origin
    if scenario.reporting and (start := _start(scenario, "reporting", situation)) <= origin:
        raise InputError(
            f"A change in reporting must start after {origin.date()}, not on {start.date()}: the forecast has already "
            "seen an earlier one. To undo that, correct the data before it."
        )
    if not scenario.transmission:
        return
    required_timing(situation.dataset, situation.signal, scenario.timing)
    if situation.step is Step.MONTH:
        raise InputError("A change in transmission needs daily or weekly data, and this is monthly.")
    if (origin - (start := _start(scenario, "transmission", situation))).days >= EARLIEST_CHANGE:
        raise InputError(
            f"A change in transmission must start within the {EARLIEST_CHANGE} days up to {origin.date()}, or later, "
            f"not on {start.date()}. For an earlier one, choose an earlier as-of date."
        )


def assume(scenario: Scenario, situation: Situation, forecast: Forecast, history: Panel) -> Assumed:
    """`forecast` is the region's, to the longest horizon, so that a shorter one gives the same first steps."""
    check_assumptions(scenario, situation)
    paths = forecast.sample_paths()[0]  # (steps, draws)
    factors, sentences, warnings = np.ones(paths.shape), [], []
    for name in ("transmission", "reporting"):
        percent, start = getattr(scenario, name), _start(scenario, name, situation)
        if not percent:
            continue
        sentence = f"{name} {'rises' if percent > 0 else 'falls'} by {abs(percent):g}% from {wording.day(start)}"
        if name == "reporting":
            factors *= 1 + percent / 100 * _share_from(start, forecast)[:, None]
        else:
            timing = required_timing(situation.dataset, situation.signal, scenario.timing)
            own, seen = _transmission_factors(scenario, situation, start, paths, history)
            factors *= own
            sentence += (
                f", with a serial interval of {timing.serial_interval:g} days (deviation {timing.serial_deviation:g}) "
                f"and {Step.DAY.spell(timing.delay)} from infection to report"
            )
            if abs(seen) > _SEEN:
                warnings.append(
                    f"A change that early would have moved the latest week's reports by {seen:+.0%}. If it really "
                    "happened, the forecast has already seen it, and it is counted twice."
                )
        if start > situation.end:
            warnings.append(f"The change in {name} starts after the forecast ends, so it has no effect here.")
        sentences.append(sentence)

    ceiling = None if history.ceilings is None else history.ceilings[history.regions.index(situation.region)]
    moved = np.where(factors == 1, paths, (paths * factors).clip(0, ceiling))
    # Each quantile moves as the paths' own does. Read from the paths, it would differ from the model's by chance.
    before, after = (np.quantile(each, LEVELS, axis=1, method="nearest").T for each in (paths, moved))
    ratios = np.where(before > 0, after / np.where(before > 0, before, 1), np.median(factors, axis=1)[:, None])
    quantiles = np.sort(forecast.quantiles * ratios).clip(0, ceiling)
    changed = replace(forecast, quantiles=np.rint(quantiles) if is_whole(forecast.quantiles) else quantiles)
    differences = (moved - paths)[: situation.horizon]
    added = np.quantile(differences[-1] if history.is_level else differences.sum(axis=0), (0.025, 0.5, 0.975))
    return Assumed(changed.first(situation.horizon), added, sentences, warnings)


def _start(scenario: Scenario, name: str, situation: Situation) -> pd.Timestamp:
    return pd.Timestamp(getattr(scenario, f"{name}_from") or situation.origin + pd.Timedelta(days=1))


def _share_from(start: pd.Timestamp, forecast: Forecast) -> Floats:
    """Of each step's days, those from `start` on."""
    lengths = np.diff((forecast.dates - forecast.origin).days, prepend=0)
    return (((forecast.dates - start).days.to_numpy() + 1) / lengths).clip(0, 1)


def _transmission_factors(
    scenario: Scenario, situation: Situation, start: pd.Timestamp, paths: Floats, history: Panel
) -> tuple[Floats, float]:
    """For each step and path; and the share by which the latest reported week would have differed."""
    early = (situation.origin - start).days
    own = history.only(history.signal).select([situation.region])
    past = interpolated((in_weeks(own) if own.step is Step.DAY else own).target[0])[-_PAST_WEEKS:]
    past = np.pad(past, (_PAST_WEEKS - len(past), 0), "edge")
    future = paths.T.reshape(paths.shape[1], -1, history.step.per_week).sum(axis=-1)
    weekly = np.concatenate([np.broadcast_to(past, (len(future), _PAST_WEEKS)), future], axis=1)
    reports = spread_over_days(weekly + 0.5)  # (draws, days); a week with no reports still has infections
    timing, today = required_timing(situation.dataset, situation.signal, scenario.timing), WEEK * _PAST_WEEKS
    extra = extra_reports(reports, today - 1 - early, scenario.transmission / 100, timing)
    weights, shares = (each[:, today:].reshape(len(future), len(paths), -1) for each in (reports, extra))
    return 1 + ((weights * shares).sum(axis=-1) / weights.sum(axis=-1)).T, float(
        np.median(extra[:, today - WEEK : today])
    )
