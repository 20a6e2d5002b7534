"""A user's table as a project keeps it: the counts as they were read, so that no later reader can change them."""

import base64
from functools import cached_property
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from epivane.core.panel import Panel
from epivane.core.records import Day, Line, Record
from epivane.core.steps import Step
from epivane.sources.catalog import Source
from epivane.sources.dataset import Dataset, Place, new_counts
from epivane.sources.tables import LONGEST_SPAN

UPLOAD = "upload"  # all that an address says of one


class Signal(Record):
    name: str
    is_level: bool
    is_running_total: bool
    values: str  # base64 of little-endian doubles, a region at a time; NaN is unknown


class Upload(Record):
    key: Annotated[str, Field(pattern=f"^{UPLOAD}-[0-9a-f]{{8}}$")]
    name: Line
    step: Step
    first: Day
    periods: Annotated[int, Field(ge=1, le=366 * (LONGEST_SPAN + 1))]
    regions: tuple[str, ...]
    signal: str  # the default
    signals: tuple[Signal, ...]
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, dataset: Dataset, name: str) -> Self:
        panel = dataset.panel
        signals = tuple(
            Signal(
                name=signal,
                is_level=signal in panel.levels,
                is_running_total=signal in dataset.totals,
                values=base64.b64encode(
                    dataset.totals.get(signal, panel.values[signal]).astype("<f8").tobytes()
                ).decode(),
            )
            for signal in panel.values
        )
        return cls(
            key=f"{UPLOAD}-{dataset.fingerprint[:8]}",
            name=name,
            step=panel.step,
            first=panel.dates[0].date(),
            periods=len(panel.dates),
            regions=panel.regions,
            signal=panel.signal,
            signals=signals,
            notes=dataset.notes,
        )

    @model_validator(mode="after")
    def _readable(self) -> Self:
        if self.dataset.panel.dates[0].date() != self.first:
            raise ValueError(f"{self.first} is not the last day of a {self.step}")
        return self

    @property
    def size(self) -> int:
        return len(self.regions) * self.periods * len(self.signals)

    @cached_property
    def dataset(self) -> Dataset:
        given = {
            each.name: np.frombuffer(base64.b64decode(each.values, validate=True), "<f8").reshape(
                len(self.regions), self.periods
            )
            for each in self.signals
        }
        totals = {each.name: given[each.name] for each in self.signals if each.is_running_total}
        values = given | {name: new_counts(total) for name, total in totals.items()}
        levels = frozenset(each.name for each in self.signals if each.is_level)
        dates = self.step.dates(pd.Timestamp(self.first), self.periods)
        panel = Panel(self.regions, dates, self.step, values, self.signal, levels)
        return Dataset(panel, dict.fromkeys(self.regions, Place()), totals, notes=self.notes)

    @property
    def source(self) -> Source:
        """What the pages show in place of a public source's entry."""
        panel = self.dataset.panel
        signals = {name: name for name in (panel.signal, *panel.values)}
        return Source(
            self.key,
            f"Your file {self.name}",
            "your own file",
            "",
            (),
            (),
            (),
            signals,
            self.step,
            levels=panel.levels,
            notes=self.notes,
        )
