"""Training speed beside Darts, neuralforecast and Chronos-2, in one run. docs/speed.md gives the method."""

import argparse
import itertools
import json
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import epivane
from benchmarks.cold import Cold
from benchmarks.speed import seconds
from epivane.analysis.fine_tuning import FROM_SCRATCH, HEAD_ONLY
from epivane.analysis.transfer import local_job
from epivane.core.arrays import Floats
from epivane.core.panel import Panel
from epivane.evaluation.jobs import Job, model_job
from epivane.evaluation.replay import Arm
from epivane.evaluation.study import run_jobs
from epivane.models.architectures import Architecture, Dense, Recurrent, Transformer
from epivane.models.features import held

PEERS = Path(__file__).parent / "peers"
LIBRARIES = ("darts", "neuralforecast")
LADDER = (10, 20, 40, 80, 160)  # training steps, short of the default
SHAPES: dict[tuple[str, int], Architecture] = {
    **{("lstm", width): Recurrent("lstm", (width,)) for width in (4, 32, 128)},
    ("gru", 128): Recurrent("gru", (128,)),
    ("rnn", 150): Recurrent("rnn", (150,)),
    ("dnn", 128): Dense((128, 128)),
    ("transformer", 128): Transformer(),
}
RATES = {("lstm", 4): 0.04, ("rnn", 150): 0.005, ("dnn", 128): 0.005, ("transformer", 128): 0.002}  # the catalog's
TUNED_FROM = pd.date_range("2020-07-04", periods=10, freq="91D")  # every quarter, to October 2022
ONE_FIT, MANY_FITS = "one fit", ("36 states, each alone", "26 origins", "4 windows", "5 seeds")
PAIRS = 3  # of runs, the faster peer's and then ours
_RUNS = itertools.count(1)

type Peer = Callable[[list[dict[str, Any]]], tuple[float, Floats]]  # seconds and medians


def weekly(source: str) -> Panel:
    """Cases alone, with no total and repaired once, so that all libraries have the same data."""
    return epivane.load(source, regions=epivane.read(source).parts).only("cases").remembering(None)


class Task:
    def __init__(self, job: str, shape: tuple[str, int], panels: dict[str, Panel]) -> None:
        self.name, self._job, self._shape, self._panels = f"{job}: {shape[0]} of {shape[1]}", job, shape, panels
        self._arms = [job.arm for job in self._jobs(None) if job.arm]
        self._truth = np.concatenate([self._outcomes(arm).ravel() for arm in self._arms])

    def _jobs(self, steps: int | None) -> list[Job]:
        model = Cold(run=next(_RUNS), architecture=SHAPES[self._shape], learning_rate=RATES.get(self._shape, 0.01))
        model = replace(model, training_steps=steps or model.training_steps)
        if self._job == MANY_FITS[0]:
            rounds = epivane.rounds(self._panels["india"], start="2021-07-03", count=8)
            return [local_job(rounds, state, "local", model) for state in rounds.scored_regions]
        count, every = {MANY_FITS[1]: (26, 1), ONE_FIT: (26, 26)}.get(self._job, (8, 8))
        rounds = epivane.rounds(self._panels["nyt"], start="2022-03-05", count=count, refit_every=every)
        variants = {
            MANY_FITS[2]: [replace(model, window=window) for window in (2, 4, 8, 16)],
            MANY_FITS[3]: [replace(model, seed=seed) for seed in range(5)],
        }
        return [
            model_job(block, "ours", each) for block in rounds.blocks() for each in variants.get(self._job, [model])
        ]

    @staticmethod
    def _outcomes(arm: Arm) -> Floats:
        """(origins, regions, steps)."""
        truth = arm.rounds.truth.select(arm.rounds.scored_regions)
        columns = truth.dates.searchsorted(list(arm.rounds.origins))
        return np.log1p(np.stack([truth.target[:, column + 1 : column + 5] for column in columns]))

    def for_peers(self) -> list[dict[str, Any]]:
        """They take no gaps, so each has the last known count."""
        return [
            {
                "kind": self._shape[0],
                "width": self._shape[1],
                "window": vars(arm.model)["window"],
                "seed": arm.model.seed,
            }
            | {"logs": [np.nan_to_num(held(np.log1p(past.target))).tolist() for past in pasts]}
            for arm in self._arms
            for pasts in [[arm.rounds.past(origin).select(arm.rounds.scored_regions) for origin in arm.rounds.origins]]
        ]

    def ours(self, steps: int | None) -> tuple[float, Floats]:
        jobs, start = self._jobs(steps), time.perf_counter()
        blocks = list(run_jobs(jobs))
        took, medians = time.perf_counter() - start, []
        for arm, block in zip(self._arms, blocks, strict=True):
            made = {each.origin: pd.DataFrame(each.median, each.regions) for each in block.forecasts}
            tables = (made.get(origin, pd.DataFrame(columns=range(4))) for origin in arm.rounds.origins)
            medians += [np.log1p(table.reindex(arm.rounds.scored_regions).to_numpy(float)) for table in tables]
        return took, np.concatenate(medians).ravel()

    def report(self, peers: Mapping[str, Peer]) -> None:
        """Errors are mean absolute, on log(1 + x), over the forecasts that all made."""
        whole, medians = self.ours(None)
        shared, fits = np.isfinite(medians + self._truth), self.for_peers()

        def error(medians: Floats) -> float:
            return float(np.abs(medians - self._truth)[shared].mean())

        asked = [library for library in peers if (library, self._shape[0]) != ("darts", "dnn")]  # it has no plain one
        theirs = {library: (took, error(found)) for library in asked for took, found in [peers[library](fits)]}
        cells = [f"{theirs[each][0]:.2f} s, {theirs[each][1]:.3f}" if each in theirs else "" for each in LIBRARIES]
        cells.append(f"{whole:.2f} s, {error(medians):.3f}")
        faster = min(theirs, key=theirs.__getitem__)
        for steps in (*LADDER, None):
            if (reached := error(self.ours(steps)[1] if steps else medians)) <= theirs[faster][1]:
                # A machine's speed drifts, so each ratio is of two runs in a row.
                pairs = np.array([(peers[faster](fits)[0], self.ours(steps)[0]) for _ in range(PAIRS)])
                least, median, most = np.quantile(pairs[:, 0] / pairs[:, 1], [0, 0.5, 1])
                cells.append(f"{np.median(pairs[:, 1]):.2f} s, {reached:.3f} ({steps or 'all'})")
                cells.append(f"{median:.1f} ({least:.1f} to {most:.1f})")
                break
        else:
            cells += ["Never", ""]
        print(f"| {self.name} |", " | ".join(cells), "|", flush=True)


@contextmanager
def peer(python: Path, library: str, folder: Path) -> Iterator[Peer]:
    """It waits, warm, in a process of its own."""

    def train(fits: list[dict[str, Any]]) -> tuple[float, Floats]:
        assert process.stdin and process.stdout
        print(json.dumps(fits), file=process.stdin, flush=True)
        answer = next(line for line in process.stdout if line.startswith("answer"))  # the libraries print too
        took, medians = json.loads(answer.removeprefix("answer"))
        return took, np.concatenate([np.ravel(fit) for fit in medians])

    line = [str(python), str(PEERS / "networks.py"), library]
    with subprocess.Popen(line, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield train
        process.communicate()


def networks(python: Path, folder: Path, tasks: Sequence[Task]) -> None:
    print("| Job | Darts | neuralforecast | epivane | To the faster peer's error (steps) | Times faster |")
    with ExitStack() as stack:
        peers = {library: stack.enter_context(peer(python, library, folder)) for library in LIBRARIES}
        for task in tasks:
            epivane.backtest("sample", ["indrnn", "gru"], refit_every=2)  # so that no import is timed, in any process
            task.report(peers)


def fine_tuning() -> None:
    print("| Source | Model | Head only; afresh | Share of the time; of a refit's | Error over afresh; at worst |")
    for source in ("nyt", "jhu"):
        dataset = epivane.read(source)
        for model in ("quantile-network", "indrnn", "lstm"):
            studies = [
                epivane.FineTuningStudy(epivane.rounds(dataset, start=start, count=13), model, [5])
                for start in TUNED_FROM
            ]
            rows = pd.concat([study.run().updates for study in studies]).set_index("update")[["seconds", "ratio"]]
            tuned, scratch = rows.loc[[HEAD_ONLY]], rows.loc[[FROM_SCRATCH]]
            share, error = tuned.mean() / scratch.mean()
            both = f"{tuned['seconds'].mean():.2f}; {scratch['seconds'].mean():.2f}"
            worst = (tuned["ratio"].to_numpy() / scratch["ratio"].to_numpy()).max()
            pasts = [study.rounds.past(study.updated_until(5)) for study in studies]
            refit = statistics.mean(seconds(partial(epivane.MODELS[model].fit, past, 4)) for past in pasts)
            shares = f"{share:.2f}; {tuned['seconds'].mean() / refit:.2f}"
            print(f"| {source} | {model} | {both} | {shares} | {error:.3f}; {worst:.2f} |", flush=True)


def default_forecast(python: Path, folder: Path) -> None:
    panel = epivane.load("jhu")
    np.save(folder / "logs.npy", np.log1p(panel.target))
    chronos = float(subprocess.check_output([python, PEERS / "chronos_2.py", folder / "logs.npy"]))
    epivane.forecast("sample")
    from_panel, from_store = [], []
    for seed in range(1, 6):  # a new seed finds no simulations or rehearsal at hand
        first, second = (replace(epivane.MODELS["quantile-network"], seed=2 * seed + each) for each in (0, 1))
        from_panel.append(seconds(partial(lambda model: model.fit(panel, 4).predict(panel), first)))
        from_store.append(seconds(partial(epivane.forecast, "jhu", model=second)))
    print(f"All of jhu: Chronos-2 predicts in {chronos:.2f} s.", end=" ")
    print(f"epivane trains and predicts in {statistics.median(from_panel):.2f} s,", end=" ")
    print(f"or {statistics.median(from_store):.2f} s with reading and repairs.", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, help="that of the peers' environment")
    parser.add_argument("--only", choices=("default", "one", "many", "tuning"))
    options = parser.parse_args()
    python, panels = options.python.absolute(), {source: weekly(source) for source in ("india", "nyt")}
    with TemporaryDirectory() as folder:
        if options.only in (None, "default"):
            default_forecast(python, Path(folder))
        tasks = [Task(ONE_FIT, shape, panels) for shape in SHAPES if options.only in (None, "one")]
        if options.only in (None, "many"):
            tasks += [Task(job, ("lstm", width), panels) for job in MANY_FITS for width in (4, 32, 128)]
        if tasks:
            networks(python, Path(folder), tasks)
    if options.only in (None, "tuning"):
        fine_tuning()


if __name__ == "__main__":
    main()
