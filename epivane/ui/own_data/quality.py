"""The quality report of one region, and undoing its repairs."""

import pandas as pd
import streamlit as st

from epivane import api
from epivane.analysis import wording
from epivane.analysis.quality import Quality, quality
from epivane.charts.quality import quality_chart
from epivane.project.uploads import Upload
from epivane.sources.dataset import Unrepaired
from epivane.sources.oddities import KINDS
from epivane.sources.repair import Oddity
from epivane.ui import controls, data, work
from epivane.ui.answer import show_answer, show_credits
from epivane.ui.changes import fresh_key, made
from epivane.ui.figures import annotated, show_chart, show_table
from epivane.ui.frame import literal
from epivane.ui.head import Head


def show_quality(head: Head) -> None:
    link, dataset = head.link, head.dataset
    with st.sidebar:
        signal = controls.choose_signal(link, head.source)
        region = controls.choose_region(link, dataset, dataset.default_region)
    head.settle(dataset.panel.last_date, [region])
    situation = api.situation(dataset, region=region, signal=signal, step=dataset.panel.step)
    found = _quality(data.Selection(dataset, head.source, head.copy, signal, situation.step, situation.origin), region)
    show_answer(found.answer)
    caption = "A forecast from an earlier date is repaired from what was known then. Point at a mark for its repair."
    chart = annotated(quality_chart(found, situation.title), found.curve["date"], situation)
    show_chart("The reports and their repairs", caption, found.curve, lambda _: chart)

    columns: dict[str, object] = {"kind": "Oddity"}
    columns |= {name: st.column_config.DateColumn(title) for name, title in (("first", "From"), ("last", "To"))}
    columns |= {
        name: st.column_config.NumberColumn(name.capitalize(), format="localized") for name in ("reported", "used")
    }
    show_table("Repairs", "The latest first.", found.oddities.iloc[::-1], columns | {"treatment": "Treatment"})
    if upload := work.own().upload(head.source.name):
        _offer_undoing(upload, signal, region, found.oddities)
        with st.expander("How the file was read"):
            st.markdown("\n".join(f"- {literal(note)}" for note in upload.notes) or "Every row and column was used.")
    else:
        st.caption("A public source's repairs are the same for everyone. To change a count, use the What-if page.")
    show_credits(head.source)


@data.by_selection(8)
def _quality(selection: data.Selection, region: str) -> Quality:
    return quality(selection.dataset, selection.signal, region)


def _offer_undoing(upload: Upload, signal: str, region: str, oddities: pd.DataFrame) -> None:
    def keep(unrepaired: tuple[Unrepaired, ...]) -> None:
        changed = upload.with_unrepaired(unrepaired)
        work.change(
            lambda project: project.changed(
                uploads=[changed if each.key == upload.key else each for each in project.uploads]
            )
        )
        made()

    undone = upload.dataset.unrepaired
    repairs = oddities[~oddities["kind"].isin([KINDS[Oddity.UNDONE], KINDS[Oddity.SUPPRESSED]])].iloc[::-1]
    dates = {
        f"{wording.day(each['first'])}: {each['kind'].lower()}": each["first"].date()
        for each in repairs.to_dict("records")
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if dates:
            advice = "Every page then uses the counts as reported. A blank stays unknown, and a negative count is 0."
            chosen = st.selectbox("Repair", list(dates), help=advice, key=fresh_key("repair"), width=380)
            if st.button("Undo it"):
                keep((*undone, Unrepaired(signal, region, dates[chosen])))
            if st.button("Undo all in this region"):
                keep((*undone, Unrepaired(signal, region, None)))
        others = tuple(each for each in undone if (each.signal, each.region) != (signal, region))
        if others != undone and st.button("Repair this region again"):
            keep(others)
