"""What a project holds."""

from collections.abc import Iterable
from itertools import count
from typing import Self

from pydantic import model_validator

from epivane.analysis import wording
from epivane.analysis.policy.annotations import MOST_ANNOTATIONS, Annotation
from epivane.analysis.scenarios.scenario import LONGEST_NAME, Scenario
from epivane.analysis.situation import Situation
from epivane.core.errors import InputError
from epivane.core.names import listed, match_name
from epivane.core.records import Day, Name, Record
from epivane.core.steps import Step
from epivane.project.uploads import Upload
from epivane.sources.catalog import SERIES_SOURCES

MOST_SCENARIOS, MOST_UPLOADS, MOST_VALUES = 100, 10, 5_000_000
_PARTS = ("annotations", "scenarios", "uploads")


class Saved(Record):
    """A scenario, with the forecast that it was made for."""

    source: Name
    signal: str
    region: str
    as_of: Day
    step: Step
    horizon: int
    scenario: Scenario

    @property
    def name(self) -> str:
        return self.scenario.name


class Project(Record):
    annotations: tuple[Annotation, ...] = ()
    scenarios: tuple[Saved, ...] = ()
    uploads: tuple[Upload, ...] = ()
    views: dict[str, dict[str, list[str]]] = {}  # noqa: RUF012, as pydantic copies it. Each page's link parameters

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        for noun, size, limit in (
            ("annotations", len(self.annotations), MOST_ANNOTATIONS),
            ("scenarios", len(self.scenarios), MOST_SCENARIOS),
            ("uploads", len(self.uploads), MOST_UPLOADS),
            ("uploaded values", sum(upload.size for upload in self.uploads), MOST_VALUES),
        ):
            if size > limit:
                raise ValueError(f"A project holds {limit:,} {noun} at most, and this would make {size:,}")
        if len({saved.name for saved in self.scenarios}) < len(self.scenarios):
            raise ValueError("Two scenarios have the same name")
        return self

    def joined(self, other: "Project") -> Self:
        """With the other's work too, and its views. Nothing is replaced: a name that is taken gets a number."""
        scenarios = list(self.scenarios)
        for saved in other.scenarios:
            taken = {each.name: each for each in scenarios}
            names = (
                saved.name if number == 1 else f"{saved.name[: LONGEST_NAME - 6]} ({number})" for number in count(1)
            )
            candidates = (saved.changed(scenario=saved.scenario.changed(name=name)) for name in names)
            free = next(each for each in candidates if taken.get(each.name, each) == each)
            scenarios += [free] * (free.name not in taken)
        return self.changed(
            annotations=in_order([*self.annotations, *other.annotations]),
            scenarios=scenarios,
            uploads=list({upload.key: upload for upload in (*other.uploads, *self.uploads)}.values()),
            views=self.views | other.views,
        )

    @property
    def summary(self) -> str:
        """Such as "2 annotations, 1 scenario and 0 uploads"."""
        return listed(wording.amount(str(len(getattr(self, part))), part) for part in _PARTS)

    def scenario_for(self, name: str, situation: Situation) -> Scenario:
        if not (saved := {each.name: each for each in self.scenarios}):
            raise InputError("The project has no scenarios. Save one on the app's What-if page.")
        found = saved[match_name(name, saved, "scenario")]
        source = found.source if found.source in SERIES_SOURCES else "your table"
        made_for, asked = (source, found.signal, found.step), (situation.dataset.name, situation.signal, situation.step)
        if made_for != asked:
            raise InputError(
                f"{found.name} is a scenario for {found.step.adjective} {found.signal} in {source}. Ask for the same."
            )
        return found.scenario

    def without(self, item: Annotation | Saved | Upload) -> Self:
        return self.changed(
            **{part: [each for each in getattr(self, part) if not _same(each, item)] for part in _PARTS}
        )


def in_order(annotations: Iterable[Annotation]) -> list[Annotation]:
    return sorted(dict.fromkeys(annotations), key=lambda each: each.date)


def _same(first: Record, second: Record) -> bool:
    return first.key == second.key if isinstance(first, Upload) and isinstance(second, Upload) else first == second
