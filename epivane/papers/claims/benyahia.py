"""The claims of Ben Yahia et al. (2021)."""

from functools import partial

import pandas as pd

from epivane.core.names import listed
from epivane.models.published import BEN_YAHIA
from epivane.papers.claims.judging import beats_naive, by_model, lowest_is
from epivane.papers.experiments.benyahia import COUNTS, EXPERIMENTS, HEADLINE, WINDOW
from epivane.papers.findings import Protocol
from epivane.papers.paper import Claim, Paper, Verdict

_ALONE, _TRANSFER = (tuple(f"{scenario}-{counts}" for counts in COUNTS) for scenario in ("alone", "transfer"))
_ALL_DAYS = tuple(f"transfer-all-days-{counts}" for counts in COUNTS)
_NOT_PRODUCT = (Protocol.LEAKING, Protocol.LEAK_FREE, Protocol.NAIVE)


def _reaches_published(rows: pd.DataFrame, protocol: Protocol) -> Verdict:
    """On any one reading of the test."""
    ours, theirs = by_model(rows, protocol)[HEADLINE], by_model(rows, Protocol.LEAKING, "published")[HEADLINE]
    figures = [
        listed([f"{value:,.2f} in {region}" for region, value in own.droplevel(["experiment", "signal"]).items()])
        + f" on {str(experiment).rpartition('-')[2]} counts{' over all its days' * (experiment in _ALL_DAYS)}"
        for experiment, own in ours.groupby("experiment")
    ]
    return Verdict(bool((ours >= theirs[ours.index]).groupby("experiment").all().any()), f"R² is {'; '.join(figures)}.")


def _stacking_helps(rows: pd.DataFrame, protocol: Protocol) -> Verdict:
    table = by_model(rows, protocol)
    stacked = table.columns.str.startswith("stacking")
    better = table.loc[:, stacked].min(axis="columns") < table.loc[:, ~stacked].min(axis="columns")
    return Verdict(
        bool(better.all()),
        f"The best meta-learner beats the best learner in {better.sum()} of {len(better)} comparisons.",
    )


def _chooses_window(rows: pd.DataFrame, protocol: Protocol) -> Verdict:
    windows = by_model(rows, protocol).to_numpy()
    evidence = f"{(windows == WINDOW).sum()} of {windows.size} searches did. Only the whole grid can settle this."
    return Verdict(bool((windows == WINDOW).all()), evidence)


PAPER = Paper(
    name="benyahia",
    authors="Ben Yahia et al. 2021",
    title="Stacked ensemble, from China to Tunisia",
    citation=BEN_YAHIA,
    idea="Three different networks each forecast tomorrow's cases, and a fourth, the meta-learner, learns to combine "
    "them. This is called stacking. The paper also takes the networks trained on China and uses them unchanged in "
    "Tunisia, for countries with little data of their own.",
    leak="The meta-learner trains on forecasts of days that the learners were trained on, the search's folds ignore "
    "time, and on our reading each series is scaled by its whole range.",
    sources=("jhu",),
    experiments=EXPERIMENTS,
    claims=(
        Claim(
            "Stacking beats each learner alone.",
            "stacking",
            {"experiment": _ALONE, "metric": "rmse", "protocol": _NOT_PRODUCT},
            ("protocol", "experiment", "region"),
            _stacking_helps,
        ),
        Claim(
            "The DNN meta-learner has the lowest RMSE of the six, alone and in transfer.",
            "stacking",
            {"experiment": (*_ALONE, *_TRANSFER), "metric": "rmse", "protocol": _NOT_PRODUCT},
            ("protocol", "experiment", "region"),
            partial(lowest_is, HEADLINE),
        ),
        Claim(
            "Its accuracy, read as R², is 0.97 in Tunisia and 0.92 in China.",
            "stacking",
            {"experiment": _ALONE, "metric": "r2", "model": (HEADLINE, "last-value", "straight-line")},
            ("experiment", "region"),
            _reaches_published,
        ),
        Claim(
            "Trained on China, it reaches 0.99 in Tunisia.",
            "stacking",
            {
                "experiment": (*_TRANSFER, *_ALL_DAYS),
                "metric": "r2",
                "model": (HEADLINE, "last-value", "straight-line"),
            },
            ("experiment", "region"),
            _reaches_published,
        ),
        Claim(
            "It is the quickest meta-learner to train.",
            "stacking",
            {"experiment": _ALONE, "metric": "seconds"},
            ("protocol", "experiment", "region"),
            partial(lowest_is, HEADLINE, among="stacking"),
        ),
        Claim(
            "The search chooses a window of 3 days for every learner.",
            "search",
            {"experiment": "search", "metric": "window", "model": ("stacked-lstm", "dnn", "cnn")},
            ("region", "model"),
            _chooses_window,
        ),
        beats_naive(
            "It beats the naive forecasts of daily counts, by RMSE.",
            "stacking",
            HEADLINE,
            {"experiment": "alone-daily", "metric": "rmse"},
            ("region",),
        ),
        beats_naive(
            "It beats them on cumulative counts.",
            "stacking",
            HEADLINE,
            {"experiment": "alone-cumulative", "metric": "rmse"},
            ("region",),
        ),
        beats_naive(
            "Trained on China, it beats them in Tunisia.",
            "stacking",
            HEADLINE,
            {"experiment": _TRANSFER, "metric": "rmse"},
            ("experiment",),
        ),
    ),
)
