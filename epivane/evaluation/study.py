"""A question answered by backtests, as jobs that can run in any order, here or in another process."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from epivane.core.errors import InputError, check_count
from epivane.core.progress import Progress, ignore_progress
from epivane.evaluation.block_records import blocks_from_json, blocks_to_json
from epivane.evaluation.jobs import Job, batches
from epivane.evaluation.journal import Journal
from epivane.evaluation.rounds import Rounds
from epivane.evaluation.spreading import cores, spread
from epivane.models.base import Model
from epivane.models.catalog import find_model
from epivane.models.wrapping import reseeded


@dataclass(frozen=True)
class Study[Result](ABC):
    """Settings. Its `repr` is the Python that makes it."""

    rounds: Rounds
    seed: int = field(default=0, kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.rounds, Rounds):
            raise InputError(f"A study starts from epivane.rounds(source, ...), not {type(self.rounds).__name__}.")
        check_count("The seed", self.seed, least=0)

    @abstractmethod
    def jobs(self) -> list[Job]: ...

    @abstractmethod
    def result(self, parts: Sequence[Any]) -> Result:
        """From all that the jobs yield, or from as much as there is so far."""

    def parts(
        self, progress: Progress = ignore_progress, *, scheduler: str | None = None, journal: str | Path | None = None
    ) -> Iterator[Any]:
        """In the order of the jobs, wherever and whenever they were done."""
        return run_jobs(self.jobs(), progress, scheduler, None if journal is None else Path(journal))

    def run(
        self, progress: Progress = ignore_progress, *, scheduler: str | None = None, journal: str | Path | None = None
    ) -> Result:
        """On all cores, or on the Dask cluster at `scheduler`. Finished backtests are kept in the folder `journal`."""
        return self.result(list(self.parts(progress, scheduler=scheduler, journal=journal)))

    def seeded(self, model: str | Model) -> Model:
        return reseeded(find_model(model), self.seed)

    def trainable(self, model: str | Model) -> Model:
        if not (found := self.seeded(model)).learns:
            raise InputError(f"{found.name} learns nothing here: it is a fixed rule, or pretrained. Choose a network.")
        return found


@dataclass(frozen=True)
class BorrowingStudy[Result](Study[Result]):
    """One that chooses the donors itself."""

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "rounds", self.rounds.without_usual_donors())


def run_jobs(
    jobs: Sequence[Job], progress: Progress = ignore_progress, scheduler: str | None = None, folder: Path | None = None
) -> Iterator[Any]:
    journal: Journal[Sequence[Any]] = Journal(folder, blocks_to_json, blocks_from_json)
    done = {id(job): parts for job in jobs if (parts := journal.find(repr(job.key))) is not None}
    left = batches([job for job in jobs if id(job) not in done], cores())
    light = {place for place, batch in enumerate(left) if not batch.jobs[0].effort}
    with closing(spread([batch.parts_by_job for batch in left], progress, scheduler, light)) as finished:
        for wanted in jobs:
            while id(wanted) not in done:
                place, parts_by_job = next(finished)
                for job, parts in zip(left[place].jobs, parts_by_job, strict=True):
                    journal.keep(repr(job.key), parts)
                    done[id(job)] = parts
            yield from done[id(wanted)]
    progress(1)
