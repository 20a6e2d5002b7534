"""What an experiment gives: rows of results, and the tables behind its figures."""

import base64
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field
from enum import StrEnum
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from epivane.core.errors import NotEnoughDataError
from epivane.evaluation.scores import point_scores

KEYS = ["experiment", "region", "signal", "model", "protocol", "metric"]


class Protocol(StrEnum):
    LEAKING = "paper-leaking"  # the paper's own, where that lets the future in
    PAPER = "paper"  # the paper's own, where it does not
    LEAK_FREE = "leak-free"  # the paper's, with its leaks closed
    PRODUCT = "product"  # the catalog's model, as `epivane forecast` runs it
    NAIVE = "naive"
    REPORTED = "reported"  # not a forecast, but a fact about the data


@dataclass(frozen=True)
class Figure:
    """Drawn from a table of `panel, line, x, y`. In a heat map, `line` is the row and `y` the colour."""

    title: str
    y_title: str
    x_title: str = "Date"
    kind: Literal["lines", "log-lines", "heat-map"] = "lines"


@dataclass
class Findings:
    rows: list[tuple[str | float, ...]] = field(default_factory=list)  # the keys, the value and the published one
    figures: dict[Figure, dict[tuple[str, str], pd.Series]] = field(default_factory=dict)  # by (panel, line)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    @classmethod
    def joined(cls, parts: Iterable[Findings]) -> Self:
        whole = cls()
        for part in parts:
            whole.rows += part.rows
            whole.tables |= part.tables
            for figure, lines in part.figures.items():
                whole.figures.setdefault(figure, {}).update(lines)
        return whole

    def to_json(self) -> dict[str, Any]:
        figures = [
            (astuple(figure), *names, _packed(values.to_frame("y")))
            for figure, lines in self.figures.items()
            for names, values in lines.items()
        ]
        return {
            "rows": self.rows,
            "figures": figures,
            "tables": {name: _packed(table) for name, table in self.tables.items()},
        }

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> Self:
        tables = {name: _unpacked(text) for name, text in document["tables"].items()}
        findings = cls([tuple(row) for row in document["rows"]], tables=tables)
        for figure, panel, line, text in document["figures"]:
            findings.draw(Figure(*figure), panel, line, _unpacked(text)["y"])
        return findings

    def record(
        self, keys: Sequence[str], values: Mapping[str, float], published: Mapping[str, float] | None = None
    ) -> None:
        """`keys` are all but the metric."""
        self.rows += [
            (*map(str, keys), metric, float(value), (published or {}).get(metric, np.nan))
            for metric, value in values.items()
        ]

    def draw(self, figure: Figure, panel: str, line: str, values: pd.Series) -> None:
        self.figures.setdefault(figure, {})[panel, line] = values

    def results(self) -> pd.DataFrame:
        """Jobs that share a test each record its naive rows, which are kept once."""
        return pd.DataFrame(self.rows, columns=[*KEYS, "value", "published"]).drop_duplicates(KEYS, ignore_index=True)

    def table_of(self, figure: Figure) -> pd.DataFrame:
        return pd.concat(self.figures[figure], names=["panel", "line", "x"]).rename("y").reset_index()


def _packed(table: pd.DataFrame) -> str:
    return base64.b64encode(table.to_parquet()).decode()


def _unpacked(text: str) -> pd.DataFrame:
    return pd.read_parquet(io.BytesIO(base64.b64decode(text)))


def naive_forecasts(series: pd.Series, dates: pd.DatetimeIndex, growth_over: int | None) -> dict[str, pd.Series]:
    """One step ahead; or, with `growth_over` periods to measure the line by, all from before the first date."""
    if growth_over is None:
        last = series.shift(1)
        return {"last-value": last[dates], "straight-line": (last + last.diff())[dates]}
    past = series[series.index < dates[0]]
    steps = pd.Series(np.arange(1, len(dates) + 1), dates)
    growth = (past.iloc[-1] - past.iloc[-1 - growth_over]) / growth_over
    return {"last-value": past.iloc[-1] + 0 * steps, "straight-line": past.iloc[-1] + growth * steps}


@dataclass(frozen=True)
class Trial:
    """Some dates of one series. Whatever is scored on them has the naive forecasts beside it."""

    experiment: str
    region: str
    signal: str
    series: pd.Series
    dates: pd.DatetimeIndex
    metrics: tuple[str, ...]
    growth_over: int | None = None  # see `naive_forecasts`
    scored: pd.DatetimeIndex | None = None  # if only some of the dates are
    figure: Figure | None = None

    def score(
        self,
        findings: Findings,
        model: str,
        protocol: Protocol,
        predicted: pd.Series,
        published: Mapping[str, float] | None = None,
        drawn: bool = True,
    ) -> dict[str, float]:
        """`published` figures stand beside the paper's own protocol alone."""
        self.score_naive(findings)
        return self._score(findings, model, protocol, predicted, published, drawn)

    def score_naive(self, findings: Findings) -> None:
        if self.figure:
            findings.draw(self.figure, self._panel, "Reported", self.series[self.dates])
        for name, predicted in naive_forecasts(self.series, self.dates, self.growth_over).items():
            # One step ahead, a naive forecast is only the truth moved along.
            drawn = self.growth_over is not None and name == "straight-line"
            self._score(findings, name, Protocol.NAIVE, predicted, None, drawn)

    def record(
        self,
        findings: Findings,
        model: str,
        protocol: Protocol,
        values: Mapping[str, float],
        published: Mapping[str, float] | None = None,
    ) -> None:
        is_papers = protocol in (Protocol.LEAKING, Protocol.PAPER)
        keys = (self.experiment, self.region, self.signal, model, protocol)
        findings.record(keys, values, published if is_papers else None)

    @property
    def _panel(self) -> str:
        return f"{self.region}, {self.signal}"

    def _score(
        self,
        findings: Findings,
        model: str,
        protocol: Protocol,
        predicted: pd.Series,
        published: Mapping[str, float] | None,
        drawn: bool,
    ) -> dict[str, float]:
        dates = self.dates if self.scored is None else self.scored
        values = predicted.reindex(dates).to_numpy()
        if not np.isfinite(values).all():  # scoring the rest would flatter it
            raise NotEnoughDataError(f"{model} ({protocol}) left dates of {self._panel} in {self.experiment} blank.")
        scores = point_scores(values, self.series[dates].to_numpy())
        self.record(findings, model, protocol, {metric: scores[metric] for metric in self.metrics}, published)
        if self.figure and drawn:
            findings.draw(self.figure, self._panel, f"{protocol}, {model}", predicted[self.dates])
        return scores
