"""Amazon's pretrained Chronos-2, an optional extra. It is used as it comes, and learns nothing here."""

from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np
lazy from chronos import Chronos2Pipeline

from epivane.core.errors import InputError, SourceError
from epivane.core.panel import Panel
from epivane.core.quantiles import SCORES, normal_scores, value_at_score
from epivane.core.steps import Step
from epivane.models.base import Model, Parameters, Projection, random_walk_correlation
from epivane.models.curves import STEPS, Curves, to_horizon

WEIGHTS = "amazon/chronos-2"  # on Hugging Face
_REGIONS_AT_ONCE = 100  # which inform each other's forecasts


@dataclass(frozen=True, kw_only=True)
class Chronos(Model):
    name = "chronos-2"
    summary = "A large pretrained forecaster, an optional extra. It may have seen past seasons."
    caveat = "chronos-2 was pretrained on public data that may include these dates, so its past scores may flatter it."

    def periods_needed(self, step: Step) -> int:
        return 4 * step.per_week

    def project(self, parameters: Parameters, history: Panel, horizon: int) -> Projection:
        pipeline, curves = _pipeline(), Curves.of(history.only(history.signal))
        # A region has no say before its first case: that it is listed at all may be news from the future.
        started = (curves.logs > 0).any(axis=1)
        logs = np.zeros((len(curves.logs), STEPS, len(pipeline.quantiles)))
        if started.any():
            series = curves.logs[started, None].astype(np.float32)  # (regions, 1 signal, periods)
            outputs = pipeline.predict(series, STEPS, _REGIONS_AT_ONCE, cross_learning=True)
            logs[started] = [output[0].T.numpy() for output in outputs]
        logs = value_at_score(np.sort(logs), normal_scores(pipeline.quantiles), SCORES)
        quantiles = np.expm1(logs).clip(min=0) / curves.scale
        return to_horizon(quantiles, random_walk_correlation(STEPS), history, horizon)


@cache
def _pipeline() -> Any:
    if not find_spec("chronos"):
        raise InputError('chronos-2 is an optional extra. In epivane\'s folder, run: pip install ".[chronos]"')
    try:
        return Chronos2Pipeline.from_pretrained(WEIGHTS)
    except OSError as error:
        raise SourceError(
            f"The weights of chronos-2 ({WEIGHTS}, 480 MB) could not be had from Hugging Face. "
            "Check the connection, or point HF_HOME to a cache that has them."
        ) from error
