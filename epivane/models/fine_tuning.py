"""Hong et al.'s fine-tuning, for any model: train on the earlier history, then adjust to the latest weeks."""

from dataclasses import dataclass

import numpy as np

from epivane.core.panel import Panel
from epivane.core.progress import Progress
from epivane.models.base import Parameters
from epivane.models.wrapping import Wrapper, nest

_PRETRAINING = 0.9  # of the work


@dataclass(frozen=True, kw_only=True)
class FineTuned(Wrapper):
    periods: int = 5  # weeks, or months
    head_only: bool = True

    @property
    def name(self) -> str:
        return f"fine-tuned-{self.base.name}"

    @property
    def summary(self) -> str:
        layers = "only its last layers are" if self.head_only else "it is"
        return f"{self.base.name}, trained on all but the latest {self.periods} periods, to which {layers} then tuned."

    def learn(self, history: Panel, progress: Progress) -> Parameters:
        # A short history gives up fewer periods, so that there is always enough to train on first.
        enough = np.isfinite(history.target).cumsum(axis=1).max(axis=0) >= self.periods_needed(history.step)
        latest = self.periods * history.step.per_week
        since = history.dates[max(len(history.dates) - 1 - latest, int(enough.argmax()))]
        earlier = self.inner.learn(history.until(since), lambda share: progress(_PRETRAINING * share))
        return self.tune(
            nest("base", earlier),
            history,
            since,
            self.head_only,
            lambda share: progress(_PRETRAINING + (1 - _PRETRAINING) * share),
        )
