"""The claims of Li, Wang and Ma (2022)."""

from functools import partial

import pandas as pd

from epivane.models.published import LI
from epivane.papers.claims.judging import beats_naive, by_model, geometric_mean, lowest_is
from epivane.papers.experiments.li import COUNTS, EXPERIMENTS, HEADLINE, LOSSES, VARIANT
from epivane.papers.findings import Protocol
from epivane.papers.paper import Claim, Paper, Verdict

_ALL = tuple(f"{counts}-{loss}-loss" for counts in COUNTS for loss in LOSSES)
_ON_MSE = tuple(f"{counts}-mse-loss" for counts in COUNTS)
_NOT_PRODUCT = (Protocol.PAPER, Protocol.NAIVE)
_CASES = ("experiment", "signal", "region")


def _published_cuts(rows: pd.DataFrame, protocol: Protocol) -> Verdict:
    """On any one choice of counts and loss."""
    ours = by_model(rows, protocol)[HEADLINE]
    reached = (ours >= by_model(rows, protocol, "published")[HEADLINE]).groupby("experiment").sum()
    return Verdict(
        bool(reached.max() == 9),
        f"At best ({reached.idxmax()}), {reached.max()} of the 9 published cuts are reached. Its MAPE is below the "
        f"plain Transformer's in {(ours > 0).sum()} of {len(ours)} comparisons.",
    )


def _regions_help(rows: pd.DataFrame, protocol: Protocol) -> Verdict:
    table = by_model(rows, protocol)
    ratios = table[VARIANT] / table[HEADLINE]
    return Verdict(
        geometric_mean(ratios) < 1,
        f"Its error is {geometric_mean(ratios):.3f} times as large, and lower in {(ratios < 1).sum()} of "
        f"{len(ratios)} comparisons.",
    )


PAPER = Paper(
    name="li",
    authors="Li et al. 2022",
    title="Transformer with a graph decoder",
    citation=LI,
    idea="A Transformer compares every day in a window with every other, but has no sense of which days are "
    "neighbours. The paper adds a graph network (GCN) that passes information between neighbours, and a new way to "
    "encode position. It forecasts cases, deaths and vaccinations in California, New York and Virginia.",
    leak=None,
    sources=("nyt", "vaccinations"),
    experiments=EXPERIMENTS,
    claims=(
        Claim(
            "Transformer-GCN has a lower MAPE than a plain Transformer, an LSTM and a GRU.",
            "networks",
            {"experiment": _ALL, "metric": "mape", "protocol": _NOT_PRODUCT},
            _CASES,
            partial(lowest_is, HEADLINE),
        ),
        Claim(
            "It has the lowest MSE too.",
            "networks",
            {"experiment": _ALL, "metric": "mse", "protocol": _NOT_PRODUCT},
            _CASES,
            partial(lowest_is, HEADLINE),
        ),
        Claim(
            "Its MAPE is 8% to 75% below the plain Transformer's, by state and signal.",
            "networks",
            {"experiment": _ALL, "metric": "mape_cut"},
            _CASES,
            _published_cuts,
        ),
        Claim(
            "Its training loss ends lowest, under both losses.",
            "networks",
            {"experiment": _ALL, "metric": "final_loss"},
            _CASES,
            partial(lowest_is, HEADLINE),
        ),
        beats_naive(
            "As the paper trains it, it beats the naive forecasts, by MAPE.",
            "networks",
            HEADLINE,
            {"experiment": _ALL, "metric": "mape", "protocol": _NOT_PRODUCT},
            _CASES,
            (Protocol.PAPER,),
        ),
        *(
            beats_naive(
                f"As epivane trains it, it beats the naive forecasts, by {metric.upper()}.",
                "graphs",
                HEADLINE,
                {"experiment": _ON_MSE, "metric": metric, "protocol": (Protocol.PRODUCT, Protocol.NAIVE)},
                _CASES,
                (Protocol.PRODUCT,),
            )
            for metric in ("mape", "mse")
        ),
        Claim(
            "A graph of regions does better than the graph of time steps, by MAPE.",
            "graphs",
            {"experiment": "daily-mse-loss", "metric": "mape", "protocol": (Protocol.PRODUCT, Protocol.NAIVE)},
            ("signal", "region"),
            _regions_help,
            (Protocol.PRODUCT,),
            kind="check",
        ),
    ),
)
