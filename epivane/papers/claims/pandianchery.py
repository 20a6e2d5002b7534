"""The claims of Pandianchery et al. (2022)."""

import pandas as pd

from epivane.models.published import PANDIANCHERY
from epivane.papers.claims.judging import beats_naive, by_model
from epivane.papers.experiments.pandianchery import EXPERIMENTS, HEADLINE, LOCAL, WIDTHS, WINDOWS
from epivane.papers.findings import Protocol
from epivane.papers.paper import Claim, Paper, Verdict

_TEN_STATES = (
    "Chhattisgarh", "Gujarat", "Haryana", "Karnataka", "Kerala",
    "Tamil Nadu", "Telangana", "Uttar Pradesh", "Uttarakhand", "Delhi",
)  # fmt: skip


def _lstm_is_best(rows: pd.DataFrame, protocol: Protocol) -> Verdict:
    best = by_model(rows, protocol).min().sort_values()
    rival = best.drop(LOCAL).index[0]
    return Verdict(
        best.index[0] == LOCAL,
        f"At its best window and width, its MAE is {best[LOCAL]:,.0f}. The best other is {rival}'s {best[rival]:,.0f}.",
    )


def _wins_by_a_thousand(rows: pd.DataFrame, protocol: Protocol) -> Verdict:
    table = by_model(rows, protocol).droplevel(["experiment", "signal"])
    gains = table[LOCAL] - table[HEADLINE]
    evidence = f"It is better in {(gains > 0).sum()} of the 10, and by that much in {(gains > 1000).sum()}."
    return Verdict(bool((gains > 1000).all()), evidence)


def _helps_lakshadweep(rows: pd.DataFrame, protocol: Protocol) -> Verdict:
    errors = by_model(rows, protocol).iloc[0]
    return Verdict(
        bool(errors[HEADLINE] < errors[LOCAL] / 2),
        f"The MAE is {errors[HEADLINE]:,.0f} with Maharashtra's LSTM, and {errors[LOCAL]:,.0f} with its own.",
    )


def _follows_the_curve(rows: pd.DataFrame, protocol: Protocol) -> Verdict:
    table = by_model(rows, protocol)
    closer = table[HEADLINE] > table[LOCAL]
    return Verdict(
        bool(closer.all()),
        f"They correlate with it more closely in {closer.sum()} of the 5 states: on average "
        f"{table[HEADLINE].mean():.3f}, against {table[LOCAL].mean():.3f}.",
    )


def _india(rows: pd.DataFrame, protocol: Protocol) -> Verdict:
    error, published = by_model(rows, protocol)[HEADLINE].iloc[0], rows["published"].max()
    return Verdict(bool(error <= published), f"The MAE is {error:,.0f}.")


def _third_wave(rows: pd.DataFrame, protocol: Protocol) -> Verdict:
    peak, real = by_model(rows, protocol)[HEADLINE].iloc[0], by_model(rows, Protocol.REPORTED)["none"].iloc[0]
    return Verdict(
        bool(peak > rows["published"].max()), f"The forecast peaks at {peak:,.0f}. The real wave peaked at {real:,.0f}."
    )


PAPER = Paper(
    name="pandianchery",
    authors="Pandianchery et al. 2022",
    title="From Maharashtra to every state, explained",
    citation=PANDIANCHERY,
    idea="One LSTM is trained on active cases in Maharashtra, India's worst-hit state, and then forecasts all 36 "
    "states and territories a day ahead. It is compared with an LSTM trained on each state itself, and the two are "
    "explained by drawing their units' outputs against the true curve.",
    leak="Each state is scaled by its whole range, so the network is told how high the second wave goes.",
    sources=("india",),
    experiments=EXPERIMENTS,
    claims=(
        Claim(
            "Maharashtra's LSTM beats a state's own by an MAE of over 1,000 in ten named states.",
            "states",
            {"experiment": "states", "region": _TEN_STATES, "metric": "mae"},
            ("region",),
            _wins_by_a_thousand,
        ),
        Claim(
            "It overcomes Lakshadweep's having no cases to train on, which we read as halving the error.",
            "states",
            {"experiment": "states", "region": "Lakshadweep", "metric": "mae"},
            ("model",),
            _helps_lakshadweep,
        ),
        Claim(
            "Its largest and smallest outputs follow the true curve better than those of a state's own LSTM. The "
            "paper judges that by eye, and we by correlation.",
            "states",
            {"experiment": "activations", "metric": "correlation"},
            ("region",),
            _follows_the_curve,
        ),
        Claim(
            "For all of India, from February to December 2021, its MAE is 19,548.",
            "states",
            {"experiment": "india", "metric": "mae"},
            ("model",),
            _india,
        ),
        Claim(
            "From 15 December 2021, it foresees a third wave of over 300,000 active cases.",
            "states",
            {"experiment": "third-wave", "metric": "peak"},
            ("region",),
            _third_wave,
        ),
        Claim(
            "One LSTM layer is the best of six networks in Maharashtra.",
            "networks",
            {
                "experiment": tuple(f"window-{window}-units-{width}" for window in WINDOWS for width in WIDTHS),
                "metric": "mae",
            },
            ("protocol", "experiment"),
            _lstm_is_best,
        ),
        beats_naive(
            "It beats the naive forecasts in the 36 states, by MAE.",
            "states",
            HEADLINE,
            {"experiment": "states", "metric": "mae"},
            ("region",),
        ),
    ),
)
