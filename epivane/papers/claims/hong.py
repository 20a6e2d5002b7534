"""The claims of Hong et al. (2021)."""

from functools import partial

import pandas as pd

from epivane.core.names import listed
from epivane.models.published import HONG, HONG_NETWORKS
from epivane.papers.claims.judging import beats_naive, by_model, lowest_is, within_published
from epivane.papers.experiments.hong import EXPERIMENTS, HEADLINE, SPLITS, WINDOW, WINDOWS
from epivane.papers.findings import Protocol
from epivane.papers.paper import Claim, Paper, Verdict

_NAMES = tuple(network.name for network in HONG_NETWORKS)
_TUNED = tuple(f"fine-tuned-{name}" for name in _NAMES)
_IN_PAIRS = tuple(name for pair in zip(_NAMES, _TUNED, strict=True) for name in pair)
_NAIVE = ("last-value", "straight-line")


def _tuning_helps(rows: pd.DataFrame, protocol: Protocol) -> Verdict:
    table = by_model(rows, protocol)
    cuts = table[list(_NAMES)].to_numpy() - table[list(_TUNED)].to_numpy()
    return Verdict(
        bool((cuts.mean(axis=0) > 0).all()),
        f"On average it helps {(cuts.mean(axis=0) > 0).sum()} of the 7 networks. The IndRNN's MAPE falls by "
        f"{cuts[:, 0].min():.2f} to {cuts[:, 0].max():.2f} points; the paper has 0.36 to 20.94.",
    )


def _longest_window_is_best(rows: pd.DataFrame, protocol: Protocol) -> Verdict:
    errors = by_model(rows, protocol).mean(axis="columns").groupby("experiment").mean()
    best = str(errors.idxmin())
    evidence = (
        f"Over all networks, the mean MAPE is lowest at {best.removeprefix('window-')} weeks: {errors[best]:.1f}%"
    )
    is_longest = best == f"window-{WINDOW}"
    return Verdict(
        is_longest, evidence + ("." if is_longest else f", against {errors[f'window-{WINDOW}']:.1f}% at 45.")
    )


def _smallest(rows: pd.DataFrame, protocol: Protocol) -> Verdict:
    sizes = by_model(rows, protocol).iloc[0].sort_values()
    first_two = [f"{name} ({size:,.0f})" for name, size in sizes.iloc[:2].items()]
    return Verdict(sizes.index[0] == "indrnn", f"The smallest are {listed(first_two)}.")


PAPER = Paper(
    name="hong",
    authors="Hong et al. 2021",
    title="Fine-tuned IndRNN",
    citation=HONG,
    idea="In an independently recurrent network (IndRNN) each unit remembers only its own past, which makes it small "
    "and quick to train. When new weeks arrive, only its last layer is adjusted, which is called fine-tuning. The "
    "paper forecasts weekly running totals of cases and deaths in six countries and the world.",
    leak="Each series is scaled by its whole range, so the network is told how high the test weeks go.",
    sources=("jhu",),
    experiments=EXPERIMENTS,
    claims=(
        Claim(
            "After fine-tuning, the IndRNN has the lowest error of seven networks in India.",
            "fine-tuning",
            {"experiment": tuple(SPLITS.values()), "metric": "mape", "model": (*_TUNED, *_NAIVE)},
            ("protocol", "signal", "experiment"),
            partial(lowest_is, HEADLINE),
        ),
        Claim(
            "Fine-tuning lowers every network's error.",
            "fine-tuning",
            {"experiment": tuple(SPLITS.values()), "metric": "mape", "model": (*_IN_PAIRS, *_NAIVE)},
            ("signal", "model"),
            _tuning_helps,
        ),
        Claim(
            "The IndRNN has the fewest parameters.",
            "fine-tuning",
            {"experiment": SPLITS[5], "signal": "cases", "metric": "parameters", "model": _NAMES},
            ("model",),
            _smallest,
        ),
        Claim(
            "The test MAPE is under 1.2%, but for France's cases (5.89%) and India's deaths (2.99%).",
            "countries",
            {"experiment": "test", "metric": "mape"},
            ("region", "signal"),
            partial(within_published, HEADLINE),
        ),
        Claim(
            "The MAPE over the next four weeks is under 6.2%, but for France's cases (11.53%) and India's deaths "
            "(13.92%).",
            "countries",
            {"experiment": "validation", "metric": "mape"},
            ("region", "signal"),
            partial(within_published, HEADLINE),
        ),
        Claim(
            "The world's totals on 22 May 2021 are missed by only 2.81% for cases and 2.30% for deaths.",
            "countries",
            {"experiment": "last-week", "metric": "mape"},
            ("region", "signal"),
            partial(within_published, HEADLINE),
        ),
        Claim(
            "A window of 45 weeks is best.",
            "windows",
            {"experiment": tuple(f"window-{window}" for window in WINDOWS), "metric": "mape"},
            ("protocol", "signal", "experiment"),
            _longest_window_is_best,
        ),
        beats_naive(
            "It beats the naive forecasts over the four weeks, by MAPE.",
            "countries",
            HEADLINE,
            {"experiment": "validation", "metric": "mape"},
            ("region", "signal"),
        ),
        beats_naive(
            "It beats them in the one test week, by MAPE.",
            "countries",
            HEADLINE,
            {"experiment": "test", "metric": "mape"},
            ("region", "signal"),
        ),
    ),
)
