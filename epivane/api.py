"""The calls for notebooks and scripts. The command line and the app's worker make the same ones."""

import datetime
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from epivane.analysis.comparison import MODELS_COMPARED, Comparison, Leaderboard, Models
from epivane.analysis.situation import Situation
from epivane.core.forecast import Forecast
from epivane.core.panel import Panel
from epivane.core.progress import Progress, ignore_progress
from epivane.core.steps import DEFAULT_HORIZON, parse_date
from epivane.evaluation.hubverse import to_hubverse
from epivane.evaluation.rounds import REFIT_EVERY, Rounds, choose_origins
from epivane.evaluation.submissions import of_signal, read_submissions, span_of
from epivane.models.base import Model
from epivane.models.catalog import DEFAULT_MODEL, find_model
from epivane.sources.dataset import Dataset
from epivane.sources.history import find_origin, history, origins, reusable
from epivane.sources.opening import SourceLike, open_dataset, open_donors
from epivane.sources.reading.choices import Reading


def read(source: SourceLike, **options: Any) -> Dataset:
    """A file or a frame, read with the `options` of `Reading`. Every call takes the result as its source."""
    return open_dataset(source, reading=Reading(**options))


def load(
    source: SourceLike,
    *,
    signal: str | None = None,
    step: str | None = None,
    as_of: str | datetime.date | None = None,
    regions: str | Iterable[str] | None = None,
    donors: SourceLike | None = None,
) -> Panel:
    """The history that a forecast with these arguments learns from: cut, repaired and summed to `step`."""
    dataset = open_dataset(source, reading=Reading(signal=signal))
    signal = dataset.find_signal(signal)
    period = dataset.find_step(step)
    origin = find_origin(dataset, signal, period, None if as_of is None else parse_date(as_of))
    lenders = open_donors(dataset, donors)
    panel = reusable(history(dataset, signal, period, origin, lenders), dataset, lenders)
    return panel if regions is None else panel.select(dataset.find_regions(regions))


def forecast(
    source: SourceLike,
    *,
    signal: str | None = None,
    horizon: int = DEFAULT_HORIZON,
    step: str | None = None,
    model: str | Model = DEFAULT_MODEL,
    as_of: str | datetime.date | None = None,
    regions: str | Iterable[str] | None = None,
    donors: SourceLike | None = None,
    progress: Progress = ignore_progress,
) -> Forecast:
    """Train on every region up to `as_of`, and forecast `regions`, or else all that can be.

    `source` and `donors` are each a public source's name, a file's path, a frame, or what `read`
    gives. Donors such as "jhu:Tunisia+Algeria" are only those regions. `flu` learns from `ili` too, unless
    `donors` is "none". The origin is the end of the last whole `step` on or before `as_of`.
    """
    chosen = find_model(model)
    dataset = open_dataset(source, reading=Reading(signal=signal))
    wanted = None if regions is None else dataset.find_regions(regions)
    past = load(dataset, signal=signal, step=step, as_of=as_of, donors=donors)
    result = chosen.fit(past, horizon, progress).predict(past)
    return result if wanted is None else result.select(wanted)


def rounds(
    source: SourceLike,
    *,
    signal: str | None = None,
    regions: str | Iterable[str] | None = None,
    start: str | datetime.date | None = None,
    end: str | datetime.date | None = None,
    count: int | None = None,
    every: int | None = None,
    step: str | None = None,
    horizon: int = DEFAULT_HORIZON,
    refit_every: int = REFIT_EVERY,
    donors: SourceLike | None = None,
) -> Rounds:
    """The forecast dates of a backtest or a study: `every` periods apart, which by default is a week or a month.

    They run from `start` to `end`, and number `count` at most. Without `start` they are the last 16.
    Models learn from all regions, and `regions` are scored.
    """
    dataset = open_dataset(source, reading=Reading(signal=signal))
    signal, period = dataset.find_signal(signal), dataset.find_step(step)
    first, last = (None if date is None else parse_date(date) for date in (start, end))
    chosen = Rounds(
        dataset,
        signal,
        period,
        choose_origins(origins(dataset, signal, period), period, horizon, first, last, count, every),
        horizon,
        refit_every,
        None if regions is None else tuple(dataset.find_regions(regions)),
        open_donors(dataset, donors),
    )
    if chosen.donors:
        chosen.past(chosen.origins[-1])  # donors that do not fit are refused now, not in every round
    return chosen


def backtest(
    source: SourceLike,
    models: Models = MODELS_COMPARED,
    *,
    seed: int = 0,
    forecasts: Sequence[str | Path] = (),
    scheduler: str | None = None,
    journal: str | Path | None = None,
    progress: Progress = ignore_progress,
    **options: Any,
) -> Leaderboard:
    """Forecast from past dates with each model and the baseline, and score them. `options` are those of `rounds`.

    It runs on all cores, or on the Dask cluster at `scheduler`. Finished jobs are kept in the folder `journal`, and
    a call with the same folder does not do them again.
    """
    return comparison(source, models, seed, forecasts, **options).run(progress, scheduler=scheduler, journal=journal)


def comparison(
    source: SourceLike, models: Models, seed: int, forecasts: Sequence[str | Path], **options: Any
) -> Comparison:
    """With hubverse files of `forecasts`, the rounds and the horizon are theirs unless `options` say otherwise."""
    options = {name: value for name, value in options.items() if value is not None}
    if submissions := read_submissions([forecasts] if isinstance(forecasts, str | Path) else forecasts):
        source = open_dataset(source, reading=Reading(signal=options.get("signal")))
        fitting = of_signal(submissions, source.find_signal(options.get("signal"))) or submissions
        options = dict(zip(("start", "end", "horizon"), span_of(fitting), strict=True)) | options
    return Comparison(rounds(source, **options), models, submissions, seed=seed)


def hubverse(forecast: Forecast, source: SourceLike) -> pd.DataFrame:
    """The table of a hubverse file. `source` is the forecast's, which knows its locations."""
    return to_hubverse(forecast, open_dataset(source, reading=Reading(signal=forecast.signal)))


def situation(
    source: SourceLike,
    *,
    region: str | None = None,
    signal: str | None = None,
    as_of: str | datetime.date | None = None,
    step: str | None = None,
    horizon: int = DEFAULT_HORIZON,
    donors: SourceLike | None = None,
) -> Situation:
    """One region's forecast, to be explained or changed. The default region is the total, or the most populous."""
    dataset = open_dataset(source, reading=Reading(signal=signal))
    signal, period = dataset.find_signal(signal), dataset.find_step(step)
    origin = find_origin(dataset, signal, period, None if as_of is None else parse_date(as_of))
    regions = tuple(dataset.find_regions([dataset.default_region if region is None else region]))
    lenders = open_donors(dataset, donors)
    return Situation(dataset, signal, period, (origin,), horizon, regions=regions, donors=lenders, known_until=origin)
