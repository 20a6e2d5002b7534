"""Replay real forecast-hub rounds through a model, each on the data as it stood that week."""

import time
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

import epivane
from benchmarks.summary import summarise
from epivane.models.catalog import DEFAULT_MODEL, find_model

TASK = ["origin", "region", "step"]


def by_task(forecasts: pd.DataFrame) -> pd.DataFrame:
    """A row for each task, and a column for each level."""
    return forecasts.pivot(index=TASK, columns="level", values="value").astype(float).dropna()


def replay(folder: Path, model: str, donors: str | None = None, every: int = 1, refit_every: int = 1) -> pd.DataFrame:
    vintages = pd.read_parquet(folder / "vintages.parquet")
    # A task's folder is named for its signal, unless its table has only one.
    signals = [name for name in vintages.columns if name not in ("origin", "region", "date")]
    signal = next((name for name in signals if name in folder.name), signals[0])
    forecasts = []
    for number, (_, table) in enumerate(list(vintages.groupby("origin"))[::every]):
        past = epivane.load(table.drop(columns="origin"), signal=signal, donors=donors)
        if number % refit_every == 0:
            fitted = find_model(model).fit(past, 4)
        forecasts.append(fitted.predict(past).to_frame())
    return by_task(pd.concat(forecasts))


def hub_forecasts(folder: Path) -> dict[str, pd.DataFrame]:
    return {str(name): by_task(table) for name, table in pd.read_parquet(folder / "hub.parquet").groupby("model")}


def truth(folder: Path, hub: dict[str, pd.DataFrame]) -> pd.Series:
    """The final count of each task that the hub's ensemble and baseline both forecast."""
    tasks = hub["ensemble"].index.intersection(hub["baseline"].index).to_frame(index=False)
    tasks["date"] = tasks["origin"] + pd.to_timedelta(7 * tasks["step"], unit="D")
    return tasks.merge(pd.read_parquet(folder / "truth.parquet")).dropna().set_index(TASK)["value"].astype(float)


def score(forecasts: pd.DataFrame, baseline: pd.DataFrame, final: pd.Series) -> dict[str, float]:
    tasks = final.index.intersection(forecasts.index)
    return summarise(forecasts.loc[tasks].to_numpy(), baseline.loc[tasks].to_numpy(), final.loc[tasks].to_numpy())


def main(
    folder: Annotated[Path, typer.Argument(exists=True, help="A task's folder, or a folder of them.")],
    model: Annotated[list[str] | None, typer.Option(help="Default: the default model and baseline.")] = None,
    donors: Annotated[str | None, typer.Option(help="A source to learn from too.")] = None,
    since: Annotated[str | None, typer.Option(help="Score only the rounds from this date.")] = None,
    refit_every: Annotated[int, typer.Option(min=1, help="Rounds that share a fit.")] = 1,
) -> None:
    for task in sorted(path.parent for path in folder.rglob("vintages.parquet")):
        hub = hub_forecasts(task)
        final = truth(task, hub)
        if since:
            final = final[final.index.get_level_values("origin") >= pd.Timestamp(since)]
        rows = {f"hub {name}": score(table, hub["baseline"], final) for name, table in hub.items()}
        for name in model or [DEFAULT_MODEL, "baseline"]:
            start = time.perf_counter()
            forecasts = replay(task, name, donors, refit_every=refit_every)
            seconds = (time.perf_counter() - start) / forecasts.index.get_level_values("origin").nunique()
            rows[name] = score(forecasts, hub["baseline"], final) | {"seconds a round": seconds}
        table = pd.DataFrame.from_dict(rows, orient="index")
        print(f"{task.name}\n{table.to_string(float_format='{:.3f}'.format, na_rep='')}\n", flush=True)


if __name__ == "__main__":
    typer.run(main)
