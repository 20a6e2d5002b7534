"""When has a curve looked like this before, in any region, and what followed?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from epivane.analysis import wording
from epivane.analysis.answers import Answer
from epivane.analysis.explaining.explanation import Explanation, unfamiliar
from epivane.analysis.situation import fan
from epivane.core.errors import NotEnoughDataError
from epivane.core.progress import Progress
from epivane.models.base import silence
from epivane.models.curves import Curves

MOST_EPISODES = 10
_COMPARED = 8  # weeks or months
_FADING = 0.75  # of a period's weight, for each period further back
_SIZE_WEIGHT = 0.05  # a count ten times larger is as unlike as a curve that is 12% off throughout


@dataclass(frozen=True)
class Alike:
    answer: Answer
    table: pd.DataFrame  # `region, date, value, distance, later, change`, most alike first
    courses: pd.DataFrame  # `episode, date, value`: each moved to today's date and scaled to today's count
    fans: pd.DataFrame


@dataclass(frozen=True)
class Episodes(Explanation[Alike]):
    """A region's most alike stretch stands for it. What followed each was known by the origin."""

    def explain(self, progress: Progress) -> Alike:
        situation, fitted = self.situation, self.fitted(progress)
        known = situation.known
        forecast, curves = situation.own(fitted.predict(known)), Curves.of(known)
        row = known.regions.index(situation.region)
        silent = int(silence(curves.logs)[row])
        ahead, length = self.weeks + silent, min(_COMPARED, len(curves.dates) - silent)
        today = curves.logs[row, len(curves.dates) - silent - length :][:length]
        matches = _matches(curves.logs, today, ahead)
        if not matches:
            raise NotEnoughDataError(f"No earlier stretch has {situation.spell_weeks(length + ahead)} of reports.")

        def counts(logs: np.ndarray) -> np.ndarray:
            return np.expm1(logs).clip(min=0) / curves.scale

        rows, ends, distances = map(np.array, zip(*matches, strict=True))
        stretches = curves.logs[rows[:, None], ends[:, None] + np.arange(1 - length, ahead + 1)]
        then, later = counts(stretches[:, length - 1]), counts(stretches[:, -1])
        table = pd.DataFrame({"region": pd.Index(known.regions)[rows], "date": curves.dates[ends], "value": then})
        table = table.assign(distance=distances, later=later, change=later / np.where(then > 0, then, np.nan) - 1)
        scaled = counts(stretches - stretches[:, [length - 1]] + today[-1])
        step = known.step.spacing
        dates = step.dates(curves.dates[-silent - length], length + ahead)
        names = [f"{region}, {wording.day(date)}" for region, date in zip(table["region"], table["date"], strict=True)]
        courses = pd.DataFrame({"episode": np.repeat(names, len(dates)), "date": np.tile(dates, len(names))})
        per_period = known.step.per_week if not known.is_level else 1  # a daily chart shows a week's daily mean
        lowest, middle, highest = np.quantile(scaled[:, -1], (0, 0.5, 1))
        expected = situation.figure(situation.outlook(forecast)["expected"])
        answer = Answer(
            f"{situation.spell_weeks(ahead)} after the {len(table)} most alike episodes, the count had risen in "
            f"{(later > then).sum()} and fallen in {(later < then).sum()}"
            + f", and was the same in {(later == then).sum()}" * bool((later == then).any())
            + ".",
            [
                f"Scaled to {situation.region} today, they led to between {situation.figure(lowest)} and "
                f"{situation.amount(highest)}, with a median of {situation.figure(middle)}. "
                f"{fitted.model.name} expects {expected} {situation.when}.",
                f"The most alike is {names[0]}.",
            ],
            unfamiliar(fitted, known, known, situation.region),
        )
        return Alike(answer, table, courses.assign(value=scaled.ravel() / per_period), fan("Forecast", forecast, known))


def _matches(logs: np.ndarray, today: np.ndarray, ahead: int) -> list[tuple[int, int, float]]:
    """The row, last period and distance of the nearest stretches, which do not overlap."""
    length = len(today)
    if logs.shape[1] < length + ahead:
        return []
    stretches = sliding_window_view(logs, length + ahead, axis=1)  # (regions, first periods, periods)
    before = stretches[..., :length]
    weights = _FADING ** np.arange(length)[::-1] * np.isfinite(today)
    shapes = before - before[..., -1:] - np.nan_to_num(today - today[-1])
    squares = shapes**2 @ (weights / weights.sum()) + (_SIZE_WEIGHT * (before[..., -1] - today[-1])) ** 2
    distances = np.where(np.isfinite(squares + stretches[..., -1]), np.sqrt(squares), np.inf)
    # With few regions, each may have several.
    apart = length if len(logs) < MOST_EPISODES else logs.shape[1]
    found: list[tuple[int, int, float]] = []
    while len(found) < MOST_EPISODES and np.isfinite(distances.min()):
        row, first = divmod(int(distances.argmin()), distances.shape[1])
        found.append((row, first + length - 1, float(distances[row, first])))
        distances[row, max(first - apart + 1, 0) : first + apart] = np.inf
    return found
