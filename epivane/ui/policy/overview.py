"""The timeline itself: the strips, the events, and Hong's sorting of measures."""

import pandas as pd
import streamlit as st

from epivane.analysis.policy.events import hong_sorting
from epivane.analysis.policy.timeline import Timeline
from epivane.analysis.renewal import Timing
from epivane.analysis.situation import Situation
from epivane.charts.policies import lined_up, strips, when_of
from epivane.models.published import HONG
from epivane.ui.answer import show_answer
from epivane.ui.figures import annotated, figure, offer_csv, show_table
from epivane.ui.frame import literal


def show_timeline(situation: Situation, result: Timeline, timing: Timing | None, log: bool) -> None:
    show_answer(result.answer)
    caption = "Filled marks are changes in policy, and open ones are the papers' events. Point at any mark or bar."
    with figure("The curve over its policies", caption, result.to_frame()), st.container(gap=None):
        for place, (title, chart) in enumerate(strips(result, situation.title, log).items()):
            marked = annotated(chart, result.growth["date"], situation, labels=not place)
            st.altair_chart(lined_up(marked, title), width="stretch", alt=title)
        if timing:
            st.caption(
                f"R is by Cori's method, over a week of reports, moved back by the delay of {timing.delay} days. "
                "Its 95% band allows for chance in the counts alone, not for changes in reporting or a wrong serial "
                "interval, so it is far too narrow where counts are large."
            )
        else:
            st.caption("R is given for cases, admissions and deaths only.")
        if len(result.measures):
            offer_csv("Measures (CSV)", result.measures, "measures", type="tertiary")

    events = result.events.assign(when=when_of(result.events), cited=_short(result.events["source"]))
    columns = {"when": "Date", "kind": "Kind", "text": "Event", "cited": "From", "judged": "Hong et al. judge it"}
    caption = "Where a paper gives only a month, so does this. The CSV has the full citations."
    show_table("Events", caption, events.drop(columns=["key", "size"]), columns)
    with st.expander("Measures that Hong et al. judge helpful or harmful"):
        st.caption(
            literal(f"The authors' judgement, from reading six countries' curves; not a finding of epivane. {HONG}.")
        )
        for column, (judged, rows) in zip(st.columns(2), hong_sorting().groupby("judged", sort=False), strict=True):
            column.markdown(
                f"**{str(judged).capitalize()}**\n" + "".join(f"\n- {literal(text)}" for text in rows["measure"])
            )


def _short(sources: pd.Series) -> pd.Series:
    return sources.str.replace(r"(et al\.).*", r"\1", regex=True).str.replace(
        r"^Oxford.*", "Oxford tracker", regex=True
    )
