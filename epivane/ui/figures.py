"""Charts, maps and tables, each with its download."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pandas as pd
import streamlit as st

from epivane.analysis.policy.annotations import about, annotation_table
from epivane.analysis.situation import Situation
from epivane.charts.fans import fans_chart
from epivane.charts.maps import Shading, region_map
from epivane.charts.marks import Chart, marked
from epivane.core.export import csv_pieces, to_zip
from epivane.evaluation.rounds import Rounds
from epivane.sources.dataset import Dataset
from epivane.ui import data
from epivane.ui.downloads import in_turn
from epivane.ui.frame import literal
from epivane.ui.sharing import shown_annotations

PERCENT = "%.0f%%"  # for a column of shares; Streamlit's own format cuts digits off, and does not round
Tables = pd.DataFrame | Iterable[pd.DataFrame]  # a table, or its pieces


def offer_csv(
    label: str,
    table: pd.DataFrame | Callable[[], Tables],
    stem: str,
    key: str | None = None,
    zipped: bool = False,
    **options: Any,
) -> None:
    """A large table can be made only when the button is pressed, but that press is lost if the page is redrawing.

    Give a `key` where `stem` holds a date: a session keeps every widget that it has ever drawn.
    """
    name, kind = (f"{stem}.zip", "application/zip") if zipped else (f"{stem}.csv", "text/csv")

    def make() -> bytes:
        tables = table if isinstance(table, pd.DataFrame) else table()
        pieces = csv_pieces([tables] if isinstance(tables, pd.DataFrame) else tables)
        return to_zip(f"{stem}.csv", pieces) if zipped else b"".join(pieces)

    content = make() if isinstance(table, pd.DataFrame) else in_turn(make)
    st.download_button(
        label, content, name, kind, key or stem, icon=":material/download:", on_click="ignore", **options
    )


@contextmanager
def figure(title: str, caption: str, table: pd.DataFrame) -> Iterator[None]:
    """A frame for whatever shows `table`. A chart's own toolbar saves it as a picture."""
    stem = re.sub(r"\W+", "-", title.lower()).strip("-")
    with st.container(border=True, key=f"figure-{stem}"):
        with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
            st.subheader(literal(title), anchor=False, width="content")
            offer_csv("CSV", table, stem, type="tertiary")
        st.caption(literal(caption))
        yield


def show_chart(title: str, caption: str, table: pd.DataFrame, draw: Callable[[pd.DataFrame], Any]) -> None:
    if len(table):
        with figure(title, caption, table):
            st.altair_chart(draw(table), width="stretch", alt=title)


def annotated(
    chart: Chart, dates: pd.Series | pd.Index, rounds: Rounds, region: str | None = None, labels: bool = True
) -> Chart:
    """With the viewer's annotations for `region`, or else for the rounds' chosen regions."""
    found = about(shown_annotations(), [region] if region else rounds.regions or (), rounds.dataset)
    return marked(chart, annotation_table(found), dates, labels) if found else chart


def show_fans(
    title: str,
    caption: str,
    situation: Situation,
    curve: pd.DataFrame,
    fans: pd.DataFrame,
    courses: pd.DataFrame | None = None,
    event: pd.Timestamp | None = None,
    threshold: float | None = None,
) -> None:
    chart = fans_chart(curve, fans, situation.title, courses, event, threshold=threshold)
    table = pd.concat([curve.rename(columns={"kind": "name"}), fans[fans["step"] > 0], courses])
    with figure(title, caption, table):
        st.altair_chart(annotated(chart, table["date"], situation), width="stretch", alt=title)


def amount_column(situation: Situation, label: str) -> Any:
    return st.column_config.NumberColumn(label, format="%,.0f" if situation.is_counted else "%,.2f")


def show_table(title: str, caption: str, table: pd.DataFrame, columns: Mapping[str, Any]) -> None:
    """The download has every column, and the page only `columns`."""
    if len(table):
        with figure(title, caption, table):
            shown = table[[name for name in columns if name in table]]
            columns = {name: _sized(columns[name], shown[name]) for name in shown.columns}
            for name, column in columns.items():
                if (column.get("type_config") or {}).get("format") == PERCENT:
                    shown[name] *= 100
            st.dataframe(shown, hide_index=True, placeholder="–", column_config=columns, alt=title)


def _sized(column: Any, values: pd.Series) -> Any:
    """A table keeps the widths of its first rows, which would cut off the longer names that arrive later."""
    column = st.column_config.Column(column) if isinstance(column, str) else column
    if values.dtype != "str":
        return column
    letters = max(len(text) for text in (column["label"], *values.dropna()))
    return column | {"width": min(20 + 6 * letters, 520)}


def show_map(dataset: Dataset, table: pd.DataFrame, shading: Shading, description: str) -> None:
    if not (atlas := dataset.atlas):
        st.info(literal("These regions have no map."), icon=":material/map:")
    elif isinstance(address := data.atlas(atlas), data.Unavailable):
        st.info(literal(address.reason), icon=":material/map:")
    else:
        codes = {region: place.code for region, place in dataset.places.items()}
        st.altair_chart(
            region_map(table.assign(code=table["region"].map(codes)), shading, atlas, address), alt=description
        )
