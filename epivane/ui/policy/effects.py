"""What followed one event, and what followed one measure in many regions."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from epivane.analysis.policy.alignment import THRESHOLDS, Aligned
from epivane.analysis.policy.event_study import WEEKS, Aftermath, EventStudy, usual_lag
from epivane.analysis.policy.events import INDEX, MEASURES, OWN, in_words
from epivane.analysis.renewal import DELAYS
from epivane.analysis.situation import Situation
from epivane.analysis.wording import capitalised
from epivane.charts.policies import aligned_chart, placebo_chart
from epivane.core.errors import InputError
from epivane.core.names import match_name
from epivane.models.catalog import MODELS
from epivane.ui import controls
from epivane.ui.answer import show_answer
from epivane.ui.figures import PERCENT, annotated, show_chart, show_fans, show_table
from epivane.ui.link import Link
from epivane.ui.widgets import day, number, select

_ANY_DATE = "date"


def choose_lag(link: Link, situation: Situation) -> int:
    with st.container(width=150):
        advice = "The days before an effect could show in the reports."
        return number(link, "lag", "Lag, in days", range(DELAYS[1] + 1), usual_lag(situation), advice)


def choose_event(link: Link, situation: Situation, events: pd.DataFrame) -> EventStudy:
    """An event that is dated only by its month has no eve."""
    events = events[events["until"].isna() | (events["source"] == OWN)].set_index("key")
    with st.container(horizontal=True):
        slot, date_slot = st.container(), st.container(width="content")
        lag = choose_lag(link, situation)
        with st.container(width=240):
            model = controls.choose_model(link, MODELS, "It makes the forecasts that events are set against.", False)
    study = EventStudy(situation, situation.origin, lag, model)

    def can_be_studied(date: pd.Timestamp) -> bool:
        return not ((candidate := replace(study, date=date)).is_early or candidate.obstacle())

    def find(text: str) -> str:
        if text.startswith("own-") and text not in titles:
            raise InputError("The event is an annotation that the link does not carry.")
        return match_name(text, titles, "event")

    titles = {str(key): f"{row['date'].date()}, {row['kind']}: {row['text']}" for key, row in events.iterrows()}
    repeated = pd.Series(titles, dtype="str").duplicated(keep=False)  # the widget tells its options apart by title
    titles = {key: f"{title} ({key})" if repeated[key] else title for key, title in titles.items()}
    titles[_ANY_DATE] = "Another date…"
    largest_first = events.sort_values(["kind", "size"], ascending=False, kind="stable")["date"]
    usual = next((str(key) for key, date in largest_first.items() if can_be_studied(date)), _ANY_DATE)
    with slot:
        advice = "At first, the largest tightening that has enough data around it."
        key = select(link, "event", titles, usual, advice, find=find)
    if key != _ANY_DATE:
        return replace(study, date=str(events["date"][key].date()))
    dates = study.weekly.truth.dates
    latest = next(filter(can_be_studied, dates[::-1] + pd.Timedelta(days=1)), dates[-1])
    with date_slot, st.container(width=150):
        chosen = day(link, "on", "Date", latest, dates[0], dates[-1], "The first day of whatever happened.")
    return replace(study, date=str(chosen.date()))


def show_aftermath(study: EventStudy, result: Aftermath, is_whole: bool) -> None:
    show_answer(result.answer, is_whole)
    with st.grid(2, min_column_width=440):
        caption = f"The median with its 50% and 95% ranges. The last {WEEKS} weeks are compared."
        show_fans("Against the forecast on the eve", caption, study.weekly, result.curve, result.fans, event=study.day)
        if len(result.misses) > 1:
            show_chart(
                "Among placebo dates",
                f"The same test on dates {WEEKS} weeks apart. A miss is measured in each forecast's own spread, so "
                "1 is at the edge of its 80% range. Other real events may fall on these dates.",
                result.misses,
                lambda table: annotated(placebo_chart(table), table["date"], study.weekly),
            )


def choose_measure(link: Link, stretches: pd.DataFrame) -> str | None:
    """Of those that more than one region has."""
    shared = stretches.groupby("measure")["region"].nunique().loc[lambda counts: counts > 1].index
    titles = {
        name: (f"{MEASURES[code][0]}: " if code != INDEX else "")
        + (in_words(code, level) if code != INDEX else capitalised(in_words(code, level)))
        for name, (code, level) in THRESHOLDS.items()
        if code in shared
    }
    if not titles:
        st.info("No policies are on record for these regions, so there is nothing to align them on.")
        return None
    advice = "Day 0 is a region's first move to this level or a stricter one, within the sidebar's dates."
    return select(link, "measure", titles, "c6-2" if "c6-2" in titles else f"{INDEX}-70", advice)


def show_aligned(situation: Situation, result: Aligned) -> None:
    show_answer(result.answer)
    if len(result.courses.dropna()):
        caption = (
            "Above the dashed line a curve is rising. Growth is measured over the week on either side of each day."
        )
        show_chart(
            "Regions aligned on the measure",
            caption,
            result.courses,
            lambda table: aligned_chart(table, result.middle, situation.region),
        )
    share = st.column_config.NumberColumn
    columns = {"region": "Region", "date": st.column_config.DateColumn("Day 0")}
    columns |= {"before": share("Growth before", format=PERCENT), "after": share("Growth after", format=PERCENT)}
    show_table("Each region", "Growth a week. It is blank where counts are too few.", result.table, columns)
