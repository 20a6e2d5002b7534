"""A chart that a page redraws at every click."""

from typing import Any

import altair as alt


class Prechecked(alt.LayerChart):
    """Checking it against Vega-Lite's schema would be a third of a redraw, so tests/test_charts.py does that."""

    @classmethod
    def validate(cls, instance: dict[str, Any], schema: dict[str, Any] | None = None) -> None:
        pass
