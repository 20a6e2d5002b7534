"""What a project holds."""

from collections.abc import Iterable, Iterator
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
from epivane.evaluation.submissions import Submission
from epivane.project.uploads import Upload
from epivane.sources.catalog import SERIES_SOURCES
from epivane.sources.reading.choices import LOCAL

MOST_SCENARIOS, MOST_UPLOADS, MOST_VALUES = 100, 10, 2 * LOCAL.values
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

    @property
    def purpose(self) -> str:
        """Such as "weekly cases in jhu"."""
        return (
            f"{self.step.adjective} {self.signal} in {self.source if self.source in SERIES_SOURCES else 'your table'}"
        )

    def suits(self, situation: Situation) -> bool:
        """One that was made for an upload suits any, since next week's file is another upload."""
        dataset = situation.dataset
        is_same = self.source not in SERIES_SOURCES if dataset.is_private else self.source == dataset.name
        return is_same and (self.signal, self.step) == (situation.signal, situation.step)


class Project(Record):
    annotations: tuple[Annotation, ...] = ()
    scenarios: tuple[Saved, ...] = ()
    uploads: tuple[Upload, ...] = ()
    submissions: tuple[Submission, ...] = ()
    views: dict[str, dict[str, list[str]]] = {}  # noqa: RUF012, as pydantic copies it. Each page's link parameters

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        for noun, size, limit in (
            ("annotations", len(self.annotations), MOST_ANNOTATIONS),
            ("scenarios", len(self.scenarios), MOST_SCENARIOS),
            ("uploads", len(self.uploads), MOST_UPLOADS),
            ("uploaded values", self.size, MOST_VALUES),
        ):
            if size > limit:
                raise ValueError(f"A project holds {limit:,} {noun} at most, and this would make {size:,}")
        if len({saved.name for saved in self.scenarios}) < len(self.scenarios):
            raise ValueError("Two scenarios have the same name")
        return self

    @property
    def size(self) -> int:
        """In values, once unpacked."""
        return sum(each.size for each in self.uploads) + sum(each.size for each in self.submissions)

    def joined(self, other: Project) -> Self:
        """With the other's work too, and its views. Nothing is replaced: a name that is taken gets a number."""
        scenarios = list(self.scenarios)
        for saved in other.scenarios:
            taken = {each.name: each for each in scenarios}
            candidates = (saved.changed(scenario=saved.scenario.changed(name=name)) for name in _numbered(saved.name))
            free = next(each for each in candidates if taken.get(each.name, each) == each)
            scenarios += [free] * (free.name not in taken)
        uploads = {upload.key: upload for upload in self.uploads}
        for upload in other.uploads:
            name = next(name for name in _numbered(upload.name) if all(name != each.name for each in uploads.values()))
            uploads.setdefault(upload.key, upload.model_copy(update={"name": name}))
        return self.changed(
            annotations=in_order([*self.annotations, *other.annotations]),
            scenarios=scenarios,
            uploads=list(uploads.values()),
            submissions=list(dict.fromkeys([*self.submissions, *other.submissions])),
            views=self.views | other.views,
        )

    @property
    def summary(self) -> str:
        """Such as "2 annotations, 1 scenario and 0 uploads"."""
        return listed(wording.amount(str(len(getattr(self, part))), part) for part in _PARTS)

    def upload(self, key: str) -> Upload | None:
        return next((each for each in self.uploads if each.key == key), None)

    def scenario_for(self, name: str, situation: Situation) -> Saved:
        if not (saved := {each.name: each for each in self.scenarios}):
            raise InputError("The project has no scenarios. Save one on the app's What-if page.")
        found = saved[match_name(name, saved, "scenario")]
        if not found.suits(situation):
            raise InputError(f"{found.name} is a scenario for {found.purpose}. Ask for the same.")
        return found

    def without(self, item: Annotation | Saved | Upload) -> Self:
        return self.changed(
            **{part: [each for each in getattr(self, part) if not _same(each, item)] for part in _PARTS}
        )


def _numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name[: LONGEST_NAME - 6]} ({number})" for number in count(2))


def in_order(annotations: Iterable[Annotation]) -> list[Annotation]:
    return sorted(dict.fromkeys(annotations), key=lambda each: each.date)


def _same(first: Record, second: Record) -> bool:
    return first.key == second.key if isinstance(first, Upload) and isinstance(second, Upload) else first == second
