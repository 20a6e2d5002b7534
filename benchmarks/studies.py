"""Two checks on the studies' verdicts: how often luck passes for a difference, and whether suggested donors help."""

import numpy as np
import pandas as pd

import epivane
from epivane.evaluation.relative import Difference
from epivane.models.wrapping import reseeded

CASES = (("jhu", "cases", "2021-09-04"), ("india", "cases", "2021-03-06"), ("nyt", "deaths", "2021-07-03"))
_SEEDS, _TARGETS = 4, 8
_CLEAR = [Difference.BETTER, Difference.WORSE]


def luck(source: str, signal: str, start: str, model: str) -> dict[str, float]:
    """Copies of one model that differ only in their seeds, compared in pairs."""
    copies = {f"seed {seed}": reseeded(epivane.MODELS[model], seed) for seed in range(_SEEDS)}
    result, names = epivane.backtest(source, copies, signal=signal, start=start, count=16), list(copies)
    pairs = [(first, second) for place, first in enumerate(names) for second in names[place + 1 :]]
    overall = pd.DataFrame([result.difference(*pair) for pair in pairs])
    regional = pd.concat(
        [result.relative(first, "region", [second]).query("model == @second") for first, second in pairs]
    )
    return {
        "largest gap": float(np.exp(np.abs(np.log(overall["ratio"])).max()) - 1),
        "clear, all regions": overall["difference"].isin(_CLEAR).mean(),
        "clear, one region": regional.dropna(subset="lower")["difference"].isin(_CLEAR).mean(),
    }


def suggestions(source: str, signal: str, start: str) -> dict[str, object]:
    """For targets drawn at random from those with 1,000 or more by the first round."""
    past = epivane.load(source, signal=signal, as_of=start)
    parts = epivane.rounds(source).dataset.parts
    large = [
        region
        for region, counts in zip(past.regions, past.target, strict=True)
        if region in parts and np.nansum(counts) >= 1000
    ]
    targets = np.random.default_rng(0).choice(large, _TARGETS, replace=False).tolist()
    rounds = epivane.rounds(source, signal=signal, regions=targets, start=start, count=16, refit_every=16)
    return dict(epivane.DonorStudy(rounds, random_sets=4).run().against_random.drop(["model", "forecasts"]))


if __name__ == "__main__":
    rows = {(case[0], model): luck(*case, model) for case in CASES for model in ("quantile-network", "indrnn")}
    print(pd.DataFrame.from_dict(rows, orient="index").to_string(float_format="{:.1%}".format), flush=True)
    trials = {case[0]: suggestions(*case) for case in CASES}
    print(pd.DataFrame.from_dict(trials, orient="index").to_string(float_format="{:.3f}".format))
