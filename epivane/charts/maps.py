"""A figure for each region, on a map."""

import base64
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import altair as alt
import pandas as pd

from epivane.charts import palette
from epivane.charts.prechecked import Prechecked

# Each map's collection of shapes, and its projection.
_ATLASES = {
    "countries": ("countries", "equalEarth"),
    "us-states": ("states", "albersUsa"),
    "india-map": ("states", "mercator"),
}


@dataclass(frozen=True)
class Shading:
    """A column of shares. Blue is good news, on every map."""

    column: str
    title: str
    stops: Sequence[float]
    colours: Sequence[str]
    remark: alt.Tooltip  # about another column


GROWTH = Shading(
    "growth",
    "Expected growth a week",
    (-0.3, -0.15, 0, 0.2, 0.4),  # halving and doubling in two weeks, and in four
    palette.FALLING_TO_RISING,
    alt.Tooltip(field="chance_of_rise", type="quantitative", title="Chance of a rise", format=".0%"),
)
GAIN = Shading(
    "gain",
    "Error saved",
    (-0.5, -0.2, 0, 0.2, 0.5),
    palette.FALLING_TO_RISING[::-1],
    alt.Tooltip(field="difference", type="nominal", title="Verdict"),
)


def address_of(topology: dict[str, Any]) -> str:
    """Inline data would be taken for a table and converted; an address is passed on as it is."""
    text = json.dumps(topology, separators=(",", ":"))
    return "data:application/json;base64," + base64.b64encode(text.encode()).decode()


def region_map(table: pd.DataFrame, shading: Shading, atlas: str, address: str) -> alt.LayerChart:
    """`table` has `code, region`, and the columns that `shading` names. `address` is that of the atlas's topology."""
    column, stops, fields = shading.column, list(shading.stops), ["region", shading.column, shading.remark["field"]]
    collection, projection = _ATLASES[atlas]
    shapes = alt.UrlData(address, format=alt.DataFormat(type="topojson", feature=collection))
    known = table.dropna(subset=["code", column])[["code", *fields]]
    colour = alt.Color(
        f"{column}:Q",
        title=shading.title,
        scale=alt.Scale(domain=stops, range=shading.colours, clamp=True, interpolate="lab"),
        legend=alt.Legend(format="+.0%", orient="bottom", gradientLength=240, values=stops),
    )
    outline = alt.Chart().mark_geoshape(fill=palette.NO_DATA, stroke=palette.BORDER, strokeWidth=0.4, tooltip=False)
    filled = (
        alt.Chart()
        .mark_geoshape(stroke=palette.BORDER, strokeWidth=0.4)
        .transform_lookup("id", alt.LookupData(known, "code", fields))
        .transform_filter(f"isValid(datum.{column})")
        .encode(
            color=colour,
            tooltip=[
                alt.Tooltip("region:N", title="Region"),
                alt.Tooltip(f"{column}:Q", title=shading.title, format="+.0%"),
                shading.remark,
            ],
        )
    )
    return Prechecked(data=shapes, layer=[outline, filled], projection={"type": projection}, height=420)
