"""Ma et al.'s error correction, for any model: if its errors have persisted, expect them to go on."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd

from epivane.core.arrays import Floats
from epivane.core.panel import Panel
from epivane.core.progress import Progress, portion
from epivane.models.base import Model, Parameters, Projection
from epivane.models.chain import STATES, Chain
from epivane.models.curves import count_scale, logged
from epivane.models.wrapping import (
    Wrapper,
    errors_in_spreads,
    gist,
    nest,
    outcomes,
    part,
    recent_origins,
    replayed,
    reseeded,
    spread,
)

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

    @property
    def effort(self) -> float:
        return 2 * self.base.effort

    def learn_each(self, histories: Sequence[Panel], seeds: Sequence[int], progress: Progress) -> list[Parameters]:
        learned = super().learn_each(histories, seeds, portion(progress, 0, 2))
        for fit, (history, seed) in enumerate(zip(histories, seeds, strict=True)):
            report = portion(portion(progress, 1, 2), fit, len(seeds))
            chain = Chain.of(held_out_errors(reseeded(self.base, seed), history, report), self.states)
            learned[fit] = {**nest("chain", asdict(chain)), **learned[fit]}
        return learned

    def project(self, parameters: Parameters, history: Panel, horizon: int) -> Projection:
        projection, chain = super().project(parameters, history, horizon), Chain(**part("chain", parameters))
        latest = errors_on(self.inner, part("base", parameters), history, history.last_date)
        return replace(
            projection, quantiles=corrected(projection.quantiles, chain, latest, count_scale(history.target))
        )


def corrected(quantiles: Floats, chain: Chain, latest_errors: Floats, scale: float) -> Floats:
    """Quantiles (regions, steps, levels), moved by the errors that the chain expects after each region's latest."""
    trust = chain.counts.sum() / (chain.counts.sum() + _PRIOR_MOVES)
    shift = trust * chain.expected(latest_errors, quantiles.shape[1]) * spread(logged(gist(quantiles[:, :1]), scale))
    return quantiles * np.exp(shift)[..., None]


def held_out_errors(model: Model, history: Panel, progress: Progress) -> Floats:
    """One step ahead in the latest periods (regions, periods), by a fit that saw none of them."""
    origins = recent_origins(history)
    gists = replayed(model, history, origins, 1, 1, progress)
    return _errors(gists, outcomes(history, origins, 1), count_scale(history.target))[..., 0]


def errors_on(model: Model, parameters: Parameters, history: Panel, date: pd.Timestamp) -> Floats:
    """Each region's error on one date, forecast from the period before, whether or not training saw that date."""
    position = int(history.dates.searchsorted(date))
    if position < model.periods_needed(history.step):
        return np.full(len(history.regions), np.nan)
    quantiles = model.project(parameters, history.until(history.dates[position - 1]), 1).quantiles[:, 0]
    return _errors(gist(quantiles), history.target[:, position], count_scale(history.target))


def _errors(gists: Floats, truth: Floats, scale: float) -> Floats:
    return errors_in_spreads(logged(gists, scale), logged(truth, scale), _LARGEST_ERROR)
