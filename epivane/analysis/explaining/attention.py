"""Where does a Transformer look, and how open are its graph's gates?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from epivane.analysis import wording
from epivane.analysis.answers import Answer
from epivane.analysis.explaining.explanation import Explanation
from epivane.core.errors import InputError
from epivane.core.progress import Progress
from epivane.core.steps import Step
from epivane.models.architectures import Transformer
from epivane.models.base import Model
from epivane.models.features import Trend
from epivane.models.probing import Probe
from epivane.models.sequences import most_alike
from epivane.models.settings import architecture_of

_CLEARLY_UNEVEN = 1.25  # times an even share
_CLEARLY_APART = 0.1  # in a gate's openness


def has_attention(model: Model) -> bool:
    return isinstance(architecture_of(model), Transformer)


@dataclass(frozen=True)
class Attended:
    answer: Answer
    decoder: pd.DataFrame  # `step, heeded, weight`; a step's weights add up to 1
    encoder: pd.DataFrame  # `layer, asking, heeded, weight`
    gates: pd.DataFrame  # `layer, edge, openness`; empty without a graph


@dataclass(frozen=True)
class AttentionStudy(Explanation[Attended]):
    model: str | Model = "transformer-gcn"

    def explain(self, progress: Progress) -> Attended:
        if not isinstance(architecture := architecture_of(self.seeded(self.model)), Transformer):
            raise InputError(f"{self.seeded(self.model).name} has no attention. Choose one of the Transformers.")
        situation, fitted = self.situation, self.fitted(progress)
        situation.own(fitted.predict(situation.known))  # which refuses a region that has no forecast
        [probe] = self.probes(fitted)
        encoder, decoder, gates, (receivers, senders) = probe.focus()
        step = Step.DAY if probe.curves.stride > 1 else situation.step.spacing
        dates = [probe.date_of(lag) for lag in reversed(range(decoder.shape[1]))]
        periods = [f"none {place + 1}" if pd.isna(date) else str(date.date()) for place, date in enumerate(dates)]
        nodes = _regions(probe, architecture.peers) if architecture.peers else periods
        edges = [f"{nodes[sender]} → {nodes[receiver]}" for receiver, sender in zip(receivers, senders, strict=True)]
        layers = [f"Layer {number + 1}" for number in range(len(encoder))]

        steps = probe.reach(self.weeks)[1]

        def habit(weights: np.ndarray) -> str:
            if weights.max() < _CLEARLY_UNEVEN / len(weights):
                return f"spreads its attention almost evenly over {step.spell(len(weights))}"
            date = dates[int(weights.argmax())]
            where = "the padding before the data" if pd.isna(date) else f"the report {wording.ending(step, date)}"
            return f"attends most to {where}, with {weights.max():.0%} of the weight (even: {1 / len(weights):.0%})"

        details = [f"The decoder, which reads what the encoder made of them, {habit(steps / steps.sum() @ decoder)}."]
        if gates.size:
            most = f"The most open is {edges[int(gates.mean(axis=0).argmax())]}."
            verdict = most if np.ptp(gates) > _CLEARLY_APART else "So it weighs all its edges about alike."
            details.append(f"The graph's gates are {gates.min():.0%} to {gates.max():.0%} open. {verdict}")
        details.append("Attention shows where the network looks, not which way that moves the forecast.")
        headline = f"To forecast {situation.region}, the encoder of {fitted.model.name} {habit(encoder.mean((0, 1)))}."
        return Attended(
            Answer(headline, details),
            _long(decoder, "weight", step=[step.spell(int(ahead)) for ahead in probe.curves.ahead], heeded=periods),
            _long(encoder, "weight", layer=layers, asking=periods, heeded=periods),
            _long(gates, "openness", layer=layers[: len(gates)], edge=edges),
        )


def _regions(probe: Probe, peers: int) -> list[str]:
    others, likeness = (each[probe.latest] for each in most_alike(Trend(probe.curves.logs).changes, peers))
    names = [
        probe.history.regions[other] if likeness[place] > 0 else f"none {place + 1}"
        for place, other in enumerate(others)
    ]
    return [probe.region, *names]


def _long(values: np.ndarray, name: str, **axes: list[str]) -> pd.DataFrame:
    index = pd.MultiIndex.from_product(list(axes.values()), names=list(axes))
    return pd.DataFrame({name: values.ravel().astype(float)}, index).reset_index()
