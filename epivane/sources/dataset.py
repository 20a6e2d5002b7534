"""A source as read, before any repair, with what is known about its regions."""

import datetime
import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self
from uuid import UUID, uuid4
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd

from epivane.core.arrays import Floats, Integers, at, lagged, previous_index
from epivane.core.errors import InputError
from epivane.core.names import listed, match_name
from epivane.core.panel import Panel
from epivane.core.steps import Step
from epivane.sources.catalog import Source
from epivane.sources.versions import Versions


@dataclass(frozen=True)
class Place:
    code: str | None = None  # the id of its shape on the map
    population: float | None = None
    is_total: bool = False  # the sum of the other regions
    aliases: tuple[str, ...] = ()
    note: str | None = None


class Unrepaired(NamedTuple):
    """A repair that the user has undone: the one that covers this date. None stands for all."""

    signal: str | None
    region: str | None
    date: datetime.date | None


EVERYTHING = Unrepaired(None, None, None)
NO_DONORS = "none"  # in place of their source, to do without the usual ones
_ARRIVED: WeakValueDictionary[UUID, Dataset] = WeakValueDictionary()


@dataclass(frozen=True, eq=False)
class Dataset:
    panel: Panel  # new counts at the source's own step, with corrections and dumps left in
    places: Mapping[str, Place]
    totals: Mapping[str, Floats] = field(default_factory=dict)  # the running totals, where those were given
    source: Source | None = None  # None for a user's own table
    notes: tuple[str, ...] = ()  # what reading it left out
    needs_signal: bool = False  # it has several, and none is the obvious one
    own_atlas: str | None = None  # the map that a table's regions were matched to
    marks: Mapping[str, Integers] = field(default_factory=dict)  # the oddities that a table itself declares
    versions: Mapping[str, Versions] = field(default_factory=dict)
    may_be_unfinished: bool = False  # its last period; publishers of the public sources wait for theirs to end
    unrepaired: tuple[Unrepaired, ...] = ()
    usual_donors: Dataset | None = None  # what its forecasts also learn from, unless told otherwise
    is_narrowed: bool = False  # to some of its source's regions

    @classmethod
    def of(cls, panel: Panel) -> Self:
        """A panel from `epivane.load` may carry donors, which are then its usual ones."""
        donors = cls.of(panel.donors) if panel.donors else None
        return cls(panel.with_donors(None), dict.fromkeys(panel.regions, Place()), usual_donors=donors)

    def __reduce__(self) -> tuple[Any, ...]:
        """Every job carries its dataset, and those that meet in one process then share one copy."""
        return _arrived, (vars(self) | {"_identity": self._identity, "_fingerprints": {}},)  # pages add to those

    @cached_property
    def _identity(self) -> UUID:
        return uuid4()

    @property
    def name(self) -> str:
        """As a call would name it."""
        if not self.source:
            return "your table"
        return f"{self.source.name}:{'+'.join(self.places)}" if self.is_narrowed else self.source.name

    @property
    def credit(self) -> str:
        if not self.source:
            return "The author's own table."
        return f"{self.source.title}{f': {listed(self.places)}' * self.is_narrowed}. {self.source.attribution}"

    @property
    def is_private(self) -> bool:
        """Nothing that comes of it may be kept where another viewer's request could find it."""
        return self.source is None

    @property
    def atlas(self) -> str | None:
        return self.source.atlas if self.source else self.own_atlas

    def measure(self, signal: str) -> str:
        """What a signal counts, in words."""
        return self.source.signals[signal] if self.source else own_measure(signal)

    @property
    def default_region(self) -> str:
        """The total if there is one, or else the most populous region."""
        return self.most_populous(self.places)

    @cached_property
    def reported_dates(self) -> dict[str, pd.DatetimeIndex]:
        """Those on which any region has a value, for each signal."""
        panel = self.panel
        return {name: panel.dates[np.isfinite(values).any(axis=0)] for name, values in panel.values.items()}

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything that a forecast depends on."""
        return self.fingerprint_until(self.panel.last_date)

    def fingerprint_until(self, date: pd.Timestamp) -> str:
        """Of the data up to `date`, so that it stays the same when later reports are added."""
        if date not in self._fingerprints:
            self._fingerprints[date] = self._digest(date)
        return self._fingerprints[date]

    @cached_property
    def _fingerprints(self) -> dict[pd.Timestamp, str]:
        return {}

    def _digest(self, date: pd.Timestamp) -> str:
        panel = self.panel.until(date)
        totals = [region for region, place in self.places.items() if place.is_total]
        names = (panel.regions, totals, list(panel.values), sorted(panel.levels), sorted(self.totals))
        digest = hashlib.sha256(repr((names, str(panel.dates[0]), panel.step)).encode())
        running = (self.totals[name][:, : len(panel.dates)] for name in sorted(self.totals))
        marks = (self.marks[name][:, : len(panel.dates)] for name in sorted(self.marks))
        versions = (array for each in self.versions.values() for array in (each.version, each.cell, each.value))
        digest.update(repr(self.unrepaired).encode() * bool(self.unrepaired) + b"?" * self.may_be_unfinished)
        digest.update(b"loaded" * bool(panel.known_at))
        for array in (*panel.values.values(), *running, panel.ceilings, *marks, *versions):
            # NaN's bits differ from one kind of processor to another.
            digest.update(b"" if array is None else np.where(np.isnan(array), -np.inf, array).tobytes())
        return digest.hexdigest()[:16]

    @property
    def parts(self) -> list[str]:
        """The regions that are not the total of the others."""
        return [region for region, place in self.places.items() if not place.is_total]

    def most_populous(self, regions: Iterable[str]) -> str:
        """Of a user's table, where populations may be known in one interface alone, it is the highest counts."""
        sizes = (
            dict(zip(self.panel.regions, np.nansum(self.panel.target, axis=1), strict=True)) if self.is_private else {}
        )
        return max(
            regions, key=lambda name: (self.places[name].is_total, sizes.get(name, self.places[name].population or 0))
        )

    def find_signal(self, typed: str | None) -> str:
        if typed is None and self.needs_signal:
            raise InputError(f"The table has several signals. Name one of: {', '.join(self.panel.values)}.")
        return self.panel.signal if typed is None else match_name(typed, self.panel.values, "signal")

    def find_step(self, typed: str | None) -> Step:
        if typed is not None:
            return Step.named(typed)
        return self.panel.step.spacing

    def find_regions(self, typed: str | Iterable[str]) -> list[str]:
        names = list(typed) if isinstance(typed, Iterable) and not isinstance(typed, str) else [typed]
        if not names:
            raise InputError("Name at least one region, or leave the argument out for all of them.")
        aliases = {alias: name for name, place in self.places.items() for alias in place.aliases}
        return list(dict.fromkeys(match_name(str(name), self.places, "region", aliases) for name in names))

    def only(self, signal: str) -> Self:
        """Without the other signals, which `history` would repair too."""
        return replace(self, panel=self.panel.only(signal))

    def narrowed(self, typed: Iterable[str]) -> Self:
        """Some regions of a public source, to lend to another. A total is then a region like any other."""
        regions = self.find_regions(typed)
        rows = [self.panel.regions.index(region) for region in regions]
        return replace(
            self,
            panel=self.panel.select(regions),
            places={region: replace(self.places[region], is_total=False) for region in regions},
            totals={name: totals[rows] for name, totals in self.totals.items()},
            is_narrowed=True,
        )

    def as_first_published(self, signal: str, date: pd.Timestamp) -> Self:
        """The first version of the data in which `signal` reached this date."""
        panel = self.panel
        version = self.versions[signal].first_with(int((panel.dates < date).sum()), len(panel.dates))
        given = {name: self.versions[name].grid(version, panel.target.shape) for name in panel.values}
        totals = {name: grid for name, grid in given.items() if name in self.totals}
        values = given | {name: new_counts(total) for name, total in totals.items()}
        return replace(self, panel=replace(panel, values=values), totals=totals, marks={}, versions={})

    def running_total(self, signal: str) -> Floats:
        """The publisher's own total where there is one, so the opening balance and corrections count."""
        if signal in self.totals:
            return at(self.totals[signal], previous_index(np.isfinite(self.totals[signal])))
        return np.nancumsum(self.panel.values[signal], axis=1)


def _arrived(state: dict[str, Any]) -> Dataset:
    dataset = object.__new__(Dataset)
    vars(dataset).update(state)
    return _ARRIVED.setdefault(dataset._identity, dataset)


def own_measure(signal: str) -> str:
    """What a user's signal counts, in words. Nobody expects "43 value"."""
    return "counts" if signal in ("value", "count") else signal


def new_counts(totals: Floats) -> Floats:
    """Each total less the last known one. The first is an opening balance, not that period's count."""
    return totals - lagged(at(totals, previous_index(np.isfinite(totals))), 1)
