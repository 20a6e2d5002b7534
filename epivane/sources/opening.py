"""From whatever a user names as a source to its data."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from epivane.core.errors import InputError
from epivane.core.names import match_name
from epivane.core.panel import Panel
from epivane.core.progress import Progress, ignore_progress
from epivane.sources.catalog import SERIES_SOURCES
from epivane.sources.dataset import NO_DONORS, Dataset
from epivane.sources.public import read_public
from epivane.sources.reading.choices import LOCAL, Reading, as_option
from epivane.sources.reading.columns import Table
lazy from epivane.sources.reading.files import from_file, from_frame
lazy from epivane.sources.reading.reader import read_table  # a public source need not wait for the reader to load

SourceLike = str | Path | pd.DataFrame | Panel | Dataset


def open_dataset(source: SourceLike, progress: Progress = ignore_progress, reading: Reading | None = None) -> Dataset:
    """A public source by name, a file by path, a frame or a panel. `reading` is for a file or a frame."""
    reading = reading or Reading()
    is_file = isinstance(source, str | Path) and source not in SERIES_SOURCES and Path(source).is_file()
    if is_file or isinstance(source, pd.DataFrame):
        found = read_table(open_table(source, reading.sheet), reading)  # type: ignore[arg-type]
        hints = (f"If {title}, give {as_option(answer)}." for title, answer in found.alternatives.items())
        return replace(found.dataset, notes=(*found.dataset.notes, *hints))
    if not isinstance(source, str | Path | Dataset | Panel):
        raise InputError(f"A source is a name, a file's path or a DataFrame, not a {type(source).__name__}.")
    if isinstance(source, str | Path) and (Path(source).suffix or len(Path(source).parts) > 1):
        raise InputError(f"There is no file {str(source)!r}.")
    if reading.changed(signal=None) != Reading():
        raise InputError("Options for reading apply to your own file or frame, not to a source that is already read.")
    if isinstance(source, str | Path):
        return read_public(SERIES_SOURCES[match_name(str(source), SERIES_SOURCES, "source")], progress)
    return Dataset.of(source) if isinstance(source, Panel) else source


def open_donors(dataset: Dataset, donors: SourceLike | None, progress: Progress = ignore_progress) -> Dataset | None:
    """Those that are named, or else the dataset's usual ones. "jhu:Tunisia+Algeria" is some of a source's regions."""
    if donors is None:
        return dataset.usual_donors
    name, _, regions = donors.partition(":") if isinstance(donors, str) else ("", "", "")
    if name.strip().casefold() == NO_DONORS:
        return None
    if regions and name.strip().casefold() in SERIES_SOURCES:
        return open_dataset(name, progress).narrowed(regions.split("+"))
    return open_dataset(donors, progress)


def open_table(source: str | Path | pd.DataFrame, sheet: str | None = None) -> Table:
    if isinstance(source, pd.DataFrame):
        return from_frame(source, LOCAL)
    path = Path(source)
    try:
        LOCAL.check("file_bytes", path.stat().st_size, path.name)
        return from_file(path.read_bytes(), path.name, sheet, LOCAL)
    except OSError as error:
        raise InputError(f"Cannot read {path.name}: {error.strerror}.") from error
