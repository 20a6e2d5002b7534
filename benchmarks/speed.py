"""Seconds for each feature through Python and the command line, on small and large inputs, with no result at hand."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil

import epivane
from epivane.sources.opening import SourceLike

COUNTIES, DAYS = 3200, 1100


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def python(*arguments: str | Path) -> tuple[float, float]:
    """Seconds, and the peak MB of that process alone."""
    start, peak = time.perf_counter(), 0
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        while run.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, psutil.Process(run.pid).memory_info().rss)
            time.sleep(0.01)
    assert run.returncode == 0, arguments
    return time.perf_counter() - start, peak / 1e6


def yardstick() -> float:
    found = sorted(python("-c", "import torch, pytorch_lightning")[0] for _ in range(3))[1]
    print(f"Importing torch and Lightning, the yardstick: {found:.1f} s", flush=True)
    return found


def simulated(regions: int, days: int = DAYS) -> pd.DataFrame:
    random = np.random.default_rng(0)
    counts = random.poisson(np.exp(4 + random.normal(0, 0.03, (regions, days)).cumsum(axis=1)))
    names, dates = [f"County {number}" for number in range(regions)], pd.date_range("2020-01-05", periods=days)
    index = pd.MultiIndex.from_product([names, dates], names=["region", "date"])
    return pd.DataFrame({"cases": counts.ravel()}, index).reset_index()


def features(source: SourceLike) -> dict[str, float]:
    """Each question is of a date of its own, so that none finds another's repairs or fits. Rehearsals are at hand."""
    read = seconds(lambda: epivane.read(source))
    dataset = epivane.read(source)
    last = epivane.situation(dataset).origin
    early, earlier = (epivane.situation(dataset, as_of=last - pd.Timedelta(weeks=weeks)) for weeks in (22, 23))
    scenario = epivane.Scenario(train_on=(early.region,), transmission=-20)
    unseen = replace(epivane.MODELS["quantile-network"], seed=len(dataset.places))
    works: dict[str, Callable[[], object]] = {
        "A forecast": partial(epivane.forecast, dataset),
        "A forecast that must rehearse": partial(
            epivane.forecast, dataset, as_of=last - pd.Timedelta(weeks=1), model=unseen
        ),
        "A forecast of 56 days": partial(epivane.forecast, dataset, step="day", horizon=56),
        "A backtest: three models, 16 rounds": lambda: epivane.backtest(dataset).answer,
        "A fit and its attribution": epivane.Attribution(early).run,
        "An event study": epivane.EventStudy(early, early.origin - pd.Timedelta(weeks=30)).run,
        "A retrained scenario, with its backtest": lambda: epivane.WhatIf(earlier, scenario).run().answer,
    }
    return {"Reading": read} | {name: seconds(work) for name, work in works.items()}


def commands(source: str | Path, out: Path) -> dict[str, str]:
    lines: dict[str, tuple[str | Path, ...]] = {
        "inspect": (),
        "forecast --model baseline": (),
        "forecast": (),
        "report": ("--out", out / "brief.html"),
        "backtest": ("--out", out),
    }
    return {
        f"epivane {line}": "{:.1f} s, {:.0f} MB".format(*python("-m", "epivane", *line.split(), source, *more))
        for line, more in lines.items()
    }


def main(folder: Path) -> None:
    os.environ["EPIVANE_HOME"] = str(folder)
    yardstick()
    epivane.backtest("jhu", start="2020-06-06", refit_every=2)  # downloads, and warms all processes
    epivane.forecast("jhu", as_of="2020-05-30")
    tables = {f"{regions} regions": simulated(regions) for regions in (COUNTIES // 4, COUNTIES)}
    sources: dict[str, SourceLike] = {"sample": "sample", "jhu": "jhu", **tables}
    print(pd.DataFrame({name: features(source) for name, source in sources.items()}).round(1).to_string(), flush=True)
    files: dict[str, str | Path] = {"sample": "sample", "jhu": "jhu"}
    for name, table in tables.items():
        files[name] = folder / f"{name}.csv"
        table.to_csv(files[name], index=False)
    print(pd.DataFrame({name: commands(source, folder) for name, source in files.items()}).to_string())


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(temporary))
