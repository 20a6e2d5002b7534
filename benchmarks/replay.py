"""Replay real forecast-hub rounds through models, each on the data as it stood that week."""

import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import typer

import epivane
from benchmarks.summary import summarise
from epivane.core.panel import Panel
from epivane.models.base import Model
from epivane.models.catalog import DEFAULT_MODEL, find_model
from epivane.models.loading import load_torch
from epivane.sources.opening import open_dataset

TASK = ["origin", "region", "step"]
DONORS = {"flu": "ili"}  # by the first word of a task's folder
HEADLINE_MODELS = (
    "fine-tuned-indrnn",
    "lstm-markov",
    "stacking-dnn",
    "transferred-hard-sigmoid-lstm",
    "transformer-gcn",
)
SLOW_REFIT = 8  # rounds that share a fit of a paper's model

Scores = dict[str, float]


class HubTask:
    """One folder of rounds. docs/benchmarks.md describes its three tables."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.vintages = pd.read_parquet(folder / "vintages.parquet")
        # The folder is named for its signal, unless its table has only one.
        signals = [name for name in self.vintages.columns if name not in ("origin", "region", "date")]
        self.signal = next((name for name in signals if name in folder.name), signals[0])
        self.hub = {str(name): by_task(rows) for name, rows in pd.read_parquet(folder / "hub.parquet").groupby("model")}

    @cached_property
    def truth(self) -> pd.Series:
        """The final count of each task that the hub's ensemble and baseline both forecast."""
        tasks = self.hub["ensemble"].index.intersection(self.hub["baseline"].index).to_frame(index=False)
        tasks["date"] = tasks["origin"] + pd.to_timedelta(7 * tasks["step"], unit="D")
        final = tasks.merge(pd.read_parquet(self.folder / "truth.parquet")).dropna()
        return final.set_index(TASK)["value"].astype(float)

    @cached_property
    def histories(self) -> list[Panel]:
        """Each round's table, read as `epivane.forecast` reads a user's."""
        name = DONORS.get(self.folder.name.partition("-")[0])
        donors = open_dataset(name) if name else None
        tables = (table.drop(columns="origin") for _, table in self.vintages.groupby("origin"))
        return [epivane.load(table, signal=self.signal, donors=donors) for table in tables]

    def replay(
        self,
        model: str | Model,
        every: int = 1,
        refit_every: int = 1,
        shown: Callable[[Panel], Panel] = lambda past: past,
    ) -> tuple[pd.DataFrame, float]:
        """The forecasts, and the mean seconds of a round that trains."""
        forecasts, seconds = [], []
        for number, past in enumerate(map(shown, self.histories[::every])):
            start = time.perf_counter()
            if is_fresh := number % refit_every == 0:
                fitted = find_model(model).fit(past, 4)
            forecasts.append(fitted.predict(past).to_frame())
            seconds += [time.perf_counter() - start] * is_fresh
        return by_task(pd.concat(forecasts)), float(np.mean(seconds))

    def auto_ets(self, python: Path) -> tuple[pd.DataFrame, float]:
        with tempfile.TemporaryDirectory() as folder:
            script, out = Path(__file__).parent / "peers" / "auto_ets.py", Path(folder) / "forecasts.parquet"
            subprocess.run([python, script, self.folder / "vintages.parquet", self.signal, out], check=True)
            table = pd.read_parquet(out)
        return by_task(table), table["seconds"].iloc[0] / table["origin"].nunique()

    def score(self, forecasts: pd.DataFrame, seconds: float = np.nan) -> Scores:
        """Against the hub's baseline, and last against its ensemble, on the tasks that were forecast."""
        tasks = self.truth.index.intersection(forecasts.index)
        quantiles, final = forecasts.loc[tasks].to_numpy(), self.truth.loc[tasks].to_numpy()
        naive, ensemble = (
            summarise(quantiles, self.hub[name].loc[tasks].to_numpy(), final) for name in ("baseline", "ensemble")
        )
        return naive | {"seconds": seconds, "log ÷ hub": ensemble["log WIS"], "count ÷ hub": ensemble["count WIS"]}


def by_task(forecasts: pd.DataFrame) -> pd.DataFrame:
    """A row for each task, and a column for each level."""
    return forecasts.pivot(index=TASK, columns="level", values="value").astype(float).dropna()


def hub_tasks(folder: Path) -> list[HubTask]:
    load_torch()
    return [HubTask(path.parent) for path in sorted(folder.rglob("vintages.parquet"))]


def show(label: str, scores: dict[str, Scores]) -> None:
    """A row for each task, and their geometric mean."""
    table = pd.DataFrame.from_dict(scores, orient="index")
    table.loc["geometric mean"] = table.filter(regex="WIS|hub").map(np.log).mean().map(np.exp)
    print(f"{label}\n{table.to_string(float_format='{:.3f}'.format, na_rep='')}\n", flush=True)


def main(
    folder: Annotated[Path, typer.Argument(exists=True, help="A task's folder, or a folder of them.")],
    model: Annotated[list[str] | None, typer.Option(help="Default: ours, Chronos-2 and the papers'.")] = None,
    peers: Annotated[Path | None, typer.Option(help="A Python that has statsforecast, for AutoETS.")] = None,
    split: Annotated[str | None, typer.Option(help="Also score the rounds before and from this date.")] = None,
) -> None:
    tasks = hub_tasks(folder)
    for name in sorted({name for task in tasks for name in task.hub} - {"baseline"}):
        show(f"hub {name}", {task.folder.name: task.score(task.hub[name]) for task in tasks if name in task.hub})
    if peers:
        show("AutoETS", {task.folder.name: task.score(*task.auto_ets(peers)) for task in tasks})
    for name in model or (DEFAULT_MODEL, "chronos-2", *HEADLINE_MODELS):
        runs = {task: task.replay(name, refit_every=SLOW_REFIT if name in HEADLINE_MODELS else 1) for task in tasks}
        show(name, {task.folder.name: task.score(*run) for task, run in runs.items()})
        for side in ("<", ">=") if split else ():
            parts = {task: forecasts.query(f"origin {side} '{split}'") for task, (forecasts, _) in runs.items()}
            show(
                f"{name}, {side} {split}",
                {task.folder.name: task.score(own) for task, own in parts.items() if len(own)},
            )


if __name__ == "__main__":
    typer.run(main)
