"""The command line. Results go to standard output; progress, notes and errors go to standard error."""

import atexit
import gc
import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import Progress as ProgressBar

from epivane import api
from epivane.analysis import reports
from epivane.analysis.comparison import MODELS_COMPARED
from epivane.analysis.scenarios.scenario import Scenario
from epivane.analysis.scenarios.what_if import WhatIf
from epivane.core.errors import EpivaneError, InputError
from epivane.core.export import csv_pieces, to_csv
from epivane.core.forecast import Forecast
from epivane.core.progress import Progress
from epivane.core.steps import DEFAULT_HORIZON
from epivane.evaluation import hubverse, journal
from epivane.evaluation.rounds import REFIT_EVERY
from epivane.models.catalog import DEFAULT_MODEL
from epivane.models.loading import do_without_triton
from epivane.sources import store
from epivane.sources.catalog import SERIES_SOURCES, find_source
from epivane.sources.dataset import Dataset
from epivane.sources.opening import is_no_donors, open_dataset
from epivane.sources.reading.choices import ROLES, Reading
lazy from epivane.brief import brief, for_regions
lazy from epivane.papers import running
lazy from epivane.papers.catalog import find_paper
lazy from epivane.papers.results import report
lazy from epivane.project.contents import Project
lazy from epivane.project.files import kept_path, read_kept, read_project
lazy from epivane.ui.launch import launch

commands = typer.Typer(add_completion=False, help="Outbreak forecasts with honest intervals.")
sources = typer.Typer()
commands.add_typer(sources, name="sources")

SourceArgument = Annotated[
    str,
    typer.Argument(metavar="SOURCE", help=f"{', '.join(SERIES_SOURCES)}, or the path of a CSV, Excel or Parquet file."),
]
SignalOption = Annotated[str | None, typer.Option(help="What is counted. Default: cases, or the only one.")]
RegionOption = Annotated[list[str] | None, typer.Option("--region", help="Repeat for several. Default: all.")]
DonorsOption = Annotated[
    str | None, typer.Option(help="Another source to learn from too, or none. Default: ili for flu.")
]
HorizonOption = Annotated[int, typer.Option(help="Up to 8 weeks or months, or 56 days.")]
ModelOption = Annotated[str, typer.Option(help="`epivane models` lists them.")]
AsOfOption = Annotated[str | None, typer.Option(help="YYYY-MM-DD. Nothing later is used. Default: latest.")]
StepOption = Annotated[str | None, typer.Option(help="day, week or month. Default: week.")]
ReadOption = Annotated[
    list[str] | None, typer.Option("--read", metavar="NAME=VALUE", help="How to read a file, such as dates=day-first.")
]
ColumnOption = Annotated[
    list[str] | None, typer.Option("--column", metavar="COLUMN=ROLE", help=f"Its role: {', '.join(ROLES)}.")
]
OnlyOption = Annotated[list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Read only the rows that have it.")]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler. Default: all local cores.")
]


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    XLSX = "xlsx"
    HUBVERSE = "hubverse"


@commands.command()
def app(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="Default: 8501, or the next free.")] = None,
    browser: Annotated[bool, typer.Option(help="Open the app in your browser.")] = True,
) -> None:
    """Start the app, on this computer only."""
    launch(port, browser)


@commands.command()
def forecast(
    source: SourceArgument,
    signal: SignalOption = None,
    regions: RegionOption = None,
    model: ModelOption = DEFAULT_MODEL,
    donors: DonorsOption = None,
    as_of: AsOfOption = None,
    horizon: HorizonOption = DEFAULT_HORIZON,
    step: StepOption = None,
    format: Annotated[
        Format, typer.Option(case_sensitive=False, help="All but table have 23 quantiles.")
    ] = Format.TABLE,
    out: Annotated[Path | None, typer.Option(help="Write to this file; for hubverse, or into this folder.")] = None,
    read: ReadOption = None,
    column: ColumnOption = None,
    only: OnlyOption = None,
) -> None:
    """Train on all regions up to a date, and forecast."""
    if out:
        _check_not_input(out, source, donors)
    elif format is Format.XLSX:
        raise InputError("A workbook needs --out FILE.xlsx.")
    dataset = _open(source, _reading(signal, read, column, only))
    lenders = _open_donors(donors)
    with _progress("Training") as progress:
        result = api.forecast(
            dataset,
            signal=signal,
            horizon=horizon,
            step=step,
            model=model,
            as_of=as_of,
            regions=regions,
            donors=lenders,
            progress=progress,
        )
    if out and format is Format.XLSX:
        out.write_bytes(reports.forecast_workbook(result))
    elif out:
        text = _as_text(result, dataset, format)
        is_folder = format is Format.HUBVERSE and out.is_dir()
        (out / hubverse.file_name(result) if is_folder else out).write_bytes(text.encode())
    else:
        sys.stdout.write(_as_text(result, dataset, format))
    for note in reports.forecast_notes(dataset, result):
        print(note, file=sys.stderr)


@commands.command("report")
def write_brief(
    source: SourceArgument,
    out: Annotated[Path, typer.Option(dir_okay=False, help="The HTML file to write.")],
    signal: SignalOption = None,
    regions: Annotated[
        list[str] | None,
        typer.Option("--region", help="A page for each. Default: the scenario's, the total, or the most populous."),
    ] = None,
    model: ModelOption = DEFAULT_MODEL,
    donors: DonorsOption = None,
    as_of: AsOfOption = None,
    horizon: HorizonOption = DEFAULT_HORIZON,
    step: StepOption = None,
    threshold: Annotated[
        float | None, typer.Option(min=0, help="A count, such as capacity, that may be passed.")
    ] = None,
    project: Annotated[Path | None, typer.Option(dir_okay=False, help="A project file, for its annotations.")] = None,
    scenario: Annotated[str | None, typer.Option(help="One of that project's, or else of the app's own.")] = None,
    read: ReadOption = None,
    column: ColumnOption = None,
    only: OnlyOption = None,
) -> None:
    """Write a one-page brief: the chart, the numbers, the track record, the assumptions and the credits."""
    _check_not_input(out, source, donors, str(project or kept_path()))
    if not out.parent.is_dir():
        raise InputError(f"There is no folder {out.parent}.")
    work = read_project(project) if project else read_kept() if scenario else Project()
    dataset = _open(source, _reading(signal, read, column, only))
    lenders = _open_donors(donors)
    situation = api.situation(dataset, signal=signal, as_of=as_of, step=step, horizon=horizon, donors=lenders)
    saved = work.scenario_for(scenario, situation) if scenario else None
    chosen = dataset.find_regions(regions or [saved.region if saved else dataset.default_region])
    study = WhatIf(situation, saved.scenario if saved else Scenario(), model=model, threshold=threshold)
    with _progress("Training") as progress:
        outcomes = for_regions(study, chosen, progress)
    out.write_text(brief(outcomes, work.annotations if project else ()), encoding="utf-8")
    for note in (*reports.source_notes(dataset), f"The brief is in {out}."):
        print(note, file=sys.stderr)


@commands.command()
def backtest(
    source: SourceArgument,
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder for forecasts.csv, scores.csv and the rest.")],
    models: Annotated[
        list[str] | None, typer.Option("--model", help=f"Repeat for several. Default: {', '.join(MODELS_COMPARED)}.")
    ] = None,
    signal: SignalOption = None,
    regions: RegionOption = None,
    start: Annotated[str | None, typer.Option("--from", help="The first forecast date. Default: the last 16.")] = None,
    end: Annotated[
        str | None, typer.Option("--to", help="The last forecast date. Default: the latest scorable.")
    ] = None,
    every: Annotated[
        int | None, typer.Option(min=1, help="Periods between forecasts. Default: a week or month.")
    ] = None,
    refit_every: Annotated[int, typer.Option(min=1, help="Rounds that share a fit.")] = REFIT_EVERY,
    horizon: Annotated[int | None, typer.Option(help="Steps ahead. Default: 4, or that of --forecasts.")] = None,
    forecasts: Annotated[
        list[Path] | None,
        typer.Option(exists=True, help="A hubverse file to score too, or a folder of them. Repeatable."),
    ] = None,
    step: StepOption = None,
    donors: DonorsOption = None,
    seed: Annotated[int, typer.Option(min=0, help="Another one starts the networks afresh.")] = 0,
    scheduler: SchedulerOption = None,
    read: ReadOption = None,
    column: ColumnOption = None,
    only: OnlyOption = None,
) -> None:
    """Forecast from past dates, each time with nothing later, and score the models beside the baseline.

    If it is interrupted, run it again to go on.
    """
    paths = {name: out / name for name in ("scores.csv", "forecasts.csv", "failures.csv", "provenance.json")}
    for path in paths.values():
        _check_not_input(path, source, donors, *map(str, forecasts or ()))
    files = [
        each for path in forecasts or () for each in (sorted(path.glob("*.[cp][sa]*")) if path.is_dir() else [path])
    ]
    study = api.comparison(
        _open(source, _reading(signal, read, column, only)),
        models or MODELS_COMPARED,
        seed,
        files,
        signal=signal,
        regions=regions,
        start=start,
        end=end,
        every=every,
        step=step,
        horizon=horizon,
        refit_every=refit_every,
        donors=_open_donors(donors),
    )
    rounds, blocks = study.rounds, []
    study.jobs()  # an unknown model is refused before the folder is made
    out.mkdir(parents=True, exist_ok=True)
    with _progress("Backtesting") as progress:
        for block in study.parts(progress, scheduler=scheduler, journal=out / journal.FOLDER):
            blocks.append(block)
            print(reports.block_note(rounds, block), file=sys.stderr)
    result = study.result(blocks)
    tables = map(csv_pieces, ([result.scores], result.frames(), [result.failures]))
    provenance = result.provenance | {"models": {label: repr(model) for label, model in study.contenders.items()}}
    for path, pieces in zip(paths.values(), (*tables, [f"{json.dumps(provenance, indent=2)}\n".encode()]), strict=True):
        with path.open("wb") as file:
            file.writelines(pieces)
    journal.clear(out / journal.FOLDER)
    sys.stdout.write(reports.leaderboard(result))
    left_out = dict.fromkeys(f"{each.model}: {note}" for each in study.submissions for note in each.notes)
    for note in (*rounds.dataset.notes, *left_out, f"The forecasts and scores are in {out}."):
        print(note, file=sys.stderr)
    if unscored := list(result.scores.loc[result.scores["forecasts"] == 0, "model"]):
        raise EpivaneError(f"No forecast could be scored for {', '.join(unscored)}. See failures.csv.")


@commands.command()
def inspect(
    source: SourceArgument,
    signal: SignalOption = None,
    regions: RegionOption = None,
    csv: Annotated[bool, typer.Option("--csv", help="Print region,date,value as read, before repairs.")] = False,
    read: ReadOption = None,
    column: ColumnOption = None,
    only: OnlyOption = None,
) -> None:
    """Show how a source was read, and what is odd in it."""
    dataset = _open(source, _reading(signal, read, column, only))
    signal = dataset.find_signal(signal)
    chosen = dataset.find_regions(regions or dataset.panel.regions)
    if csv:
        table = dataset.panel.only(signal).select(chosen).to_frame()
        sys.stdout.write(to_csv(table.set_axis(["region", "date", "value"], axis="columns")))
        sys.stderr.writelines(f"{note}\n" for note in dataset.notes)
    else:
        sys.stdout.write(reports.inspection(dataset, signal, chosen))


@commands.command()
def models() -> None:
    """List the models, with the papers that they come from."""
    sys.stdout.write(reports.models())


@commands.command()
def reproduce(
    paper: Annotated[str, typer.Argument(metavar="PAPER", help="hong, ma, benyahia, pandianchery or li.")],
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder for results.csv and the figures.")],
    seeds: Annotated[int, typer.Option(min=1, max=100, help="Run this many, and give their mean and spread.")] = 1,
    experiments: Annotated[list[str] | None, typer.Option("--experiment", help="Only this one. Repeatable.")] = None,
    full: Annotated[bool, typer.Option("--full", help="The paper's whole schedule and search. Takes hours.")] = False,
    search: Annotated[str | None, typer.Option(metavar="N|grid", help="benyahia: search N settings, or all.")] = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Run a paper's experiments beside naive forecasts, and say which of its claims hold.

    If it is interrupted, run it again to go on.
    """
    with _progress(f"Reproducing {paper}") as progress:
        results = running.reproduce(
            paper,
            out,
            seeds=seeds,
            full=full,
            search=int(search) if search and search.isdecimal() else search,
            experiments=experiments or (),
            scheduler=scheduler,
            progress=progress,
        )
    sys.stdout.write(report(find_paper(paper), results))
    print(f"The results and figures are in {out}.", file=sys.stderr)


@sources.callback(invoke_without_command=True)
def list_sources(context: typer.Context) -> None:
    """List the sources, with their licences and what is stored."""
    if context.invoked_subcommand is None:
        sys.stdout.write(reports.catalog())


@sources.command()
def fetch(names: Annotated[list[str], typer.Argument(metavar="NAME...")]) -> None:
    """Download sources now, or refresh them. Those that they learn from come too."""
    for source in [find_source(name) for name in names]:
        with _progress(f"Downloading {source.name}") as progress:
            store.fetch(source, progress)
        print(f"{source.name}: {reports.holding(source)}")
        for note in _open(source.name).notes if source.donors else ():
            print(note, file=sys.stderr)


def _as_text(result: Forecast, dataset: Dataset, format: Format) -> str:
    if format is Format.TABLE:
        return reports.forecast_table(result)
    return to_csv(hubverse.to_hubverse(result, dataset) if format is Format.HUBVERSE else result.to_frame())


def _check_not_input(out: Path, *inputs: str | None) -> None:
    if out.exists() and any(name and Path(name).is_file() and out.samefile(name) for name in inputs):
        raise InputError(f"{out} is the input. Choose another --out.")


def _reading(signal: str | None, read: list[str] | None, columns: list[str] | None, only: list[str] | None) -> Reading:
    def pairs(texts: list[str] | None, splits_last: bool = False) -> dict[str, Any]:
        if bad := [text for text in texts or () if "=" not in text]:
            raise InputError(f"Write {bad[0]!r} as NAME=VALUE.")
        return dict((text.rsplit if splits_last else text.split)("=", 1) for text in texts or ())

    return Reading(**{"signal": signal, **pairs(read), "columns": pairs(columns, True), "only": pairs(only)})


def _open(source: str, reading: Reading | None = None) -> Dataset:
    with _progress(f"Downloading {source}") as progress:
        return open_dataset(source, progress, reading)


def _open_donors(donors: str | None) -> Dataset | str | None:
    return donors if donors is None or is_no_donors(donors) else _open(donors)


@contextmanager
def _progress(label: str) -> Iterator[Progress]:
    """A bar that appears with the first report, on a terminal only."""
    console = Console(stderr=True)
    bar = ProgressBar(console=console, transient=True, redirect_stdout=False)
    task = bar.add_task(label, total=1)

    def advance(share: float) -> None:
        if console.is_terminal:
            bar.start()
            bar.update(task, completed=share)

    try:
        yield advance
    finally:
        if console.is_terminal:
            bar.stop()


def main(arguments: list[str] | None = None) -> int:
    atexit.register(gc.freeze)  # or Python spends half a second collecting torch's objects on the way out
    do_without_triton()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # whatever the locale, as in files
    try:
        status = commands(arguments or sys.argv[1:] or ["--help"], prog_name="epivane", standalone_mode=False)
        sys.stdout.flush()
        return int(status or 0)
    except BrokenPipeError:  # the reader, such as `head`, has all it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except typer.TyperException as error:
        message, status = error.format_message(), 2
    except EpivaneError as error:
        message, status = str(error), 1
    except OSError as error:
        message, status = f"{error.filename or 'Output'}: {error.strerror}.", 1
    print("Error:", " ".join(message.split()), file=sys.stderr)
    return status
