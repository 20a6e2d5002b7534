"""Why has the forecast moved since last week?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from epivane.analysis import wording
from epivane.analysis.answers import Answer
from epivane.analysis.explaining.explanation import Explanation
from epivane.analysis.situation import Situation, fan
from epivane.core.errors import NotEnoughDataError
from epivane.core.progress import Progress, portion
from epivane.sources.history import origins

REPAIRS, NEW_DATA, RETRAINING = "Earlier reports, repaired anew", "New data", "Retraining"


@dataclass(frozen=True)
class Moved:
    answer: Answer
    before: float
    after: float
    parts: pd.DataFrame  # `cause, push`, which add up to after - before
    fans: pd.DataFrame


@dataclass(frozen=True)
class Movement(Explanation[Moved]):
    """Four forecasts of one date lead from last week's to today's, each with one thing changed."""

    @property
    def situation(self) -> Situation:
        """Last week's forecast must reach the same date."""
        situation = super().situation
        return replace(
            situation, horizon=min(situation.horizon, situation.step.longest_horizon - situation.step.per_week)
        )

    def explain(self, progress: Progress) -> Moved:
        now, week = self.situation, self.rounds.step.per_week
        ends = origins(now.dataset, now.signal, now.step)
        if len(earlier := ends[ends < now.origin]) < week:
            raise NotEnoughDataError(f"There was no forecast {now.spell_weeks(1)} before {now.origin.date()}.")
        then = replace(now.at(earlier[-week]), horizon=now.horizon + week)
        model = self.seeded(self.model)
        old, new = then.fitted(model, portion(progress, 0, 2)), now.fitted(model, portion(progress, 1, 2))
        stages = [
            (then, old, then.known),
            (then, old, now.known.until(then.origin)),
            (now, old, now.known),
            (now, new, now.known),
        ]
        forecasts = [at.own(fitted.predict(history)) for at, fitted, history in stages]
        figures = [float(at.outlook(each)["expected"]) for (at, _, _), each in zip(stages, forecasts, strict=True)]
        parts = dict(zip((REPAIRS, NEW_DATA, RETRAINING), np.diff(figures).tolist(), strict=True))
        names = {0: f"As of {wording.day(then.origin)}", 2: "That model, on the new data", 3: "Now, retrained"}
        return Moved(
            self._answer(then, figures[0], figures[-1], parts),
            figures[0],
            figures[-1],
            pd.DataFrame({"cause": list(parts), "push": list(parts.values())}),
            pd.concat([fan(name, forecasts[stage], stages[stage][2]) for stage, name in names.items()]),
        )

    def _answer(self, then: Situation, before: float, after: float, parts: dict[str, float]) -> Answer:
        now = self.situation
        moved = (
            "stayed at" if before == after else f"{'rose' if after > before else 'fell'} from {now.figure(before)} to"
        )
        headline = (
            f"Since {wording.day(then.origin)}, the forecast for {now.region} {now.when} {moved} {now.amount(after)}."
        )
        details = [
            f"The new data moved it by {now.signed(parts[NEW_DATA])}, with the model left as it was.",
            f"Retraining moved it by {now.signed(parts[RETRAINING])}. Part of that is the luck of training.",
        ]
        if parts[REPAIRS]:
            details.append(f"Earlier reports that have since been repaired moved it by {now.signed(parts[REPAIRS])}.")
        return Answer(headline, details)
