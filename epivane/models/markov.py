"""Ma et al.'s error correction, for any model: if its errors have persisted, expect them to go on."""

from dataclasses import asdict, dataclass, replace

import numpy as np

from epivane.core.arrays import Floats
from epivane.core.panel import Panel
from epivane.core.progress import Progress, portion
from epivane.models.base import Parameters, Projection
from epivane.models.chain import STATES, Chain
from epivane.models.curves import count_scale, logged
from epivane.models.wrapping import Wrapper, errors_in_spreads, nest, outcomes, part, recent_origins, replayed, spread

_LARGEST_ERROR = 3  # spreads; so that one late report does not set its state's mean
_PRIOR_MOVES = 50  # with this many counted, half the correction is made


@dataclass(frozen=True, kw_only=True)
class MarkovCorrected(Wrapper):
    """The paper's chain is over training errors. This one is over held-out errors, pooled across regions."""

    states: int = STATES

    @property
    def name(self) -> str:
        return f"{self.base.name}-markov"

    @property
    def summary(self) -> str:
        return f"{self.base.summary} A Markov chain over its recent errors corrects it."

    def learn(self, history: Panel, progress: Progress) -> Parameters:
        origins = recent_origins(history)
        quantiles = replayed(self.inner, history, origins, 1, 1, portion(progress, 0, 2))
        errors = _errors(quantiles, outcomes(history, origins, 1), count_scale(history.target))
        chain = Chain.of(errors[..., 0], self.states)
        return nest("chain", asdict(chain)) | nest("base", self.inner.learn(history, portion(progress, 1, 2)))

    def project(self, parameters: Parameters, history: Panel, horizon: int) -> Projection:
        projection, chain = super().project(parameters, history, horizon), Chain(**part("chain", parameters))
        if len(history.dates) <= self.periods_needed(history.step):
            return projection
        scale = count_scale(history.target)
        before = super().project(parameters, history.until(history.dates[-2]), 1).quantiles[:, 0]
        expected = chain.expected(_errors(before, history.target[:, -1], scale), horizon)
        trust = chain.counts.sum() / (chain.counts.sum() + _PRIOR_MOVES)
        shift = trust * expected * spread(logged(projection.quantiles[:, :1], scale))
        return replace(projection, quantiles=projection.quantiles * np.exp(shift)[..., None])


def _errors(quantiles: Floats, truth: Floats, scale: float) -> Floats:
    return errors_in_spreads(logged(quantiles, scale), logged(truth, scale), _LARGEST_ERROR)
