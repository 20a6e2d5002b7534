"""The options that commands share, and the data that they name."""

from typing import Annotated, Any

import typer

from epivane.cli.progress import progress_bar
from epivane.core.errors import InputError
from epivane.sources.catalog import SERIES_SOURCES
from epivane.sources.dataset import NO_DONORS, Dataset
from epivane.sources.opening import open_dataset, open_donors
from epivane.sources.reading.choices import ROLES, Reading

SourceArgument = Annotated[
    str,
    typer.Argument(metavar="SOURCE", help=f"{', '.join(SERIES_SOURCES)}, or the path of a CSV, Excel or Parquet file."),
]
SignalOption = Annotated[str | None, typer.Option(help="What is counted. Default: cases, or the only one.")]
RegionOption = Annotated[list[str] | None, typer.Option("--region", help="Repeat for several. Default: all.")]
DonorsOption = Annotated[
    str | None,
    typer.Option(help="A source to learn from too, as jhu or jhu:Tunisia+Algeria, or none. Default: ili for flu."),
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


def as_reading(
    signal: str | None, read: list[str] | None, columns: list[str] | None, only: list[str] | None
) -> Reading:
    def pairs(texts: list[str] | None, splits_last: bool = False) -> dict[str, Any]:
        if bad := [text for text in texts or () if "=" not in text]:
            raise InputError(f"Write {bad[0]!r} as NAME=VALUE.")
        return dict((text.rsplit if splits_last else text.split)("=", 1) for text in texts or ())

    return Reading(**{"signal": signal, **pairs(read), "columns": pairs(columns, True), "only": pairs(only)})


def fetch_dataset(source: str, reading: Reading | None = None) -> Dataset:
    with progress_bar(f"Downloading {source}") as progress:
        return open_dataset(source, progress, reading)


def fetch_donors(dataset: Dataset, donors: str | None) -> Dataset | str:
    with progress_bar(f"Downloading {donors}") as progress:
        return open_donors(dataset, donors, progress) or NO_DONORS
