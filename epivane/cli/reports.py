"""Plain-text reports for the command line."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import pandas as pd

from epivane.analysis import wording
from epivane.analysis.answers import Answered
from epivane.analysis.quality import patterns, recent_oddities
from epivane.core.errors import SourceError
from epivane.core.forecast import Forecast
from epivane.core.paths import workspace
from epivane.core.quantiles import interval
from epivane.evaluation.backtest import Backtest, data_version
from epivane.evaluation.replay import Block
from epivane.evaluation.rounds import Rounds
from epivane.models.catalog import MODELS, caveats
from epivane.sources import store
from epivane.sources.catalog import SOURCES, Source
from epivane.sources.dataset import Dataset
from epivane.sources.oddities import list_oddities

_MOST_LISTED = 10


def forecast_table(forecast: Forecast) -> str:
    row, step = np.indices(forecast.median.shape).reshape(2, -1)
    table = pd.DataFrame(
        {
            "region": pd.Index(forecast.regions)[row],
            "date": forecast.dates[step],
            "median": [wording.number(value) for value in forecast.median.ravel()],
        }
    )
    for percent in (50, 95):
        bounds = zip(*(bound.ravel() for bound in interval(forecast.quantiles, percent)), strict=True)
        table[f"{percent}% range"] = [f"{wording.number(low)} to {wording.number(high)}" for low, high in bounds]
    title = f"{forecast.signal}, {forecast.step.adjective}, from {forecast.origin.date()}, by {forecast.model}"
    return f"{title}\n{table.to_string(index=False)}\n"


def block_note(rounds: Rounds, block: Block) -> str:
    """One fit's result, as soon as it is known."""
    origins = [*block.failures, *(forecast.origin for forecast in block.forecasts)]
    scores = Backtest(rounds, [block]).task_scores["log_wis"]
    notes = [f"log WIS {scores.mean():.3f}"] if len(scores) else []
    if block.failures:
        notes.append(f"no forecast in {len(block.failures)} of {len(origins)} rounds")
    return f"{block.model}, {min(origins).date()} to {max(origins).date()}: {'; '.join(notes) or 'nothing to score'}"


def leaderboard(result: Answered) -> str:
    scores = result.scores
    table = pd.DataFrame(
        {
            "model": scores["model"],
            "log WIS / baseline": scores["relative_log_wis"],
            "95% low": scores["lower"],
            "95% high": scores["upper"],
            "verdict": scores["against_baseline"],
            "WIS / baseline": scores["relative_wis"],
            "50% held": scores["coverage_50"],
            "95% held": scores["coverage_95"],
            "seconds": scores["seconds"],
        }
    )
    rows = table.to_string(index=False, na_rep="-", float_format="{:.2f}".format)
    return f"{result.answer}\n\n{rows}\n\n{wording.rounds(result.rounds)} {data_version(result.rounds.dataset)}\n"


def models() -> str:
    """Under the paper that each comes from."""
    lines = []
    for citation, group in groupby(MODELS.values(), lambda model: model.citation):
        lines += [citation or "epivane", *(f"  {model.name:<31}{model.summary}" for model in group), ""]
    return "\n".join([*lines, "Any model can be wrapped: fine-tuned-NAME, transferred-NAME, NAME-markov.", ""])


def source_notes(dataset: Dataset) -> list[str]:
    notes = list(dataset.notes)
    if dataset.source and dataset.source.live:
        notes.append(f"{holding(dataset.source)} To refresh: epivane sources fetch {dataset.source.name}")
    return notes


def forecast_notes(dataset: Dataset, forecast: Forecast) -> list[str]:
    """What a reader of the numbers alone would miss."""
    notes = source_notes(dataset) + caveats([forecast.model])
    skipped = [f"No forecast for {region}: {reason}." for region, reason in forecast.skipped.items()]
    flagged = recent_oddities(dataset, forecast.signal, forecast.step, forecast.origin, forecast.regions)
    for lines, rest in (
        (skipped, "regions have no forecast"),
        (flagged, "recent oddities: see epivane inspect"),
    ):
        notes += lines[:_MOST_LISTED]
        if len(lines) > _MOST_LISTED:
            notes.append(f"{len(lines) - _MOST_LISTED} more {rest}.")
    return notes


def holding(source: Source) -> str:
    if not source.files:
        return "Ships with epivane."
    try:
        stored = store.describe(source)
    except SourceError as error:
        return str(error)
    return wording.freshness(stored, source.live) if stored else "Not downloaded yet."


def catalog() -> str:
    lines = []
    for source in SOURCES.values():
        signals = f" ({source.step.adjective}: {', '.join(source.signals)})" if source.signals else ""
        lines += [
            f"{source.name:<14}{source.title}{signals}",
            f"{'':<14}{source.attribution}",
            f"{'':<14}{holding(source)}",
        ]
    return "\n".join([*lines, "", f"Workspace: {workspace()}", ""])


def inspection(dataset: Dataset, signal: str, regions: Sequence[str]) -> str:
    panel, source = dataset.panel, dataset.source
    if signal in panel.levels:
        reading = "a level, which is not summed over time"
    elif signal in dataset.totals:
        reading = "running totals, turned into new counts; the first total is an opening balance"
    else:
        reading = "new counts"
    lines = [
        f"Regions: {len(panel.regions)}",
        f"Dates: {panel.step.adjective}, {panel.dates[0].date()} to {panel.last_date.date()}",
        f"Signals: {', '.join(panel.values)}",
        *[f"Read {signal} as {reading}."] * (source is not None or reading == "new counts"),  # else a note says so
        *dataset.notes,
    ]
    if source:
        stored = store.describe(source)
        lines = [source.title, source.attribution, holding(source), *lines]
        lines += source.notes
        lines += [f"{region}: {note}" for region in regions if (note := dataset.places[region].note)]
        lines += [f"File: {file.address} (SHA-256 {file.sha256})" for file in (stored.files if stored else ())]

    habits = [
        (region, text) for region in regions[: 10 * _MOST_LISTED] for text in patterns(dataset, signal, region)["text"]
    ]
    lines += [f"{region}: {text}" for region, text in habits[:_MOST_LISTED]]
    oddities = list_oddities(dataset, signal, panel.last_date, regions)
    if oddities.empty:
        return "\n".join([*lines, "", "No reporting oddities.", ""])
    lines += ["", *(f"{kind}: {count:,}" for kind, count in oddities["kind"].value_counts().items()), ""]
    if len(regions) > 1 and len(oddities) > 2 * _MOST_LISTED:
        moved = (oddities["reported"].fillna(0) - oddities["used"].fillna(0)).abs()
        oddities = oddities.loc[moved.nlargest(2 * _MOST_LISTED).index]
        lines.append("The largest repairs (name one --region for all of its own):")
    return "\n".join([*lines, oddities.to_string(index=False, na_rep="-", float_format=wording.number), ""])
