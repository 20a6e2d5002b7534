"""A user's CSV file, with any usual separator and any lines above its header."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd

from epivane.core.arrays import Floats
from epivane.core.errors import InputError
from epivane.sources.dataset import Dataset
from epivane.sources.tables import SHAPE, read_frame

LARGEST_FILE = 200_000_000  # bytes
_LINES_SEARCHED = 50


def read_file(path: Path) -> Dataset:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"{path.name} is larger than the limit of {LARGEST_FILE // 10**6} MB.")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path.name}: {error.strerror}.") from error
    return read_counts(content, path.name)


def read_rows(content: bytes, name: str, shape: str) -> pd.DataFrame:
    """Cells as text, under their header. `shape` says what the file should hold."""
    try:
        table, separator = _from_header(io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read(), shape)
        rows = pd.read_csv(io.StringIO(table), sep=separator, header=None, dtype="str", na_filter=False)
    except UnicodeError as error:
        raise InputError(f"{name} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    except (csv.Error, pd.errors.ParserError) as error:
        raise InputError(f"Cannot read {name}: {' '.join(str(error).split())}") from error
    return rows.iloc[1:].set_axis(list(rows.iloc[0]), axis="columns")


def read_counts(content: bytes, name: str) -> Dataset:
    dataset = read_frame(read_rows(content, name, SHAPE))
    for signal, values in dataset.panel.values.items():
        if signal not in dataset.totals and not signal.casefold().startswith("new") and _never_falls(values):
            raise InputError(
                f"{signal!r} hardly ever falls, so it may be a running total. Name the column "
                f"cumulative_{signal} if it is, or new_{signal} if it is not."
            )
    return dataset


def _from_header(text: str, shape: str) -> tuple[str, str]:
    """The text from the line that names a `date` column, and that line's separator."""
    lines = text.split("\n", _LINES_SEARCHED)
    for number, line in enumerate(lines[:_LINES_SEARCHED]):
        for separator in ",;\t|":
            names = [name.strip().casefold() for name in next(csv.reader([line], delimiter=separator))]
            if "date" in names and len(names) > 1:
                return "\n".join(lines[number:]), separator
    raise InputError(f"The file has no date column. {shape}")


def _never_falls(values: Floats) -> bool:
    changes = np.diff(values)
    rises, falls = (changes > 0).sum(), (changes < 0).sum()
    return bool(rises >= 10 and falls <= 0.03 * rises)
