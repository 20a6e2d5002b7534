"""What the explanations share: each is one job, about one situation and one model."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from epivane.analysis.answers import some
from epivane.analysis.situation import Situation
from epivane.analysis.wording import uncapitalised
from epivane.core.errors import InputError
from epivane.core.panel import Panel
from epivane.core.progress import Progress
from epivane.evaluation.jobs import Job
from epivane.evaluation.study import Study
from epivane.models.base import Fitted, Model
from epivane.models.catalog import DEFAULT_MODEL
from epivane.models.probing import Probe, probes


@dataclass(frozen=True)
class Explanation[Result](Study[Result]):
    model: str | Model = DEFAULT_MODEL

    @abstractmethod
    def explain(self, progress: Progress) -> Result: ...

    def jobs(self) -> list[Job]:
        settings = tuple((field.name, getattr(self, field.name)) for field in fields(self) if field.name != "rounds")
        model = self.seeded(self.model)
        return [Job(model.name, _explain, self.situation, (type(self), settings), effort=model.effort)]

    def result(self, parts: Sequence[Any]) -> Result:
        return parts[0]

    @property
    def situation(self) -> Situation:
        """Networks forecast whole weeks, so a horizon in days is rounded up to them."""
        situation = Situation.of(self.rounds)
        return replace(situation, horizon=self.weeks * situation.step.per_week)

    @property
    def weeks(self) -> int:
        return math.ceil(self.rounds.horizon / self.rounds.step.per_week)

    def fitted(self, progress: Progress) -> Fitted:
        return self.situation.fitted(self.seeded(self.model), progress)

    def probes(self, fitted: Fitted) -> list[Probe]:
        known = self.situation.known
        if not (found := probes(fitted.model, fitted.parameters, known, known, self.situation.region)):
            raise InputError(f"{fitted.model.name} has no network to look into. Choose one that has.")
        return found


def _explain(situation: Situation, kind: type[Explanation[Any]], settings: Any, progress: Progress) -> Iterator[Any]:
    yield kind(situation, **dict(settings)).explain(progress)


def unfamiliar(fitted: Fitted, taught: Panel, history: Panel, region: str) -> list[str]:
    """Warnings about the latest inputs that lie outside what the model was trained on."""
    found: dict[str, bool] = {}
    for probe in probes(fitted.model, fitted.parameters, taught, history, region):
        for name, is_beyond_all in probe.unfamiliar().items():
            found[name] = found.get(name, False) or is_beyond_all
    sentences = {
        True: "Today's inputs lie outside all that the model was trained on, even its simulations: {}. "
        "The forecast is an extrapolation, and its range may be too narrow.",
        False: "No real series that the model was trained on, small ones aside, had inputs like today's: {}. "
        "It is leaning on smaller or simulated outbreaks.",
    }
    return [
        sentence.format(some(names))
        for is_beyond_all, sentence in sentences.items()
        if (names := [uncapitalised(name) for name, beyond in found.items() if beyond == is_beyond_all])
    ]
