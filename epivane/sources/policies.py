"""How strict each region's policies were."""

import pandas as pd

from epivane.sources.catalog import SOURCES
from epivane.sources.dataset import Dataset
from epivane.sources.store import open_source

_COUNTRY_OF_ATLAS = {"india-map": "IND", "us-states": "USA"}
_THEIR_NAMES = {"District of Columbia": "Washington DC", "XKS": "RKS"}


def stringency(dataset: Dataset, first: pd.Timestamp, last: pd.Timestamp) -> pd.DataFrame:
    """Days by the dataset's regions, from 0 to 100. A region that the index does not cover is left out."""
    if dataset.source is None:
        return pd.DataFrame()
    with open_source(SOURCES["stringency"]) as connection:
        rows = connection.execute("FROM published WHERE date BETWEEN ? AND ?", [first, last]).df()
    table = rows.pivot(index="date", columns=["region", "province"], values="value")
    country = _COUNTRY_OF_ATLAS.get(dataset.source.atlas or "")
    found = {}
    for region, place in dataset.places.items():
        names = [_THEIR_NAMES.get(name, name) for name in (region, *place.aliases)]
        keys = [(country, "" if place.is_total else name) if country else (name, "") for name in names]
        if key := next((key for key in keys if key in table.columns), None):
            found[region] = table[key]
    return pd.DataFrame(found)
