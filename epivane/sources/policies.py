"""How strict each region's policies were, and which measures each country had."""

import pandas as pd

from epivane.sources.catalog import SOURCES, Source
from epivane.sources.database import sql
from epivane.sources.dataset import Dataset
from epivane.sources.store import open_tables

_INDEX_SOURCE, _MEASURES_SOURCE = SOURCES["stringency"], SOURCES["measures"]
STRETCH_COLUMNS = ["region", "measure", "first", "last", "level", "before"]
_COUNTRY_OF_ATLAS = {"india-map": "IND", "us-states": "USA"}
_AT_ONCE = 40  # countries; sorting the days of all takes 180 MB
_THEIR_NAMES = {"District of Columbia": "Washington DC", "XKS": "RKS"}


def jurisdictions(dataset: Dataset) -> dict[str, tuple[str, str]]:
    """Each region as the tracker has it: a country's three-letter code, and a state's name or ''."""
    if dataset.atlas is None:
        return {}
    if country := _COUNTRY_OF_ATLAS.get(dataset.atlas):
        # A table's own spelling of a state gives way to the name that it was matched to.
        names = {
            region: (place.aliases * dataset.is_private or (region,))[0] for region, place in dataset.places.items()
        }
        return {
            region: (country, "" if dataset.places[region].is_total else _THEIR_NAMES.get(name, name))
            for region, name in names.items()
        }
    return {
        region: (_THEIR_NAMES.get(alias, alias), "")
        for region, place in dataset.places.items()
        for alias in reversed(place.aliases)  # the ISO code comes first, so it is the one that stays
        if len(alias) == 3 and alias.isalpha() and alias.isupper()
    }


def sources_for(dataset: Dataset) -> list[Source]:
    """The measures are national, so a source of states alone has no use for them."""
    states = [state for _, state in jurisdictions(dataset).values()]
    return [_INDEX_SOURCE] * bool(states) + [_MEASURES_SOURCE] * ("" in states)


def stretches(dataset: Dataset) -> pd.DataFrame:
    """A row for each run of days on which a region had a measure, or `stringency`, at one level.

    `before` is the level on the day before it, if that is known.
    """
    places = jurisdictions(dataset)
    regions = pd.DataFrame(
        [(region, *key) for region, key in places.items()], columns=["region", "country", "province"]
    )
    countries, tables = sorted(set(regions["country"])), []
    for source in sources_for(dataset):
        with open_tables(source) as connection:
            rows = pd.concat(
                connection.execute(sql("read/stretches"), {"countries": countries[first : first + _AT_ONCE]}).df()
                for first in range(0, len(countries), _AT_ONCE)
            )
        tables.append(regions.merge(rows)[STRETCH_COLUMNS])
    return pd.concat(tables, ignore_index=True) if tables else no_stretches()


def no_stretches() -> pd.DataFrame:
    kinds = ("str", "str", "datetime64[s]", "datetime64[s]", "float64", "float64")
    return pd.DataFrame({name: pd.Series(dtype=kind) for name, kind in zip(STRETCH_COLUMNS, kinds, strict=True)})


def stringency(dataset: Dataset, first: pd.Timestamp, last: pd.Timestamp) -> pd.DataFrame:
    """Days by the dataset's regions, from 0 to 100. A region that the index does not cover is left out."""
    if not (places := jurisdictions(dataset)):
        return pd.DataFrame()
    with open_tables(_INDEX_SOURCE) as connection:
        rows = connection.execute("FROM published WHERE date BETWEEN ? AND ?", [first, last]).df()
    table = rows.pivot(index="date", columns=["region", "province"], values="value")
    return pd.DataFrame({region: table[key] for region, key in places.items() if key in table.columns})
