"""The commands."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from epivane import api
from epivane.analysis.comparison import MODELS_COMPARED
from epivane.analysis.scenarios.scenario import Scenario
from epivane.analysis.scenarios.what_if import WhatIf
from epivane.cli import reports
from epivane.cli.files import BACKTEST_FILES, Format, check_not_input, write_backtest, write_forecast
from epivane.cli.options import (
    AsOfOption,
    ColumnOption,
    DonorsOption,
    HorizonOption,
    ModelOption,
    OnlyOption,
    ReadOption,
    RegionOption,
    SchedulerOption,
    SignalOption,
    SourceArgument,
    StepOption,
    as_reading,
    fetch_dataset,
    fetch_donors,
)
from epivane.cli.progress import progress_bar
from epivane.core.errors import EpivaneError, InputError
from epivane.core.export import to_csv
from epivane.core.steps import DEFAULT_HORIZON
from epivane.evaluation import journal
from epivane.evaluation.rounds import REFIT_EVERY
from epivane.evaluation.submissions import files_among
from epivane.models.catalog import DEFAULT_MODEL
from epivane.sources import store
from epivane.sources.catalog import find_source
lazy from epivane.brief import brief, for_regions
lazy from epivane.papers import running
lazy from epivane.papers.catalog import find_paper
lazy from epivane.papers.results import report
lazy from epivane.project.contents import Project
lazy from epivane.project.files import kept_path, read_kept, read_project
lazy from epivane.ui.launch import launch

program = typer.Typer(add_completion=False, help="Outbreak forecasts with honest intervals.")
sources = typer.Typer()
program.add_typer(sources, name="sources")


@program.command()
def app(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="Default: 8501, or the next free.")] = None,
    browser: Annotated[bool, typer.Option(help="Open the app in your browser.")] = True,
) -> None:
    """Start the app, on this computer only."""
    launch(port, browser)


@program.command()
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
        check_not_input(out, source, donors)
    elif format is Format.XLSX:
        raise InputError("A workbook needs --out FILE.xlsx.")
    dataset = fetch_dataset(source, as_reading(signal, read, column, only))
    lenders = fetch_donors(dataset, donors)
    with progress_bar("Training") as progress:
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
    write_forecast(result, dataset, format, out)
    for note in reports.forecast_notes(dataset, result):
        print(note, file=sys.stderr)


@program.command("report")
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
    check_not_input(out, source, donors, str(project or kept_path()))
    if not out.parent.is_dir():
        raise InputError(f"There is no folder {out.parent}.")
    work = read_project(project) if project else read_kept() if scenario else Project()
    dataset = fetch_dataset(source, as_reading(signal, read, column, only))
    lenders = fetch_donors(dataset, donors)
    situation = api.situation(dataset, signal=signal, as_of=as_of, step=step, horizon=horizon, donors=lenders)
    saved = work.scenario_for(scenario, situation) if scenario else None
    chosen = dataset.find_regions(regions or [saved.region if saved else dataset.default_region])
    study = WhatIf(situation, saved.scenario if saved else Scenario(), model=model, threshold=threshold)
    with progress_bar("Training") as progress:
        outcomes = for_regions(study, chosen, progress)
    out.write_text(brief(outcomes, work.annotations if project else ()), encoding="utf-8")
    for note in (*reports.source_notes(dataset), f"The brief is in {out}."):
        print(note, file=sys.stderr)


@program.command()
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
    files = files_among(forecasts or ())
    for name in BACKTEST_FILES:
        check_not_input(out / name, source, donors, *map(str, files))
    dataset = fetch_dataset(source, as_reading(signal, read, column, only))
    study = api.comparison(
        dataset,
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
        donors=fetch_donors(dataset, donors),
    )
    rounds, blocks = study.rounds, []
    study.jobs()  # an unknown model is refused before the folder is made
    out.mkdir(parents=True, exist_ok=True)
    with progress_bar("Backtesting") as progress:
        for block in study.parts(progress, scheduler=scheduler, journal=out / journal.FOLDER):
            blocks.append(block)
            print(reports.block_note(rounds, block), file=sys.stderr)
    result = study.result(blocks)
    write_backtest(study, result, out)
    journal.clear(out / journal.FOLDER)
    sys.stdout.write(reports.leaderboard(result))
    left_out = dict.fromkeys(f"{each.model}: {note}" for each in study.submissions for note in each.notes)
    for note in (*rounds.dataset.notes, *left_out, f"The forecasts and scores are in {out}."):
        print(note, file=sys.stderr)
    if unscored := list(result.scores.loc[result.scores["forecasts"] == 0, "model"]):
        raise EpivaneError(f"No forecast could be scored for {', '.join(unscored)}. See failures.csv.")


@program.command()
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
    dataset = fetch_dataset(source, as_reading(signal, read, column, only))
    signal = dataset.find_signal(signal)
    chosen = dataset.find_regions(regions or dataset.panel.regions)
    if csv:
        table = dataset.panel.only(signal).select(chosen).to_frame()
        sys.stdout.write(to_csv(table.set_axis(["region", "date", "value"], axis="columns")))
        sys.stderr.writelines(f"{note}\n" for note in dataset.notes)
    else:
        sys.stdout.write(reports.inspection(dataset, signal, chosen))


@program.command()
def models() -> None:
    """List the models, with the papers that they come from."""
    sys.stdout.write(reports.models())


@program.command()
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
    with progress_bar(f"Reproducing {paper}") as progress:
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
        with progress_bar(f"Downloading {source.name}") as progress:
            store.fetch(source, progress)
        print(f"{source.name}: {reports.holding(source)}")
        for note in fetch_dataset(source.name).notes if source.donors else ():
            print(note, file=sys.stderr)
