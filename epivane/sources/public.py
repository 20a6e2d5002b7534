"""Reading a public source out of the store."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from epivane.core.errors import SourceError
from epivane.core.panel import Panel
from epivane.core.paths import SHIPPED_DATA
from epivane.core.progress import Progress, ignore_progress
from epivane.sources.catalog import SOURCES, Source
from epivane.sources.database import Connection, sql
from epivane.sources.dataset import Dataset, Place, new_counts
from epivane.sources.store import open_tables

_TRUE_CODES = {"Palau": "585"}  # JHU gives it Albania's
_POPULATIONS = {"countries": "jhu", "us-states": "sample", "india-map": "india"}


def read_public(source: Source, progress: Progress = ignore_progress) -> Dataset:
    query = sql(f"read/{source.read_scripts[0]}")
    for script in source.read_scripts[1:]:
        query = f"WITH earlier AS ({query}) FROM ({sql(f'read/{script}')})"
    with open_tables(source, progress) as connection:
        places = _places(connection)
        cells = connection.execute(
            f"""
            SELECT plane - 1 AS plane, row - 1 AS row, date - DATE '1970-01-01' AS day,
                coalesce(value, 'NaN') AS value
            FROM ({query})
            JOIN unnest($regions) WITH ORDINALITY AS regions (region, row) USING (region)
            JOIN unnest($signals) WITH ORDINALITY AS signals (signal, plane) USING (signal)
            """,
            {"regions": list(places), "signals": list(source.signals)},
        ).fetchnumpy()

    days = np.asarray(cells["day"])
    columns = (days - days.min()) // int(source.step.days)
    grid = np.full((len(source.signals), len(places), columns.max() + 1), np.nan)
    grid[cells["plane"], cells["row"], columns] = cells["value"]
    published = dict(zip(source.signals, grid, strict=True))
    totals = {name: published[name] for name in published.keys() - source.levels if source.running_totals}
    panel = Panel(
        regions=tuple(places),
        dates=source.step.dates(pd.Timestamp(int(days.min()), unit="D"), grid.shape[-1]),
        step=source.step,
        values=published | {name: new_counts(total) for name, total in totals.items()},
        signal=next(iter(source.signals)),
        levels=source.levels,
        ceilings=np.array([100 if source.is_percentage else place.population or np.inf for place in places.values()]),
    )
    return _with_donors(Dataset(panel, places, totals, source), source, progress)


def _with_donors(dataset: Dataset, source: Source, progress: Progress) -> Dataset:
    """A stored source must stay usable with no network, so donors that cannot be had are a note and no error."""
    if source.donors is None:
        return dataset
    try:
        return replace(dataset, usual_donors=read_public(SOURCES[source.donors], progress))
    except SourceError as error:
        return replace(dataset, notes=(f"Forecasts usually learn from {source.donors} too, but now do not. {error}",))


def _places(connection: Connection) -> dict[str, Place]:
    rows = connection.execute("FROM places ORDER BY is_total DESC, lower(region)").fetchall()
    return {
        region: Place(_TRUE_CODES.get(region, code), population, is_total, tuple(filter(None, aliases)), note)
        for region, code, population, is_total, aliases, note in rows
    }


def with_populations(dataset: Dataset) -> Dataset:
    """A table's matched regions get those of the public source with the same map, unless it gave its own."""
    if not dataset.atlas or all(place.population for place in dataset.places.values()):
        return dataset
    with open_tables(SOURCES[_POPULATIONS[dataset.atlas]]) as connection:
        known = {place.code: place.population for place in _places(connection).values() if place.code}
    sizes = {region: place.population or known.get(place.code or "") for region, place in dataset.places.items()}
    whole = sum(sizes[region] or 0 for region in dataset.parts if dataset.places[region].code) or None
    places = {
        region: replace(place, population=sizes[region] or (whole if place.is_total else None))
        for region, place in dataset.places.items()
    }
    return replace(dataset, places=places)


def read_provinces(source: Source, region: str) -> pd.DataFrame:
    """A region's rows as published: dates by (signal, province). Its own row is the province ''."""
    with open_tables(source) as connection:
        rows = connection.execute("FROM published WHERE region = ?", [region]).df()
    return rows.pivot(index="date", columns=["signal", "province"], values="value")


def read_atlas(name: str) -> dict[str, Any]:
    """A TopoJSON topology, from the product's own files or from the store."""
    if name in SOURCES:
        with open_tables(SOURCES[name]) as connection:
            [(text,)] = connection.execute("SELECT topology FROM shapes").fetchall()
    else:
        text = (SHIPPED_DATA / "maps" / f"{name}.json").read_bytes()
    return dict(json.loads(text))
