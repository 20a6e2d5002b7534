"""A one-page brief for a director: one HTML file that needs nothing else."""

import base64
import datetime
from collections.abc import Hashable, Sequence
from typing import Any

import altair as alt
import jinja2
import pandas as pd
import vl_convert

from epivane.analysis import reports, wording
from epivane.analysis.policy.annotations import Annotation, about, annotation_table
from epivane.analysis.scenarios.what_if import MOST_WITH_WIDE_BANDS, STANDARD, Outcome, WhatIf
from epivane.analysis.situation import LATER
from epivane.charts.fans import fans_chart
from epivane.charts.marks import marked
from epivane.core.progress import Progress, ignore_progress, portion
from epivane.core.steps import Step
from epivane.evaluation.backtest import FINAL_DATA

_MOST_NOTES = 4  # of each kind, so that it stays on one page
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__name__, ""), autoescape=True, undefined=jinja2.StrictUndefined
)


def brief(outcomes: Outcome | Sequence[Outcome], annotations: Sequence[Annotation] = ()) -> str:
    """A page for each result of `WhatIf`."""
    pages = [_page(each, annotations) for each in ([outcomes] if isinstance(outcomes, Outcome) else outcomes)]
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
    situation, course = outcome.situation, outcome.course
    dataset, figures, model = situation.dataset, outcome.figures(course), course.recipe.model
    fans, curve = outcome.fans, outcome.curve
    curve = curve[curve["kind"] != LATER]  # a brief says what was known on its date
    if len(fans["name"].unique()) == 1:
        fans = fans.assign(name="Forecast")
    last = fans["date"].max()
    notes = [
        each
        for each in about(annotations, [situation.region], dataset)
        if (each.until or each.date) >= curve["date"].min().date() and each.date <= last.date()
    ]
    chart = marked(
        fans_chart(curve, fans, situation.title, height=215),
        annotation_table(notes),
        pd.concat([curve["date"], fans["date"]]),
    )
    with alt.data_transformers.disable_max_rows():
        picture = vl_convert.vegalite_to_svg(chart.properties(width=640).configure_view(stroke=None).to_dict())

    own = fans[fans["name"] == (course.scenario.name if course.differs else fans["name"].iloc[0])]
    own = own[
        (own["step"] > 0)
        & ((situation.horizon - own["step"]) % (situation.step.per_week if situation.horizon > 8 else 1) == 0)
    ]
    standard = outcome.standard.median[0]
    rows = [
        {
            "date": wording.day(row["date"]),
            "median": situation.figure(row["median"]),
            "ranges": [
                f"{situation.figure(row[f'lower_{percent}'])} to {situation.figure(row[f'upper_{percent}'])}"
                for percent in (50, 95)
            ],
            "standard": situation.figure(standard[row["step"] - 1]),
        }
        for row in own.to_dict("records")
    ]
    others = [
        f"{row['name']}: {situation.amount(row['expected'])} "
        f"({situation.figure(row['lower'])} to {situation.figure(row['upper'])}). {row['changes']}"
        for row in outcome.table.to_dict("records")
        if row["name"] not in (STANDARD, course.scenario.name)
    ]
    source, oddities = (
        dataset.source,
        reports.recent_oddities(dataset, situation.signal, situation.origin, [situation.region]),
    )
    return {
        "title": f"{situation.title} in {situation.region}",
        "scenario": course.scenario.name if course.differs else None,
        "origin": wording.day(situation.origin),
        "headline": outcome.answer.headline,
        "effect": outcome.effect if course.assumed.sentences else None,
        "figures": [
            (situation.spans[1].capitalize(), situation.figure(figures["latest"])),
            (f"Expected in {situation.step.spell(situation.horizon)}", situation.figure(figures["expected"])),
            ("Chance of a rise by then", wording.chance(figures["chance_of_rise"])),
            wording.pace(figures["growth"], figures["doubling_days"]),
        ],
        "picture": base64.b64encode(picture.encode()).decode(),
        "has_wide_bands": fans["name"].nunique() <= MOST_WITH_WIDE_BANDS,
        "period": "Day" if situation.step is Step.DAY else f"{situation.step.capitalize()} ending",
        "rows": rows,
        "others": others,
        "track_record": [*outcome.track_record, FINAL_DATA] if outcome.verdict else outcome.track_record,
        "assumptions": [*outcome.changes(course), *course.warnings],
        "model": f"{model.name}: {model.summary.removesuffix(' The default.')}"
        + f" From {model.citation}." * bool(model.citation),
        "oddities": _few(oddities),
        "annotations": _few([f"{wording.day(each.date)}: {each.text}" for each in reversed(notes)]),
        "credits": [
            f"{each.source.title}. {each.source.attribution}" if each.source else "Your own table."
            for each in (dataset, situation.donors)
            if each
        ],
        "notes": dataset.notes if source is None else (),
        "fingerprint": dataset.fingerprint_until(situation.origin),
    }


def _few(lines: list[str]) -> list[str]:
    return lines[:_MOST_NOTES] + [f"And {len(lines) - _MOST_NOTES} more."] * (len(lines) > _MOST_NOTES)
