"""From whatever a user names as a source to its data."""

from pathlib import Path

import pandas as pd

from epivane.core.errors import InputError
from epivane.core.names import match_name
from epivane.core.panel import Panel
from epivane.core.progress import Progress, ignore_progress
from epivane.sources.catalog import SERIES_SOURCES
from epivane.sources.csv_file import read_file
from epivane.sources.dataset import Dataset
from epivane.sources.public import read_public
from epivane.sources.tables import read_frame

SourceLike = str | Path | pd.DataFrame | Panel | Dataset


def open_dataset(source: SourceLike, progress: Progress = ignore_progress) -> Dataset:
    """A public source by name, a CSV file by path, a frame or a panel."""
    if isinstance(source, Dataset):
        return source
    if isinstance(source, Panel):
        return Dataset.of(source)
    if isinstance(source, pd.DataFrame):
        return read_frame(source)
    if not isinstance(source, str | Path):
        raise InputError(f"A source is a name, a file's path or a DataFrame, not a {type(source).__name__}.")
    path = Path(source)
    if source not in SERIES_SOURCES and path.is_file():
        return read_file(path)
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"There is no file {str(source)!r}.")
    return read_public(SERIES_SOURCES[match_name(str(source), SERIES_SOURCES, "source")], progress)
