"""The forecast hubs' file format, for our own forecasts."""

import re

import pandas as pd

from epivane.core.errors import InputError
from epivane.core.forecast import Forecast
from epivane.core.steps import Step
from epivane.sources.dataset import Dataset

_SATURDAY = 5
_TARGETS = {"admissions": "hosp", "cases": "case", "deaths": "death"}


def obstacle(forecast: Forecast) -> str | None:
    """Why it cannot be written as a hubverse file, if it cannot."""
    if forecast.step is not Step.WEEK:
        return f"A hubverse file holds weekly forecasts, and this one is {forecast.step.adjective}."
    if forecast.origin.weekday() != _SATURDAY:
        return f"A hubverse file's weeks end on Saturday, and these end on {forecast.origin.day_name()}."
    return None


def file_name(forecast: Forecast) -> str:
    return f"{forecast.dates[0].date()}-epivane-{re.sub(r'[^a-zA-Z0-9]+', '_', forecast.model)}.csv"


def to_hubverse(forecast: Forecast, dataset: Dataset) -> pd.DataFrame:
    """Our step 1 is its horizon 0. A public source's US states are named by FIPS code, and all others by name."""
    if reason := obstacle(forecast):
        raise InputError(reason)
    table, is_coded = forecast.to_frame(), dataset.atlas == "us-states" and not dataset.is_private
    locations = {
        region: ("US" if place.is_total else place.code or region) if is_coded else region
        for region, place in dataset.places.items()
    }
    what = "flu hosp" if dataset.name == "flu" else _TARGETS.get(forecast.signal, forecast.signal)
    return pd.DataFrame(
        {
            "reference_date": forecast.dates[0],
            "target": f"wk {'inc ' * (forecast.signal not in dataset.panel.levels)}{what}",
            "horizon": table["step"] - 1,
            "target_end_date": table["date"],
            "location": table["region"].map(locations),
            "output_type": "quantile",
            "output_type_id": table["level"],
            "value": table["value"],
        }
    )
