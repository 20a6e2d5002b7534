"""Comparisons that several papers' claims share. `rows` are results, with one value each."""

from functools import partial

import numpy as np
import pandas as pd

from epivane.core.names import listed
from epivane.papers.findings import Protocol
from epivane.papers.paper import Claim, Verdict, Where

CASE = ["experiment", "region", "signal"]  # what models are compared on


def by_model(rows: pd.DataFrame, protocol: Protocol, column: str = "value") -> pd.DataFrame:
    """A row for each case, and a column for each model."""
    return rows[rows["protocol"] == protocol].pivot(index=CASE, columns="model", values=column)


def geometric_mean(ratios: pd.Series) -> float:
    return float(np.exp(np.log(ratios).mean()))


def lowest_is(model: str, rows: pd.DataFrame, protocol: Protocol, among: str = "") -> Verdict:
    """In every case. `among` is how the rivals' names start."""
    table = by_model(rows, protocol)
    winners = table[[name for name in table.columns if name.startswith(among)]].idxmin(axis="columns")
    evidence = f"It is lowest in {(winners == model).sum()} of {len(winners)} comparisons"
    others = [f"{name} in {count}" for name, count in winners[winners != model].value_counts().items()]
    return Verdict(not others, f"{evidence}; {listed(others)}." if others else f"{evidence}.")


def within_published(model: str, rows: pd.DataFrame, protocol: Protocol) -> Verdict:
    """No error is above the figure that the paper gives for it."""
    published = by_model(rows, Protocol.LEAKING, "published")[model].dropna()
    ours = by_model(rows, protocol)[model][published.index]
    worst = pd.DataFrame({"ours": ours, "theirs": published, "excess": ours - published}).reset_index()
    row = worst.sort_values("excess").iloc[-1]
    return Verdict(
        bool((ours <= published).all()),
        f"It is within the paper's figure in {(ours <= published).sum()} of {len(ours)} series. The worst is "
        f"{row['signal']} in {row['region']}: {row['ours']:.2f}% against {row['theirs']:g}%.",
    )


def against_naive(model: str, rows: pd.DataFrame, protocol: Protocol) -> Verdict:
    """The geometric mean of the model's error over the better naive forecast's, taken case by case."""
    ours = by_model(rows, protocol)[model].dropna()
    naive = by_model(rows, Protocol.NAIVE).min(axis="columns")[ours.index]
    # A ratio to or from 0 would decide the mean alone.
    comparable = (naive > 0) & (ours > 0)
    ratio = geometric_mean(ours[comparable] / naive[comparable])
    evidence = (
        f"Its error is {ratio:,.2f} times theirs, and lower in {(ours < naive).sum()} of {len(ours)} comparisons."
    )
    if not comparable.all():
        evidence += f" The ratio leaves out {(~comparable).sum()} where a forecast was exact."
    return Verdict(ratio < 1, evidence)


def beats_naive(
    text: str, experiment: str, model: str, where: Where, across: tuple[str, ...], protocols: tuple[Protocol, ...] = ()
) -> Claim:
    return Claim(
        text,
        experiment,
        {**where, "model": (model, "last-value", "straight-line")},
        across,
        partial(against_naive, model),
        protocols or (Protocol.LEAKING, Protocol.LEAK_FREE, Protocol.PRODUCT),
        kind="naive",
    )
