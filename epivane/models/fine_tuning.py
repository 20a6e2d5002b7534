"""Hong et al.'s fine-tuning, for any model: train on the earlier history, then adjust to the latest weeks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from epivane.core.panel import Panel
from epivane.core.progress import Progress, portion
from epivane.models.base import Parameters
from epivane.models.wrapping import Wrapper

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

    def learn_each(self, histories: Sequence[Panel], seeds: Sequence[int], progress: Progress) -> list[Parameters]:
        def tuning(share: float) -> None:
            progress(_PRETRAINING + (1 - _PRETRAINING) * share)

        earlier = [history.until(self._pretrained_until(history)) for history in histories]
        learned = super().learn_each(earlier, seeds, lambda share: progress(_PRETRAINING * share))
        return [
            replace(self, seed=seeds[fit]).tune(
                learned[fit], history, earlier[fit].last_date, self.head_only, portion(tuning, fit, len(seeds))
            )
            for fit, history in enumerate(histories)
        ]

    def _pretrained_until(self, history: Panel) -> pd.Timestamp:
        # A short history gives up fewer periods, so that there is always enough to train on first.
        enough = np.isfinite(history.target).cumsum(axis=1).max(axis=0) >= self.periods_needed(history.step)
        latest = self.periods * history.step.per_week
        return history.dates[max(len(history.dates) - 1 - latest, int(enough.argmax()))]
