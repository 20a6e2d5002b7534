"""Forecasts from past rounds beside what happened, and the tables that judge them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from epivane.core.arrays import Floats, Integers
from epivane.core.names import match_name
from epivane.core.quantiles import LEVELS, MEDIAN, interval
from epivane.evaluation.phases import PHASES, phases
from epivane.evaluation.relative import relative_scores
from epivane.evaluation.replay import Block, rows_within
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
_TASKS_AT_ONCE = 8000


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
        self._forecasts = [(block.model, each) for block in self.blocks for each in block.forecasts]

    def __repr__(self) -> str:
        return f"Backtest({', '.join(self.models)}; {len(self.rounds.origins)} rounds of {self.rounds.signal})"

    @cached_property
    def everywhere(self) -> Backtest:
        """With the regions that were forecast but not chosen. Daily backtests keep only the chosen."""
        return Backtest(replace(self.rounds, regions=None), self.blocks)

    @cached_property
    def quantiles(self) -> Floats:
        """(rows of `tasks`, levels)."""
        counts = [len(rows) * self.rounds.horizon for rows, _ in self._scored]
        quantiles = np.empty((sum(counts), len(LEVELS)))  # filled in place, since this is most of a result's memory
        for (_, forecast), (rows, _), end, count in zip(
            self._forecasts, self._scored, np.cumsum(counts), counts, strict=True
        ):
            quantiles[end - count : end] = forecast.quantiles[rows].reshape(-1, len(LEVELS))
        return quantiles

    @cached_property
    def _scored(self) -> list[tuple[Integers, Integers]]:
        """For each forecast, the rows of its scored regions in it, and in the truth."""
        regions, truth = self.rounds.scored_regions, pd.Index(self.rounds.truth.regions)

        @cache
        def rows_of(forecast: tuple[str, ...], skipped: tuple[str, ...]) -> tuple[Integers, Integers]:
            rows = np.array(rows_within(forecast, skipped, regions), np.int64)
            return rows, truth.get_indexer(pd.Index(forecast)[rows])

        return [rows_of(forecast.regions, tuple(forecast.skipped)) for _, forecast in self._forecasts]

    @cached_property
    def tasks(self) -> pd.DataFrame:
        """`model, region, origin, date, step, observed`, the last blank where it is not known."""
        truth, horizon = self.rounds.truth, self.rounds.horizon
        columns = {date: column for column, date in enumerate(truth.dates)}
        codes = [
            np.broadcast_arrays(self.models.index(model), rows, columns[forecast.origin])
            for (model, forecast), (_, rows) in zip(self._forecasts, self._scored, strict=True)
        ]
        model, row, origin = np.concatenate([np.empty((3, 0), np.int64), *codes], axis=1).repeat(horizon, axis=1)
        step = np.arange(len(row)) % horizon + 1
        dates = truth.step.dates(truth.dates[0], len(truth.dates) + horizon)
        observed = np.pad(truth.target, ((0, 0), (0, horizon)), constant_values=np.nan)
        names = {"model": pd.Index(self.models)[model], "region": pd.Index(truth.regions)[row]}
        dated = {"origin": dates[origin], "date": dates[origin + step], "step": step}
        return pd.DataFrame(names | dated | {"observed": observed[row, origin + step]})

    @cached_property
    def task_scores(self) -> pd.DataFrame:
        """The rows of `tasks` that have an observation, with their scores."""
        return pd.concat(map(self._with_scores, _pieces(self.tasks.dropna(subset="observed"))))

    def _with_scores(self, tasks: pd.DataFrame) -> pd.DataFrame:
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
        scored = set(self.rounds.scored_regions)
        rows += [
            (model, forecast.origin, region, "skipped", f"No forecast: {reason}.")
            for model, forecast in self._forecasts
            for region, reason in forecast.skipped.items()
            if region in scored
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
        return pd.concat(self.frames(), ignore_index=True)

    def frames(self) -> Iterator[pd.DataFrame]:
        """`to_frame` in pieces."""
        for tasks in _pieces(self.tasks):
            rows = tasks.loc[tasks.index.repeat(len(LEVELS))]
            rows = rows.assign(level=np.tile(LEVELS, len(tasks)), value=self.quantiles[tasks.index].ravel())
            yield rows[["region", "origin", "date", "step", "level", "value", "model", "observed"]]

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


def _pieces(tasks: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """At least one, even if it is empty."""
    return (tasks.iloc[first : first + _TASKS_AT_ONCE] for first in range(0, max(len(tasks), 1), _TASKS_AT_ONCE))
