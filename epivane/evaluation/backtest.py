"""Forecasts from past rounds beside what happened, and the tables that judge them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from epivane.core.arrays import Floats
from epivane.core.names import match_name
from epivane.core.quantiles import LEVELS, MEDIAN, interval
from epivane.evaluation.phases import PHASES, phases
from epivane.evaluation.relative import relative_scores
from epivane.evaluation.replay import Block, within
from epivane.evaluation.rounds import Rounds
from epivane.evaluation.scores import bias, covers, point_scores, score_parts
from epivane.models.baselines import Baseline
from epivane.sources.dataset import Dataset

BASELINE = Baseline.name
TASK = ["region", "origin", "step"]
INTERVALS = (10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 98)  # percent

Scale = Literal["log_wis", "wis"]
_PARTS = ("wis", "dispersion", "overprediction", "underprediction")
_MEANS = [*(f"log_{part}" for part in _PARTS), *_PARTS, "coverage_50", "coverage_95", "bias"]
_POINT_SCORES = ("mae", "rmse", "mape", "r2")


def data_version(dataset: Dataset) -> str:
    if dataset.versions:
        return "Each round has the first version of the data that reached its date; rounds before the oldest have that."
    return "The data is as it stands now, which is easier to forecast than it was before revisions."


class Backtest:
    """Each table is worked out when it is first asked for, from the blocks that have finished."""

    def __init__(self, rounds: Rounds, blocks: Iterable[object]) -> None:
        self.rounds = rounds
        self.blocks = [block for block in blocks if isinstance(block, Block)]
        self.models = list(dict.fromkeys([BASELINE, *(block.model for block in self.blocks)]))
        regions = rounds.scored_regions
        self._forecasts = [(block.model, within(each, regions)) for block in self.blocks for each in block.forecasts]

    def __repr__(self) -> str:
        return f"Backtest({', '.join(self.models)}; {len(self.rounds.origins)} rounds of {self.rounds.signal})"

    @cached_property
    def everywhere(self) -> "Backtest":
        """With the regions that were forecast but not chosen. Daily backtests keep only the chosen."""
        return Backtest(replace(self.rounds, regions=None), self.blocks)

    @cached_property
    def quantiles(self) -> Floats:
        """(rows of `tasks`, levels)."""
        each = [forecast.quantiles.reshape(-1, len(LEVELS)) for _, forecast in self._forecasts]
        return np.concatenate([np.empty((0, len(LEVELS))), *each])

    @cached_property
    def tasks(self) -> pd.DataFrame:
        """`model, region, origin, date, step, observed`, the last blank where it is not known."""
        truth, horizon = self.rounds.truth, self.rounds.horizon
        rows = {region: row for row, region in enumerate(truth.regions)}
        columns = {date: column for column, date in enumerate(truth.dates)}
        codes = [
            (self.models.index(model), rows[region], columns[forecast.origin])
            for model, forecast in self._forecasts
            for region in forecast.regions
        ]
        model, row, origin = np.array(codes, np.int64).reshape(-1, 3).repeat(horizon, axis=0).T
        step = np.tile(np.arange(1, horizon + 1), len(codes))
        dates = truth.step.dates(truth.dates[0], len(truth.dates) + horizon)
        observed = np.pad(truth.target, ((0, 0), (0, horizon)), constant_values=np.nan)
        names = {"model": pd.Index(self.models)[model], "region": pd.Index(truth.regions)[row]}
        dated = {"origin": dates[origin], "date": dates[origin + step], "step": step}
        return pd.DataFrame(names | dated | {"observed": observed[row, origin + step]})

    @cached_property
    def task_scores(self) -> pd.DataFrame:
        """The rows of `tasks` that have an observation, with their scores."""
        tasks = self.tasks.dropna(subset="observed")
        quantiles, truth = self.quantiles[tasks.index], tasks["observed"].to_numpy()
        logs = score_parts(np.log1p(quantiles), np.log1p(truth))
        return tasks.assign(
            median=quantiles[:, MEDIAN],
            **{f"log_{name}": values for name, values in logs.items()},
            **score_parts(quantiles, truth),
            **{f"coverage_{percent}": covers(quantiles, truth, percent) for percent in (50, 95)},
            bias=bias(quantiles, truth),
        )

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each model, best first. Means are over its own forecasts, and ratios over shared ones."""
        own = self.task_scores.groupby("model")
        on_logs, on_counts = (self.relative(scale=scale).set_index("model") for scale in ("log_wis", "wis"))
        points = {name: point_scores(rows["median"].to_numpy(), rows["observed"].to_numpy()) for name, rows in own}
        failed = self.failures[self.failures["outcome"] != "skipped"].groupby("model")["origin"].nunique()
        table = pd.DataFrame(index=pd.Index(self.models, name="model")).assign(
            relative_log_wis=on_logs["ratio"],
            lower=on_logs["lower"],
            upper=on_logs["upper"],
            against_baseline=on_logs["difference"],
            relative_wis=on_counts["ratio"],
        )
        table = table.join(own[_MEANS].mean().astype(float)).assign(
            **{name: pd.Series({model: each[name] for model, each in points.items()}) for name in _POINT_SCORES},
            forecasts=own.size().reindex(self.models, fill_value=0),
            failed_rounds=failed.reindex(self.models, fill_value=0),
            **self.costs,
        )
        table.loc[(table["forecasts"] == 0) & (table["failed_rounds"] > 0), "against_baseline"] = "failed"
        return table.sort_values(["relative_log_wis", "log_wis"], kind="stable").reset_index()

    @cached_property
    def costs(self) -> dict[str, pd.Series]:
        """By model: the mean seconds of one fit, and its trained parameters."""
        fits = [block for block in self.blocks if block.seconds is not None]
        table = pd.DataFrame(
            [(block.seconds, sum(layer.size for layer in block.layers)) for block in fits],
            [block.model for block in fits],
            ["seconds", "parameters"],
            dtype=float,
        ).groupby(level=0)
        return {"seconds": table["seconds"].mean(), "parameters": table["parameters"].max()}

    @cached_property
    def failures(self) -> pd.DataFrame:
        """`model, origin, region, outcome, reason`. The region is blank where a whole round has no forecast."""
        rows = [
            (block.model, origin, block.region, "too little data" if short else "failed", reason)
            for block in self.blocks
            for origin, (reason, short) in sorted(block.failures.items())
        ]
        rows += [
            (model, forecast.origin, region, "skipped", f"No forecast: {reason}.")
            for model, forecast in self._forecasts
            for region, reason in forecast.skipped.items()
        ]
        return pd.DataFrame(rows, columns=["model", "origin", "region", "outcome", "reason"])

    def side_by_side(self, scale: Scale = "log_wis") -> pd.DataFrame:
        """A row for each task, and a column of scores for each model."""
        return self._side_by_side[scale].reindex(columns=self.models).astype(float)

    def relative(
        self,
        reference: str = BASELINE,
        by: Literal["step", "region", "origin"] | None = None,
        models: Sequence[str] | None = None,
        scale: Scale = "log_wis",
    ) -> pd.DataFrame:
        """Each of `models`' WIS over that of `reference`, with a 95% interval. See `relative_scores`."""
        names = [match_name(name, self.models, "model") for name in (reference, *(models or self.models))]
        scores = self.side_by_side(scale)[[model for model in self.models if model in names]]
        return relative_scores(scores.dropna(how="all"), names[0], self.rounds.overlap, by)

    def difference(self, model: str, reference: str) -> pd.Series:
        """The row of `relative` for these two alone, which is blank if either has no forecasts yet."""
        scores = self.side_by_side().reindex(columns=list(dict.fromkeys([reference, model]))).dropna()
        table = relative_scores(scores, reference, self.rounds.overlap).set_index("model")
        return table.reindex([model]).iloc[0]

    @cached_property
    def calibration(self) -> pd.DataFrame:
        """`model, interval, coverage`: how often each central interval held, both as shares."""
        scored = self.task_scores
        quantiles, truth = self.quantiles[scored.index], scored["observed"].to_numpy()
        held = pd.DataFrame({percent / 100: covers(quantiles, truth, percent) for percent in INTERVALS}, scored.index)
        means = held.groupby(scored["model"], sort=False).mean().reset_index()
        return means.melt("model", var_name="interval", value_name="coverage").astype({"interval": float})

    @cached_property
    def by_phase(self) -> pd.DataFrame:
        """`phase, model, forecasts, coverage_50, coverage_95, bias`, by the phase of the date that was forecast."""
        truth, scored = self.rounds.truth, self.task_scores
        cells = (
            pd.Index(truth.regions).get_indexer(pd.Index(scored["region"])),
            truth.dates.searchsorted(scored["date"]),
        )
        groups = scored.assign(phase=pd.Categorical(phases(truth)[cells], PHASES)).groupby(["phase", "model"])
        table = groups[["coverage_50", "coverage_95", "bias"]].mean()
        table.insert(0, "forecasts", groups.size())
        return table.reset_index().astype({"phase": "str"})

    def fans(self, region: str) -> pd.DataFrame:
        """One region's rows of `tasks`, with each forecast's median and its 50% and 95% bounds."""
        tasks = self.tasks[self.tasks["region"] == region]
        quantiles = self.quantiles[tasks.index]
        bounds = {
            f"{side}_{percent}": bound
            for percent in (50, 95)
            for side, bound in zip(("lower", "upper"), interval(quantiles, percent), strict=True)
        }
        return tasks.assign(median=quantiles[:, MEDIAN], **bounds).reset_index(drop=True)

    def to_frame(self) -> pd.DataFrame:
        """The columns `region, origin, date, step, level, value, model, observed`."""
        rows = self.tasks.loc[self.tasks.index.repeat(len(LEVELS))].reset_index(drop=True)
        rows = rows.assign(level=np.tile(LEVELS, len(self.tasks)), value=self.quantiles.ravel())
        return rows[["region", "origin", "date", "step", "level", "value", "model", "observed"]]

    @property
    def provenance(self) -> dict[str, Any]:
        rounds = self.rounds
        return {
            "rounds": repr(rounds),
            "data_fingerprint": rounds.dataset.fingerprint,
            "data_until": str(rounds.truth.last_date.date()),
            "data_version": data_version(rounds.dataset),
            "credit": rounds.dataset.source and rounds.dataset.source.attribution,
        }

    @cached_property
    def _side_by_side(self) -> dict[str, pd.DataFrame]:
        scores = self.task_scores.set_index([*TASK, "model"])
        return {scale: scores[scale].unstack("model") for scale in ("log_wis", "wis")}
