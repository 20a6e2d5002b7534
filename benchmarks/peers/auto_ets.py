"""statsforecast's AutoETS on log(1 + x), for `benchmarks.replay`. It runs in the peers' environment, without epivane.

python auto_ets.py VINTAGES SIGNAL OUT
"""

import sys
import time

import numpy as np
import pandas as pd
from statsforecast.models import AutoETS

INTERVALS = [10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 98]
LEVELS = {"mean": 0.5} | {
    f"{side}-{width}": round(0.5 + sign * width / 200, 3)
    for width in INTERVALS
    for side, sign in (("lo", -1), ("hi", 1))
}


def main(vintages: str, signal: str, out: str) -> None:
    rows, start = [], time.perf_counter()
    for (origin, region), table in pd.read_parquet(vintages).sort_values("date").groupby(["origin", "region"]):
        counts = table[signal].where(table[signal] >= 0).ffill().dropna().to_numpy(float)
        forecast = AutoETS().forecast(np.log1p(counts), 4, level=INTERVALS)
        for name, level in LEVELS.items():
            values = np.expm1(np.asarray(forecast[name])).clip(min=0)
            rows += [(origin, region, step, level, value) for step, value in enumerate(values, 1)]
    forecasts = pd.DataFrame(rows, columns=["origin", "region", "step", "level", "value"])
    forecasts.assign(seconds=time.perf_counter() - start).to_parquet(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
