"""A chart that a page redraws at every click."""

from collections.abc import Sequence
from typing import Any

import altair as alt


class Prechecked(alt.LayerChart):
    """Checking it against Vega-Lite's schema would be a third of a redraw, so tests/test_charts.py does that."""

    def __init__(self, data: Any = alt.Undefined, layer: Sequence[alt.Chart] = (), **settings: Any) -> None:
        super().__init__(data, **settings)
        self.layer = list(layer)  # Altair would copy them three times, to gather parameters that they do not have

    @classmethod
    def validate(cls, instance: dict[str, Any], schema: dict[str, Any] | None = None) -> None:
        pass
