"""A user's table as a project keeps it: the counts as they were read, so that no later reader can change them."""

from dataclasses import asdict, replace
from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from epivane.core.packing import packed, unpacked
from epivane.core.panel import Panel
from epivane.core.records import Day, Line, Record
from epivane.core.steps import Step
from epivane.sources.catalog import Source
from epivane.sources.dataset import Dataset, Place, Unrepaired, new_counts, own_measure
from epivane.sources.reading.choices import LOCAL
from epivane.sources.repair import Oddity
from epivane.sources.versions import Versions

UPLOAD = "upload"  # all that an address says of one


class Signal(Record):
    """Each array is `packed`, a region at a time. NaN is unknown."""

    name: str
    is_level: bool
    is_running_total: bool
    values: str
    marks: str | None = None
    changes: Annotated[int, Field(ge=0)] = 0  # in `versions`, which has each one's version, then cell, then value
    versions: str | None = None


class Region(Record):
    name: str
    code: str | None = None
    population: Annotated[float, Field(gt=0)] | None = None
    is_total: bool = False
    aliases: tuple[str, ...] = ()


class Upload(Record):
    key: Annotated[str, Field(pattern=f"^{UPLOAD}-[0-9a-f]{{8}}$")]
    name: Line
    step: Step
    first: Day
    periods: Annotated[int, Field(ge=1, le=366 * (LOCAL.years + 1))]
    regions: tuple[Region, ...]
    signal: str  # the default
    signals: tuple[Signal, ...]
    atlas: Literal["countries", "us-states", "india-map"] | None = None
    unrepaired: tuple[tuple[str | None, str | None, Day | None], ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, dataset: Dataset, name: str) -> Self:
        panel = dataset.panel

        def stored(signal: str) -> Signal:
            versions = dataset.versions.get(signal)
            return Signal(
                name=signal,
                is_level=signal in panel.levels,
                is_running_total=signal in dataset.totals,
                values=packed(dataset.totals.get(signal, panel.values[signal])),
                marks=packed(dataset.marks[signal]) if signal in dataset.marks else None,
                changes=len(versions.cell) if versions else 0,
                versions=packed(np.stack([versions.version, versions.cell, versions.value])) if versions else None,
            )

        places = {region: asdict(dataset.places[region]) for region in panel.regions}
        return cls(
            key=f"{UPLOAD}-{dataset.fingerprint[:8]}",
            name=name,
            step=panel.step,
            first=panel.dates[0].date(),
            periods=len(panel.dates),
            regions=tuple(
                Region(name=region, **{field: value for field, value in place.items() if field != "note"})
                for region, place in places.items()
            ),
            signal=panel.signal,
            signals=tuple(map(stored, panel.values)),
            atlas=dataset.atlas,  # type: ignore[arg-type]
            unrepaired=dataset.unrepaired,
            notes=dataset.notes,
        )

    @property
    def size(self) -> int:
        """Known before anything is unpacked."""
        return sum(len(self.regions) * self.periods + signal.changes for signal in self.signals)

    def with_unrepaired(self, unrepaired: tuple[Unrepaired, ...]) -> Self:
        return self.changed(unrepaired=tuple(dict.fromkeys(unrepaired)))

    @cached_property
    def dataset(self) -> Dataset:
        """A ValueError if the record makes no sense."""
        shape, names = (len(self.regions), self.periods), tuple(region.name for region in self.regions)
        given = {each.name: unpacked(each.values, *shape) for each in self.signals}
        totals = {each.name: given[each.name] for each in self.signals if each.is_running_total}
        values = given | {name: new_counts(total) for name, total in totals.items()}
        levels = frozenset(each.name for each in self.signals if each.is_level)
        dates = self.step.dates(pd.Timestamp(self.first), self.periods)
        if dates[0].date() != self.first:
            raise ValueError(f"{self.first} is not the last day of a {self.step}")
        marks = {each.name: unpacked(each.marks, *shape) for each in self.signals if each.marks}
        changes = {each.name: unpacked(each.versions, 3, each.changes) for each in self.signals if each.versions}
        is_sound = all(np.isin(each, (0, Oddity.SUPPRESSED, Oddity.PROVISIONAL)).all() for each in marks.values())
        for version, cell, _ in changes.values():
            is_sound &= len(changes) == len(given) and bool(len(cell) and (np.diff(version) >= 0).all())
            is_sound &= bool(((cell >= 0) & (cell < shape[0] * shape[1])).all())
        if not is_sound:
            raise ValueError("Its marks or versions do not fit its counts")
        return Dataset(
            Panel(names, dates, self.step, values, self.signal, levels),
            {each.name: Place(each.code, each.population, each.is_total, each.aliases) for each in self.regions},
            totals,
            notes=self.notes,
            own_atlas=self.atlas,
            marks={name: each.astype(np.int8) for name, each in marks.items()},
            versions={
                name: Versions(version.astype(np.int64), cell.astype(np.int64), value)
                for name, (version, cell, value) in changes.items()
            },
            may_be_unfinished=True,
            unrepaired=tuple(Unrepaired(*each) for each in self.unrepaired),
        )

    @property
    def source(self) -> Source:
        """What the pages show in place of a public source's entry."""
        signals = {name: own_measure(name) for name in (self.signal, *(each.name for each in self.signals))}
        levels = frozenset(each.name for each in self.signals if each.is_level)
        source = Source(self.key, f"Your file {self.name}", "your own file", "", (), (), (), signals, self.step)
        return replace(source, levels=levels, notes=self.notes)
