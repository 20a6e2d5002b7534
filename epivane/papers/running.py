"""Running a paper's jobs on all cores or on a cluster, and writing what they find."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from epivane.core.errors import InputError
from epivane.core.export import to_csv
from epivane.core.names import match_name
from epivane.core.progress import Progress, ignore_progress
from epivane.evaluation import journal
from epivane.evaluation.search import BUDGET
from epivane.evaluation.spreading import spread
from epivane.papers.catalog import find_paper
from epivane.papers.figures import save_figures
from epivane.papers.findings import Findings
from epivane.papers.paper import Experiment, Job, Paper, Run
from epivane.papers.results import over_seeds, report
from epivane.sources import store
from epivane.sources.catalog import SOURCES


def reproduce(
    name: str,
    out: Path,
    *,
    seeds: int = 1,
    full: bool = False,
    search: int | str | None = None,
    experiments: Sequence[str] = (),
    scheduler: str | None = None,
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
        store.fetch_if_missing(source)

    run = Run(full=full, trials=None if search == "grid" else int(search or BUDGET), folder=out.resolve())
    jobs = [job for experiment in chosen for job in experiment.jobs]
    work = [(job, replace(run, seed=seed)) for seed in range(seeds) for job in jobs]
    data = [stored.files for name in paper.sources if (stored := store.describe(SOURCES[name]))]
    done = _run_all(work, data, progress, scheduler, out / journal.FOLDER)
    findings = [Findings.joined(done[first : first + len(jobs)]) for first in range(0, len(done), len(jobs))]
    results = over_seeds(findings)
    for stem, table in ({"results": results} | findings[0].tables).items():
        (out / f"{stem}.csv").write_text(to_csv(table), encoding="utf-8")
    (out / "claims.md").write_text(report(paper, results), encoding="utf-8")
    save_figures(paper, findings[0], results, out)
    journal.clear(out / journal.FOLDER)
    return results


def _chosen(paper: Paper, names: Sequence[str], search: bool, full: bool) -> list[Experiment]:
    if search and not any(each.is_search for each in paper.experiments):
        raise InputError(f"{paper.authors} has no search; its sweeps always run. Leave out --search.")
    wanted = {match_name(name, [each.name for each in paper.experiments], "experiment") for name in names}
    if wanted:
        return [each for each in paper.experiments if each.name in wanted or (each.is_search and search)]
    return [each for each in paper.experiments if search or full or not each.is_search]


def _run_all(
    work: list[tuple[Job, Run]], data: object, progress: Progress, scheduler: str | None, folder: Path
) -> list[Findings]:
    kept = journal.Journal(folder, Findings.to_json, Findings.from_json)
    names = [repr((_spelled(job), replace(run, folder=None), data)) for job, run in work]
    done = {place: found for place, name in enumerate(names) if (found := kept.find(name))}
    left = [place for place in range(len(work)) if place not in done]
    with closing(spread([partial(work[place][0], work[place][1]) for place in left], progress, scheduler)) as finished:
        for number, findings in finished:
            kept.keep(names[left[number]], findings)
            done[left[number]] = findings
    return [done[place] for place in range(len(work))]


def _spelled(job: Job) -> object:
    """Without the address in a function's `repr`."""
    if isinstance(job, partial):
        return _spelled(job.func), job.args, job.keywords
    return job.__module__, job.__qualname__
