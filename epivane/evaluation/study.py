"""A question answered by backtests, as jobs that can run one at a time, here or in another process."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from epivane.core.errors import InputError, check_count
from epivane.core.progress import Progress, ignore_progress, portion
from epivane.core.steps import Step
from epivane.evaluation.backtest import BASELINE
from epivane.evaluation.replay import fit_and_replay
from epivane.evaluation.rounds import Rounds
from epivane.models.base import Model
from epivane.models.baselines import Baseline
from epivane.models.catalog import find_model
from epivane.models.wrapping import reseeded

Result = TypeVar("Result")


@dataclass(frozen=True)
class Job:
    """Calls `work(rounds, *settings, progress)`, which yields each part of a result as soon as it has it."""

    title: str
    work: Callable[..., Iterator[Any]]
    rounds: Rounds
    settings: tuple[Hashable, ...]
    arms: int = 1  # how many models' forecasts come of it
    is_personal: bool = False  # its settings are a user's own scenario or annotation

    @property
    def key(self) -> Hashable:
        return self.work, self.rounds.key, self.settings

    @property
    def is_private(self) -> bool:
        return self.is_personal or self.rounds.is_private

    @property
    def forecasts(self) -> int:
        rounds = self.rounds
        return self.arms * len(rounds.regions or rounds.dataset.places) * len(rounds.origins) * rounds.horizon

    def __call__(self, progress: Progress) -> Iterator[Any]:
        return self.work(self.rounds, *self.settings, progress)


@dataclass(frozen=True)
class Study(ABC, Generic[Result]):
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

    def parts(self, progress: Progress = ignore_progress) -> Iterator[Any]:
        jobs = self.jobs()
        for number, job in enumerate(jobs):
            yield from job(portion(progress, number, len(jobs)))

    def run(self, progress: Progress = ignore_progress) -> Result:
        return self.result(list(self.parts(progress)))

    def seeded(self, model: str | Model) -> Model:
        return reseeded(find_model(model), self.seed)

    def trainable(self, model: str | Model) -> Model:
        if not (found := self.seeded(model)).learns:
            raise InputError(f"{found.name} learns nothing here: it is a fixed rule, or pretrained. Choose a network.")
        return found


@dataclass(frozen=True)
class BorrowingStudy(Study[Result]):
    """One that chooses the donors itself."""

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "rounds", self.rounds.without_usual_donors())


def model_job(block: Rounds, label: str, model: Model) -> Job:
    return Job(label, fit_and_replay, for_all_regions(block), (label, model))


def baseline_job(block: Rounds) -> Job:
    return model_job(block, BASELINE, Baseline())


def for_all_regions(rounds: Rounds) -> Rounds:
    """A model forecasts them all anyway, so another choice of regions needs no new job. Days take too much room."""
    return rounds if rounds.step is Step.DAY else replace(rounds, regions=None)
