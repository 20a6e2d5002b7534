"""Blocks of forecasts as JSON, for the journal."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from epivane.core.forecast import Forecast
from epivane.core.packing import packed, unpacked
from epivane.core.steps import Step
from epivane.evaluation.replay import Block, Failure
from epivane.models.base import Layer

_ARRAYS = ("quantiles", "correlation", "noise_share")


def blocks_to_json(parts: Sequence[Any]) -> list[dict[str, Any]] | None:
    if not all(isinstance(part, Block) for part in parts):
        return None
    return [
        vars(block)
        | {
            "forecasts": [_forecast_to_json(forecast) for forecast in block.forecasts],
            "failures": {origin.isoformat(): failure for origin, failure in block.failures.items()},
        }
        for block in parts
    ]


def blocks_from_json(documents: list[dict[str, Any]]) -> list[Block]:
    for document in documents:
        document.update(
            forecasts=[_forecast_from_json(forecast) for forecast in document["forecasts"]],
            failures={pd.Timestamp(origin): Failure(*each) for origin, each in document["failures"].items()},
            layers=[Layer(*layer) for layer in document["layers"]],
        )
    return [Block(**document) for document in documents]


def _forecast_to_json(forecast: Forecast) -> dict[str, Any]:
    arrays = {name: (packed(array), *array.shape) for name, array in vars(forecast).items() if name in _ARRAYS}
    return vars(forecast) | arrays | {"origin": forecast.origin.isoformat()}


def _forecast_from_json(document: dict[str, Any]) -> Forecast:
    document.update({name: unpacked(*document[name]) for name in _ARRAYS}, regions=tuple(document["regions"]))
    document.update(origin=pd.Timestamp(document["origin"]), step=Step(document["step"]))
    return Forecast(**document)
