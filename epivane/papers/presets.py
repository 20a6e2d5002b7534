"""The papers' regions, dates and networks, as views of the study pages, and like scenarios on the sample.

The networks are trained as epivane trains them, on new counts and with no leak. A week of daily forecasts from each
weekly round covers each of a paper's test days.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from epivane.core.steps import WEEK
from epivane.models.published import BEN_YAHIA_NETWORKS, HONG_NETWORKS, LI_NETWORKS
from epivane.papers.experiments import benyahia, hong, li, ma, pandianchery


@dataclass(frozen=True)
class Preset:
    page: str
    title: str
    summary: str
    view: Mapping[str, object]  # the page's link parameters
    experiments: Sequence[tuple[str, str]] = ()  # by paper and name, on the Papers page


def _one_fit(first: pd.Timestamp, rounds: int, step: str, horizon: int) -> dict[str, object]:
    return {"from": first.date(), "rounds": rounds, "refit_every": rounds, "step": step, "horizon": horizon}


def _days(first: pd.Timestamp, last: pd.Timestamp, horizon: int = WEEK) -> dict[str, object]:
    return _one_fit(first, ((last - first).days - horizon) // WEEK + 1, "day", horizon)


def _on_sample(page: str, summary: str, view: Mapping[str, object]) -> Preset:
    return Preset(
        page, "US states, offline", f"{summary} It needs no download.", {**view, "source": "sample", "signal": "deaths"}
    )


_JHU = {"source": "jhu", "signal": "cases"}
_LI_TRAINING, _LI_TEST = li.days("cases")
_LI = _days(_LI_TRAINING[-1], _LI_TEST[-1]) | {"region": list(li.REGIONS), "model": [each.name for each in LI_NETWORKS]}
_TUNING = _one_fit(hong.TRAINED_UNTIL, 10, "week", 1) | {"model": "indrnn", "periods": list(hong.SPLITS)}
_BEN_YAHIA = _JHU | _days(benyahia.TRAINED_UNTIL, benyahia.TEST_DAYS[-1])
_STACKING = _BEN_YAHIA | {"member": [each.name for each in BEN_YAHIA_NETWORKS.values()], "meta_learner": "dnn"}
_MA = _days(ma.TRAINED_UNTIL, ma.TEST_DAYS[-1], 2 * WEEK) | {
    "model": ma.HEADLINE,
    "errors": "training",
    "chain": "chosen",
}

PRESETS = (
    Preset(
        "compare",
        "Li's three US states",
        "Transformer-GCN against a plain Transformer, an LSTM and a GRU, on daily cases in spring 2021.",
        _LI | {"source": "nyt", "signal": "cases"},
        [("li", "networks")],
    ),
    Preset(
        "compare",
        "Hong's seven networks",
        "India's weekly cases in the six weeks after 13 March 2021. The window sweep has Hong's 5 to 45 weeks.",
        _JHU
        | _one_fit(hong.TRAINED_UNTIL, len(hong.SIX_WEEKS), "week", 1)
        | {"region": ["India"], "model": [each.name for each in HONG_NETWORKS], "window": list(hong.WINDOWS)},
        [("hong", "windows")],
    ),
    _on_sample("compare", "Li's networks, states and dates, on deaths.", _LI),
    Preset(
        "fine_tuning",
        "Hong's six countries and the world",
        "An IndRNN is pre-trained to 13 March 2021 and tuned on 1, 3 or 5 weeks. The test is the five weeks to 22 May.",
        _JHU | _TUNING | {"region": list(hong.REGIONS)},
        [("hong", "fine-tuning"), ("hong", "countries")],
    ),
    _on_sample("fine_tuning", "Hong's network and dates, on every state's deaths.", _TUNING | {"region": []}),
    Preset(
        "transfer",
        "China → Tunisia",
        "Ben Yahia's dense network, on daily cases from 12 September 2020.",
        _BEN_YAHIA | {"region": ["Tunisia"], "donor": ["China"], "model": "dnn"},
        [("benyahia", "stacking")],
    ),
    Preset(
        "transfer",
        "Maharashtra → all 36 states",
        "Pandianchery's LSTM, on active cases from January 2021. It trains 38 networks, which takes a minute or two.",
        _days(pandianchery.TRAINED_UNTIL, pandianchery.TEST_DAYS[-1])
        | {
            "source": "india",
            "signal": "active",
            "region": [],
            "donor": [pandianchery.DONOR],
            "model": pandianchery.LOCAL,
        }
        | {"focus": pandianchery.EXPLAINED[0]},
        [("pandianchery", "states")],
    ),
    _on_sample(
        "transfer",
        "New York's spring wave of 2020 is lent to four states whose wave came that summer.",
        _one_fit(pd.Timestamp("2020-06-06"), 16, "week", 4)
        | {"region": ["Arizona", "California", "Florida", "Texas"], "donor": ["New York"], "model": "dnn"},
    ),
    *(
        Preset(
            "explain",
            region,
            "Pandianchery's LSTM, borrowed from Maharashtra and trained locally, on active cases in 2021.",
            {"source": "india", "signal": "active", "region": region, "as_of": pandianchery.DAYS[-1].date()}
            | {"step": "day", "horizon": WEEK, "view": "hidden", "recurrent": pandianchery.LOCAL}
            | {"donor": pandianchery.DONOR, "trained_until": pandianchery.TRAINED_UNTIL.date()},
            [("pandianchery", "states")] if region == pandianchery.EXPLAINED[0] else [],
        )
        for region in pandianchery.EXPLAINED
    ),
    *(
        Preset(
            "markov",
            region,
            "Ma's 4-unit LSTM, on daily cases from 13 November 2020, with a chain over this country's training errors.",
            _JHU | _MA | {"region": [region]},
            [("ma", "correction")],
        )
        for region in ma.CHOSEN_WINDOWS
    ),
    _on_sample("markov", "Ma's network and dates, on California's deaths.", _MA | {"region": ["California"]}),
    Preset(
        "ensemble",
        "Ben Yahia's Tunisia and China",
        "An LSTM, a dense and a convolutional network, on daily cases from 12 September 2020.",
        _STACKING | {"region": list(benyahia.REGIONS)},
        [("benyahia", "stacking"), ("benyahia", "search")],
    ),
    _on_sample(
        "ensemble",
        "Ben Yahia's networks and dates, on two states' deaths.",
        _STACKING | {"region": ["New York", "Texas"]},
    ),
)
