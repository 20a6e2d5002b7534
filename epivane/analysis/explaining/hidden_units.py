"""Pandianchery et al.'s views, for any recurrent model: a borrowed and a local network's hidden units over time."""

import datetime
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from epivane.analysis import wording
from epivane.analysis.answers import Answer
from epivane.analysis.explaining.explanation import Explanation
from epivane.analysis.lending import lent, local
from epivane.analysis.situation import Situation
from epivane.core.errors import InputError, NotEnoughDataError
from epivane.core.progress import Progress, portion
from epivane.core.steps import parse_date
from epivane.models.architectures import Recurrent
from epivane.models.base import Model
from epivane.models.probing import probes
from epivane.models.settings import architecture_of
from epivane.sources.history import find_origin

LARGEST, SMALLEST, REPORTED = "Largest output", "Smallest output, negated", "Reported"
MOST_PERIODS = 260
_FEWEST_PERIODS = 4
_CLEAR_DIFFERENCE = 0.1  # in correlation


def is_recurrent(model: Model) -> bool:
    return isinstance(architecture_of(model), Recurrent)


def usual_donor(situation: Situation, until: pd.Timestamp) -> str | None:
    """The other region with the highest counts so far, as Maharashtra was for the paper."""
    past = situation.at(until).truth
    totals = pd.Series(np.nansum(past.target, axis=1), past.regions)
    others = [region for region in situation.dataset.parts if region != situation.region]
    return str(totals[others].idxmax()) if others else None


def usual_split(situation: Situation) -> pd.Timestamp:
    """Half of the region's history, as in the paper, but with no more after it than can be drawn."""
    dates = situation.truth.dates
    first = int(np.isfinite(situation.truth.select([situation.region]).target[0]).argmax())
    return dates[max((first + len(dates)) // 2 - 1, len(dates) - 1 - MOST_PERIODS, 0)]


@dataclass(frozen=True)
class Activations:
    answer: Answer
    outputs: dict[str, pd.DataFrame]  # for each network: dates by units
    extremes: pd.DataFrame  # `network, line, date, value`, each as a share of its highest


@dataclass(frozen=True)
class HiddenUnits(Explanation[Activations]):
    """Both networks learn up to `trained_until`, and then read the region's own curve up to the origin."""

    model: str | Model = "hard-sigmoid-lstm"
    donor: str | None = None
    trained_until: str | datetime.date | None = None

    def explain(self, progress: Progress) -> Activations:
        situation, model = self.situation, self.seeded(self.model)
        if not is_recurrent(model):
            raise InputError(f"{model.name} is not a recurrent network. Choose one such as lstm or gru.")
        until = usual_split(situation) if self.trained_until is None else parse_date(self.trained_until)
        until = find_origin(situation.dataset, situation.signal, situation.step, until)
        donor = situation.dataset.find_regions(self.donor)[0] if self.donor else usual_donor(situation, until)
        past, region = replace(situation.past(until), donors=None), situation.region
        lessons = {f"Borrowed from {donor}": lent(past, [donor])} if donor else {}
        lessons["Local"] = local(past, [region], None)

        own, outputs = situation.known.select([region]), {}
        for number, (name, lesson) in enumerate(lessons.items()):
            fitted = model.fit(lesson, 1, portion(progress, number, len(lessons)))
            [probe] = probes(model, fitted.parameters, lesson, own, region)
            units = pd.DataFrame(probe.network.activations(probe.parameters, own)[0, 0], probe.curves.dates)
            outputs[name] = units[units.index > until].tail(MOST_PERIODS).rename_axis("date")
            if len(outputs[name]) < _FEWEST_PERIODS:
                raise NotEnoughDataError(
                    f"Training must end at least {situation.spell_weeks(4)} before the as-of date."
                )
        truth = pd.Series(np.expm1(probe.curves.logs[0]), probe.curves.dates)[outputs["Local"].index]
        top = max(units.abs().to_numpy().max() for units in outputs.values()) or 1  # one scale, so that they compare
        lines, likeness = {}, {}
        for name, units in outputs.items():
            largest, smallest = units.max(axis="columns") / top, -units.min(axis="columns") / top
            lines[name] = pd.DataFrame({REPORTED: truth / (truth.max() or 1), LARGEST: largest, SMALLEST: smallest})
            likeness[name] = lines[name].corr()[REPORTED][[LARGEST, SMALLEST]].mean()
        extremes = pd.concat(lines, names=["network", "date"]).reset_index().melt(["network", "date"], var_name="line")
        return Activations(self._answer(likeness, until), outputs, extremes)

    def _answer(self, likeness: dict[str, float], until: pd.Timestamp) -> Answer:
        region, (borrowed, *_), own = self.situation.region, likeness.values(), likeness["Local"]
        details = [
            f"Training ended on {wording.day(until)}, so all that is drawn was new to it.",
            "These networks read growth more than size, so their units need not follow the curve to forecast it well. "
            "The Transfer page scores borrowing.",
        ]
        if np.isnan([borrowed, own]).any():
            return Answer(
                f"The curve of {region} or a network's outputs did not vary, so they cannot be compared.", details
            )
        if len(likeness) == 1:
            return Answer(f"The extreme outputs have a correlation of {own:.2f} with the curve.", details)
        verdict = "about as closely as" if abs(borrowed - own) < _CLEAR_DIFFERENCE else "more closely than"
        verdict = "less closely than" if borrowed <= own - _CLEAR_DIFFERENCE else verdict
        return Answer(
            f"In {region}, the borrowed network's extreme outputs follow the curve {verdict} the local one's: "
            f"a correlation of {borrowed:.2f} against {own:.2f}.",
            details,
        )
