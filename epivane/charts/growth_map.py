"""Expected growth on a map."""

import base64
import json
from typing import Any

import altair as alt
import pandas as pd

from epivane.charts import palette

# Each map's collection of shapes, and its projection.
_ATLASES = {
    "countries": ("countries", "equalEarth"),
    "us-states": ("states", "albersUsa"),
    "india-map": ("states", "mercator"),
}
# Halving and doubling in two weeks, and in four.
_GROWTH_STOPS = (-0.3, -0.15, 0, 0.2, 0.4)


def growth_map(table: pd.DataFrame, atlas: str, topology: dict[str, Any]) -> alt.LayerChart:
    """`table` has `code, region, growth, chance_of_rise`."""
    collection, projection = _ATLASES[atlas]
    # Inline data would be taken for a table and converted; an address is passed on as it is.
    address = (
        "data:application/json;base64,"
        + base64.b64encode(json.dumps(topology, separators=(",", ":")).encode()).decode()
    )
    shapes = alt.UrlData(address, format=alt.DataFormat(type="topojson", feature=collection))
    known = table.dropna(subset=["code", "growth"])
    colour = alt.Color(
        "growth:Q",
        title="Expected growth a week",
        scale=alt.Scale(domain=_GROWTH_STOPS, range=palette.FALLING_TO_RISING, clamp=True, interpolate="lab"),
        legend=alt.Legend(format="+.0%", orient="bottom", gradientLength=240, values=list(_GROWTH_STOPS)),
    )
    outline = alt.Chart().mark_geoshape(fill=palette.NO_DATA, stroke=palette.BORDER, strokeWidth=0.4, tooltip=False)
    filled = (
        alt.Chart()
        .mark_geoshape(stroke=palette.BORDER, strokeWidth=0.4)
        .transform_lookup("id", alt.LookupData(known, "code", ["region", "growth", "chance_of_rise"]))
        .transform_filter("isValid(datum.growth)")
        .encode(
            color=colour,
            tooltip=[
                alt.Tooltip("region:N", title="Region"),
                alt.Tooltip("growth:Q", title="Expected growth a week", format="+.0%"),
                alt.Tooltip("chance_of_rise:Q", title="Chance of a rise", format=".0%"),
            ],
        )
    )
    return alt.LayerChart(data=shapes, layer=[outline, filled], projection={"type": projection}, height=420)
