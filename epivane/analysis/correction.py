"""Do my model's errors persist, and does correcting them with a Markov chain help?"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from epivane.analysis.answers import Answer, Answered, opening, versus
from epivane.core.arrays import Floats, is_whole
from epivane.core.errors import check_count
from epivane.core.names import match_name
from epivane.core.panel import Panel
from epivane.core.progress import Progress, portion
from epivane.evaluation.bootstrap import margin
from epivane.evaluation.jobs import Job, baseline_job, for_all_regions
from epivane.evaluation.replay import Attempt, Block, attempt, fit, replay
from epivane.evaluation.rounds import Rounds
from epivane.evaluation.study import Study
from epivane.models.base import Model
from epivane.models.catalog import DEFAULT_MODEL
from epivane.models.chain import STATES, Chain
from epivane.models.curves import count_scale
from epivane.models.markov import MarkovCorrected, corrected, errors_on, held_out_errors
from epivane.models.wrapping import recent_origins

UNCORRECTED = "uncorrected"
CORRECTED = {"held-out": "corrected by held-out errors", "training": "corrected by training errors"}
_TRAINING_TIMES = 4  # as many periods as are held out, since these need no second fit


@dataclass(frozen=True)
class Measured:
    """One fit's forecasts and its latest errors, so that another number of states trains nothing."""

    first: pd.Timestamp  # its block's first round
    block: Block
    latest: dict[pd.Timestamp, tuple[pd.Series, float, bool]]  # by origin: errors, the counts' scale, if they are whole
    training: Attempt[pd.DataFrame]  # errors one step ahead, up to the fit: regions by dates


class HeldOut(NamedTuple):
    """Errors like those of training, by a second fit that did not see their dates."""

    first: pd.Timestamp
    errors: Attempt[pd.DataFrame]


@dataclass(frozen=True)
class Errors:
    """All that correcting one block needs."""

    measured: Measured
    held_out: Attempt[pd.DataFrame]

    @property
    def before(self) -> dict[str, pd.DataFrame]:
        found = {"held-out": self.held_out, "training": self.measured.training}
        has_both = all(each.outcome is not None for each in found.values())
        return {kind: each.value for kind, each in found.items() if has_both}


class Corrections(Answered):
    """The chain that is shown is the last fit's. Each forecast was corrected by the chain of its own fit."""

    def __init__(self, study: MarkovStudy, parts: Sequence[Any]) -> None:
        held_out = {part.first: part.errors for part in parts if isinstance(part, HeldOut)}
        measured = [part for part in parts if isinstance(part, Measured) and part.first in held_out]
        self.study, self._errors = study, [Errors(part, held_out[part.first]) for part in measured]
        blocks = [self._corrected(errors, kind) for errors in self._errors for kind in CORRECTED]
        super().__init__(study.rounds, [*parts, *blocks])

    @cached_property
    def errors(self) -> pd.DataFrame:
        """What the chain was counted on: regions by dates, in spreads. Above 0, the forecast was too low."""
        found = [errors for errors in self._errors if errors.before]
        return self._counted(found[-1], self.study.errors) if found else pd.DataFrame(np.empty((0, 0)))

    @cached_property
    def chain(self) -> Chain:
        return Chain.of(self.errors.to_numpy(), self.study.states)

    @cached_property
    def states(self) -> pd.DataFrame:
        """`state, lower, upper, mean_error, long_run`. State 1 holds the forecasts that were most too high."""
        chain = self.chain
        bounds = {"lower": [np.nan, *chain.edges], "upper": [*chain.edges, np.nan]}
        numbers = {"state": np.arange(1, len(chain.means) + 1)}
        return pd.DataFrame(numbers | bounds | {"mean_error": chain.means, "long_run": chain.long_run})

    @cached_property
    def transitions(self) -> pd.DataFrame:
        """`from, to, count, chance`."""
        before, after = 1 + np.indices(self.chain.counts.shape).reshape(2, -1)
        counts, chances = self.chain.counts.ravel().astype(int), self.chain.matrix.ravel()
        return pd.DataFrame({"from": before, "to": after, "count": counts, "chance": chances})

    def states_over_time(self, region: str) -> pd.DataFrame:
        """`date, error, state`."""
        errors = self.errors.reindex([region]).iloc[0].dropna()
        states = 1 + self.chain.state(errors.to_numpy())
        return pd.DataFrame({"date": pd.DatetimeIndex(errors.index), "error": errors.to_numpy(), "state": states})

    @cached_property
    def persistence(self) -> tuple[float, float]:
        """The correlation of each error with the next, and half the width of its 95% interval."""
        errors = self.errors.to_numpy()
        this, following = errors[:, :-1], errors[:, 1:]
        terms = np.stack([np.ones(this.shape), this, following, this**2, following**2, this * following], axis=-1)
        sums = np.where(np.isfinite(this + following)[..., None], terms, 0).sum(axis=0)
        sums = sums[sums[:, 0] > 0]
        # Neighbouring pairs share an error.
        return float(_correlation(sums.sum(axis=0))), float(margin(sums, _correlation, overlap=2))

    def conclude(self) -> Answer | None:
        kind = self.study.errors
        if not self.has(UNCORRECTED, *CORRECTED.values()):
            return None
        row, (correlation, half) = self.difference(CORRECTED[kind], UNCORRECTED), self.persistence
        verdict = opening(row, "Correcting them helped", "Correcting them hurt", "Correcting them did not clearly help")
        [other], plain = CORRECTED.keys() - {kind}, "the uncorrected ones"
        details = [
            f"By {other} errors instead, they {versus(self.difference(CORRECTED[other], UNCORRECTED), plain)}.",
            self.against_baseline(CORRECTED[kind], "The corrected model"),
        ]
        pattern = "are too few to show a pattern"
        if not math.isnan(half):
            pattern = (
                "persist" if correlation > half else "alternate" if correlation < -half else "show no clear pattern"
            )
            bounds = np.clip([correlation - half, correlation + half], -1, 1)
            details.insert(
                0,
                f"An error's correlation with the next is {correlation:.2f} (95% interval: {bounds[0]:.2f} to "
                f"{bounds[1]:.2f}), over {self.chain.counts.sum():,.0f} moves.",
            )
        whose = "across all regions" if self.study.pooled else self.place
        return Answer(
            f"The {kind} errors {whose} {pattern}. {verdict}: on later dates {self.place}, the corrected forecasts "
            f"{versus(row, plain)}.",
            details,
        )

    def _counted(self, errors: Errors, kind: str) -> pd.DataFrame:
        regions = self.study.rounds.regions
        return errors.before[kind] if self.study.pooled or not regions else errors.before[kind].loc[list(regions)]

    def _corrected(self, errors: Errors, kind: str) -> Block:
        block, forecasts = errors.measured.block, []
        failures = {**errors.held_out.failures, **errors.measured.training.failures, **block.failures}
        if errors.before:
            chain = Chain.of(self._counted(errors, kind).to_numpy(), self.study.states)
            for forecast in block.forecasts:
                if forecast.origin not in failures:
                    latest, scale, whole = errors.measured.latest[forecast.origin]
                    moved = corrected(forecast.quantiles, chain, latest[list(forecast.regions)].to_numpy(), scale)
                    forecasts.append(replace(forecast, quantiles=np.rint(moved) if whole else moved))
        seconds = block.seconds and block.seconds + errors.held_out.seconds * (kind == "held-out")
        return Block(CORRECTED[kind], forecasts, failures, seconds, block.layers)


@dataclass(frozen=True)
class MarkovStudy(Study[Corrections]):
    """Both corrections are scored. `errors` says which the chain's tables and the answer are about.

    The chain counts every region's errors, as a `-markov` model's does, or without `pooled` only the chosen regions'.
    """

    model: str | Model = DEFAULT_MODEL
    states: int = STATES
    errors: str = "held-out"
    pooled: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("states", self.states, least=2)
        object.__setattr__(self, "errors", match_name(self.errors, CORRECTED, "kind of errors"))

    def jobs(self) -> list[Job]:
        model = self.seeded(self.model)
        model = model.inner if isinstance(model, MarkovCorrected) else model
        return [
            job
            for block in self.rounds.blocks()
            for job in (
                baseline_job(block),
                Job(model.name, _measure, for_all_regions(block), (model,), arms=3, effort=model.effort),
                Job("held-out errors", _hold_out, for_all_regions(block), (model,), arms=0, effort=model.effort),
            )
        ]

    def result(self, parts: Sequence[Any]) -> Corrections:
        return Corrections(self, parts)


def _measure(rounds: Rounds, model: Model, progress: Progress) -> Iterator[Block | Measured]:
    trained = fit(rounds, model, portion(progress, 0, 3))
    block = replay(rounds, UNCORRECTED, trained, portion(progress, 1, 3))
    yield block

    def training_errors(past: Panel, report: Progress) -> pd.DataFrame:
        dates, errors = past.dates[-len(recent_origins(past, _TRAINING_TIMES)) :], []
        for done, date in enumerate(dates):
            report(done / len(dates))
            errors.append(errors_on(model, trained.value.parameters, past, date))
        return _up_to_last_date(np.stack(errors, axis=1), past)

    training, latest = attempt(rounds, training_errors, portion(progress, 2, 3), after=[trained]), {}
    for forecast in block.forecasts:
        past = rounds.past(forecast.origin)
        errors = pd.Series(errors_on(model, trained.value.parameters, past, past.last_date), past.regions)
        latest[forecast.origin] = errors, count_scale(past.target), is_whole(past.target)
    yield Measured(rounds.origins[0], block, latest, training)


def _hold_out(rounds: Rounds, model: Model, progress: Progress) -> Iterator[HeldOut]:
    def errors(past: Panel, report: Progress) -> pd.DataFrame:
        model.check(past, rounds.horizon)  # so that it waits for the same round as the fit does
        return _up_to_last_date(held_out_errors(model, past, report), past)

    yield HeldOut(rounds.origins[0], attempt(rounds, errors, progress))


def _up_to_last_date(errors: Floats, past: Panel) -> pd.DataFrame:
    return pd.DataFrame(errors, pd.Index(past.regions), past.dates[-errors.shape[1] :])


def _correlation(sums: Floats) -> Floats:
    count, first, second, first_squared, second_squared, product = np.moveaxis(sums, -1, 0)
    variances = (count * first_squared - first**2) * (count * second_squared - second**2)
    return (count * product - first * second) / np.sqrt(np.where(variances > 1e-9, variances, np.nan))
