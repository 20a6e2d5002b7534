"""Running a paper's jobs on all cores, and writing what they find."""

import os
import threading
import time
from collections.abc import Sequence
from concurrent.futures import as_completed
from dataclasses import replace
from pathlib import Path

import pandas as pd
from loky import ProcessPoolExecutor, cpu_count

from epivane.core.errors import InputError
from epivane.core.export import to_csv
from epivane.core.names import match_name
from epivane.core.progress import Progress, ignore_progress
from epivane.evaluation.search import BUDGET
from epivane.papers.catalog import find_paper
from epivane.papers.figures import save_figures
from epivane.papers.findings import Findings
from epivane.papers.paper import Experiment, Job, Paper, Run
from epivane.papers.results import over_seeds, report
from epivane.sources import store
from epivane.sources.catalog import SOURCES

_MOST_PROCESSES = 8  # each holds torch and up to 1 GB
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def reproduce(
    name: str,
    out: Path,
    *,
    seeds: int = 1,
    full: bool = False,
    search: int | str | None = None,
    experiments: Sequence[str] = (),
    progress: Progress = ignore_progress,
) -> pd.DataFrame:
    """Write results.csv, claims.md and the figures, which are those of the first seed, and give the results."""
    paper = find_paper(name)
    if seeds < 1:
        raise InputError(f"The number of seeds must be 1 or more, not {seeds}.")
    if search not in (None, "grid") and not (isinstance(search, int) and search > 0):
        raise InputError(f"A search takes a number of trials, or 'grid' for all of them, not {search!r}.")
    chosen = _chosen(paper, experiments, search is not None, full)
    out.mkdir(parents=True, exist_ok=True)
    for source in (SOURCES[name] for name in paper.sources):
        if store.needs_download(source):
            store.fetch(source)

    run = Run(full=full, trials=None if search == "grid" else int(search or BUDGET), folder=out)
    jobs = [job for experiment in chosen for job in experiment.jobs]
    done = _run_all([(job, replace(run, seed=seed)) for seed in range(seeds) for job in jobs], progress)
    findings = [Findings.joined(done[first : first + len(jobs)]) for first in range(0, len(done), len(jobs))]
    results = over_seeds(findings)
    for stem, table in ({"results": results} | findings[0].tables).items():
        (out / f"{stem}.csv").write_text(to_csv(table), encoding="utf-8")
    (out / "claims.md").write_text(report(paper, results), encoding="utf-8")
    save_figures(paper, findings[0], results, out)
    return results


def _chosen(paper: Paper, names: Sequence[str], search: bool, full: bool) -> list[Experiment]:
    if search and not any(each.is_search for each in paper.experiments):
        raise InputError(f"{paper.authors} has no search; its sweeps always run. Leave out --search.")
    wanted = {match_name(name, [each.name for each in paper.experiments], "experiment") for name in names}
    if wanted:
        return [each for each in paper.experiments if each.name in wanted or (each.is_search and search)]
    return [each for each in paper.experiments if search or full or not each.is_search]


def _run_all(work: list[tuple[Job, Run]], progress: Progress) -> list[Findings]:
    progress(0)
    pool = ProcessPoolExecutor(
        min(cpu_count(), len(work), _MOST_PROCESSES), initializer=_end_with_parent, env=_ONE_THREAD
    )
    try:
        futures = [pool.submit(job, run, progress=ignore_progress) for job, run in work]
        for done, future in enumerate(as_completed(futures), 1):
            future.result()  # a failure ends the run at once
            progress(done / len(work))
        return [future.result() for future in futures]
    finally:
        pool.shutdown(kill_workers=True)


def _end_with_parent() -> None:
    """If the command is killed, its workers would otherwise train on, for hours on the full schedule."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, args=(os.getppid(),), daemon=True).start()
