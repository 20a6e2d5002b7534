"""The pieces of a study's work, and which of them can share a training."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from epivane.core.progress import Progress
from epivane.core.steps import Step
from epivane.evaluation.backtest import BASELINE
from epivane.evaluation.replay import Arm, fit_and_replay, fit_and_replay_each
from epivane.evaluation.rounds import Rounds
from epivane.models.base import Model
from epivane.models.baselines import Baseline


@dataclass(frozen=True)
class Job:
    """Calls `work(rounds, *settings, progress)`, which yields each part of a result as soon as it has it."""

    title: str
    work: Callable[..., Iterator[Any]]
    rounds: Rounds
    settings: tuple[Hashable, ...]
    arms: int = 1  # how many models' forecasts come of it
    is_personal: bool = False  # its settings are a user's own scenario or annotation
    effort: float = 1  # as a model's; 0 if it trains nothing

    @property
    def key(self) -> Hashable:
        """Its `repr` is the same in any process."""
        return f"{self.work.__module__}.{self.work.__qualname__}", self.rounds.key, self.settings

    @property
    def is_private(self) -> bool:
        return self.is_personal or self.rounds.is_private

    @property
    def forecasts(self) -> int:
        rounds = self.rounds
        return self.arms * len(rounds.regions or rounds.dataset.places) * len(rounds.origins) * rounds.horizon

    @property
    def arm(self) -> Arm | None:
        """Its one fit, if that is all there is to it."""
        return Arm(self.rounds, *self.settings) if self.work is fit_and_replay else None  # type: ignore[arg-type]

    def __call__(self, progress: Progress) -> Iterator[Any]:
        return self.work(self.rounds, *self.settings, progress)


@dataclass(frozen=True)
class Batch:
    """Jobs that are run as one: any single job, or several fits of one model."""

    jobs: tuple[Job, ...]

    @property
    def title(self) -> str:
        return self.jobs[0].title + f" and {len(self.jobs) - 1} more" * (len(self.jobs) > 1)

    @property
    def key(self) -> Hashable:
        return tuple(job.key for job in self.jobs) if len(self.jobs) > 1 else self.jobs[0].key

    @property
    def is_private(self) -> bool:
        return any(job.is_private for job in self.jobs)

    def __call__(self, progress: Progress) -> Iterator[Any]:
        if len(self.jobs) == 1:
            return self.jobs[0](progress)
        return fit_and_replay_each([job.arm for job in self.jobs if job.arm], progress)

    def parts_by_job(self, progress: Progress) -> list[list[Any]]:
        parts = list(self(progress))
        return [parts] if len(self.jobs) == 1 else [[block] for block in parts]


def batches(jobs: Sequence[Job], workers: int = 1) -> list[Batch]:
    """In the order of their first jobs. A model's fits are dealt evenly, to as many as `workers`."""
    alike: dict[Hashable, list[int]] = {}
    for place, job in enumerate(jobs):
        arm = job.arm
        kind = (type(arm.model), repr(replace(arm.model, seed=0)), arm.rounds.horizon) if arm else place
        alike.setdefault(kind, []).append(place)
    dealt = []
    for places in alike.values():
        arm = jobs[places[0]].arm
        count = math.ceil(len(places) / (arm.model.fits_at_once if arm else 1))
        count = min(workers * math.ceil(count / workers), len(places))
        dealt += [places[part * len(places) // count : (part + 1) * len(places) // count] for part in range(count)]
    return [Batch(tuple(jobs[place] for place in places)) for places in sorted(dealt)]


def fit_job(title: str, arm: Arm, is_personal: bool = False) -> Job:
    return Job(title, fit_and_replay, arm.rounds, tuple(arm[1:]), is_personal=is_personal, effort=arm.model.effort)


def model_job(block: Rounds, label: str, model: Model) -> Job:
    return fit_job(label, Arm(for_all_regions(block), label, model))


def baseline_job(block: Rounds) -> Job:
    return model_job(block, BASELINE, Baseline())


def for_all_regions(rounds: Rounds) -> Rounds:
    """A model forecasts them all anyway, so another choice of regions needs no new job. Days take too much room."""
    return rounds if rounds.step is Step.DAY else replace(rounds, regions=None)
