"""How often the event study calls an event unusual, on simulated outbreaks with and without an effect."""

from dataclasses import replace

import numpy as np
import pandas as pd

import epivane
from benchmarks.outbreaks import FIRST_DAY, as_table, simulate, wandering
from epivane.analysis.policy.event_study import SIGNIFICANT, Aftermath

CUTS = (0, 0.1, 0.2, 0.3, 0.5)  # in R, for six weeks


def studied(cuts: list[float], weeks: int, event: int, seed: int) -> list[Aftermath]:
    """A region for each cut, which starts on day `event`. They share the fits."""
    reproduction = wandering(len(cuts), 7 * weeks, seed)
    reproduction[:, event : event + 42] *= 1 - np.array(cuts)[:, None]
    situation = epivane.situation(as_table(simulate(reproduction, seed, caution=0.03)))
    regions = tuple(f"R{row}" for row in range(len(cuts)))
    study = epivane.EventStudy(replace(situation, regions=regions), FIRST_DAY + pd.Timedelta(days=event))
    parts = list(study.parts())
    return [replace(study, rounds=replace(situation, regions=(region,))).result(parts) for region in regions]


if __name__ == "__main__":
    cuts = [0.0] * 40 + [cut for cut in CUTS[1:] for _ in range(5)]
    rows = [
        {"cut": cut, "unusual": result.is_unusual, "p alone": result.chance <= SIGNIFICANT}
        for seed, event in enumerate(range(100, 900, 40), 1000)
        for cut, result in zip(cuts, studied(cuts, 140, event, seed), strict=True)
    ]
    print(pd.DataFrame(rows).groupby("cut").agg(["size", "mean"]))
