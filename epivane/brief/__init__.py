"""A one-page brief for a director: one HTML file that needs nothing else."""

import base64
import datetime
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import jinja2
import pandas as pd
lazy import vl_convert  # a large library, which a shared server runs in another process

from epivane.analysis import wording
from epivane.analysis.policy.annotations import Annotation, about, annotation_table
from epivane.analysis.quality import recent_oddities
from epivane.analysis.scenarios.what_if import MOST_WITH_WIDE_BANDS, STANDARD, Outcome, WhatIf
from epivane.analysis.situation import LATER
from epivane.charts.fans import fans_chart
from epivane.charts.marks import marked
from epivane.core.progress import Progress, ignore_progress, portion
from epivane.core.quantiles import interval
from epivane.core.steps import Step
from epivane.evaluation.backtest import data_version
from epivane.models.catalog import caveats

_MOST_NOTES = 4  # of each kind, so that it stays on one page
_MOST_ROWS = 8
_ROOMY = 750  # characters of notes; with more, the print is smaller
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__name__, ""), autoescape=True, undefined=jinja2.StrictUndefined
)


def to_svg(charts: Sequence[dict[str, Any]]) -> list[str]:
    return [vl_convert.vegalite_to_svg(chart) for chart in charts]


def brief(
    outcomes: Sequence[Outcome],
    annotations: Sequence[Annotation],
    draw: Callable[[Sequence[dict[str, Any]]], list[str]] = to_svg,
) -> str:
    """A page for each result of `WhatIf`."""
    pages = [_page(each, annotations) for each in outcomes]
    for page, picture in zip(pages, draw([page["chart"] for page in pages]), strict=True):
        page["picture"] = base64.b64encode(picture.encode()).decode()
    return _TEMPLATES.get_template("brief.html").render(pages=pages, today=wording.day(datetime.date.today()))


def for_regions(study: WhatIf, regions: Sequence[str], progress: Progress = ignore_progress) -> list[Outcome]:
    """The study in each region, with the work that they share done once."""
    studies = list(map(study.in_region, regions))
    jobs = {job.key: job for each in studies for job in each.jobs()}
    done: dict[Hashable, list[Any]] = {
        key: list(job(portion(progress, number, len(jobs)))) for number, (key, job) in enumerate(jobs.items())
    }
    return [each.result([part for job in each.jobs() for part in done[job.key]]) for each in studies]


def _page(outcome: Outcome, annotations: Sequence[Annotation]) -> dict[str, Any]:
    situation, course, threshold = outcome.situation, outcome.course, outcome.study.threshold
    dataset, fans = situation.dataset, outcome.fans
    curve = outcome.curve[outcome.curve["kind"] != LATER]  # a brief says what was known on its date
    dates = pd.concat([curve["date"], fans["date"]])
    notes = [
        each
        for each in about(annotations, [situation.region], dataset)
        if (each.until or each.date) >= dates.min().date() and each.date <= dates.max().date()
    ]
    named = fans if fans["name"].nunique() > 1 else fans.assign(name="Forecast")
    chart = marked(
        fans_chart(curve, named, situation.title, height=215, threshold=threshold), annotation_table(notes), dates
    )
    rows, sections = _rows(outcome), _sections(outcome, notes)
    return {
        "title": f"{situation.title} in {situation.region}",
        "scenario": course.scenario.name if course.differs else None,
        "origin": wording.day(situation.origin),
        "headline": outcome.answer.headline,
        "effect": outcome.effect("The author assumes") if course.assumed.sentences else None,
        "changes": " ".join(course.scenario.training_in_words(outcome.study.standard.model)),
        "figures": _figures(outcome),
        "chart": chart.properties(width=640).configure_view(stroke=None).to_dict(),
        "has_wide_bands": fans["name"].nunique() <= MOST_WITH_WIDE_BANDS,
        "period": "Day" if situation.step is Step.DAY else f"{situation.step.capitalize()} ending",
        "rows": rows,
        "sections": sections,
        "is_crowded": sum(len(line) for lines in sections.values() for line in lines) > _ROOMY,
        "credits": [each.credit for each in (dataset, situation.donors) if each],
        "notes": _few(list(dataset.notes)),
        "fingerprint": dataset.fingerprint_until(situation.origin),
    }


def _figures(outcome: Outcome) -> list[tuple[str, str]]:
    situation, figures = outcome.situation, outcome.figures(outcome.course)
    label = situation.spans[1].capitalize()
    if figures["latest"] != situation.outlook(outcome.standard)["latest"]:
        label = label.replace("reported ", "") + ", as edited"
    found = [
        (label, situation.figure(figures["latest"])),
        (f"Expected in {situation.step.spell(situation.horizon)}", situation.figure(figures["expected"])),
        ("Chance that it is higher", wording.chance(figures["chance_of_rise"])),
        wording.pace(figures["growth"], figures["doubling_days"]),
    ]
    if (threshold := outcome.study.threshold) is not None:
        label = f"Chance that a {situation.step} passes {wording.number(threshold)}"
        found.append((label, wording.chance(outcome.chance(outcome.forecast))))
    return found


def _rows(outcome: Outcome) -> list[dict[str, Any]]:
    """Of a long daily forecast, every seventh day."""
    situation, forecast, figure = outcome.situation, outcome.forecast, outcome.situation.figure
    stride = situation.step.per_week if situation.horizon > _MOST_ROWS else 1
    ranges = [interval(forecast.quantiles[0], percent) for percent in (50, 95)]
    return [
        {
            "date": wording.day(forecast.dates[step]),
            "median": figure(forecast.median[0, step]),
            "ranges": [f"{figure(lower[step])} to {figure(upper[step])}" for lower, upper in ranges],
            "standard": figure(outcome.standard.median[0, step]),
        }
        for step in range((situation.horizon - 1) % stride, situation.horizon, stride)
    ]


def _sections(outcome: Outcome, notes: Sequence[Annotation]) -> dict[str, list[str]]:
    situation, course, model = outcome.situation, outcome.course, outcome.course.recipe.model
    return {
        "Track record": outcome.track_record + [data_version(situation.dataset)] * bool(outcome.verdict),
        "Assumptions": [
            *course.warnings,
            "The model reads past reports alone. It knows nothing of new variants or policies, and does not "
            "anticipate late revisions.",
            f"The model is {model.name}{f', from {model.citation}' if model.citation else ''}.",
            *caveats([model.name]),
        ],
        "Other scenarios": [
            f"{row['name']}: {situation.amount(row['expected'])} "
            f"({situation.figure(row['lower'])} to {situation.figure(row['upper'])}). {row['changes']}"
            + f" Chance of passing the threshold: {wording.chance(row['chance'])}."
            * pd.notna(row["chance"])
            for row in outcome.table.to_dict("records")
            if row["name"] not in (STANDARD, course.scenario.name)
        ],
        "Recent reporting": _few(
            recent_oddities(situation.dataset, situation.signal, situation.step, situation.origin, [situation.region])
        ),
        "Annotations": _few([f"{wording.day(each.date)}: {each.text}" for each in reversed(notes)]),
    }


def _few(lines: list[str]) -> list[str]:
    return lines[:_MOST_NOTES] + [f"And {len(lines) - _MOST_NOTES} more."] * (len(lines) > _MOST_NOTES)
