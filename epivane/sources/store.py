"""The workspace's copy of each source: one DuckDB file, which is only ever replaced whole.

A download is built and checked in a scratch folder, then renamed into place. So readers need no lock, and
neither a bad download nor a killed process can harm what is stored.
"""

import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from epivane.core.errors import SourceError
from epivane.core.paths import SHIPPED_DATA, workspace
from epivane.core.progress import Progress, ignore_progress
from epivane.sources.catalog import Source
from epivane.sources.database import Connection, connect, sql
from epivane.sources.download import Receipt, download

FORMAT = 1
_SCRATCH_PREFIX = "download-"
_ABANDONED_AFTER = 3600  # seconds
_DOWNLOADING: dict[str, threading.Lock] = {}


class DamagedError(SourceError):
    """A stored file cannot be opened, so a new download may replace it."""


@dataclass(frozen=True)
class Stored:
    """What is held of a source, and where it came from."""

    fetched_at: datetime
    licence: str
    files: tuple[Receipt, ...]
    rows: int
    last_date: date | None


def stored_path(source: Source) -> Path:
    return workspace() / "sources" / f"{source.name}.duckdb"


def needs_download(source: Source) -> bool:
    return bool(source.files) and not stored_path(source).exists()


def describe(source: Source) -> Stored | None:
    if not stored_path(source).exists():
        return None
    with open_tables(source) as connection:
        return _describe(connection)


def fetch(source: Source, progress: Progress = ignore_progress) -> None:
    """Download, check and store a source, in place of any earlier copy."""
    if not source.files:
        return
    target = stored_path(source)
    previous = None
    with suppress(DamagedError):
        previous = describe(source)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(target.parent)
        with TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=target.parent) as scratch:
            receipts = download(source, Path(scratch), lambda share: progress(0.8 * share))
            _build(source, Path(scratch), receipts, previous).replace(target)
    except (OSError, duckdb.IOException, duckdb.FatalException) as error:
        raise SourceError(
            f"Cannot store {source.name} in the workspace ({getattr(error, 'strerror', 'a write failed')}). "
            "Free some space, or set EPIVANE_HOME to a folder that can be written."
        ) from error
    progress(1)


def fetch_if_missing(source: Source, progress: Progress = ignore_progress) -> None:
    """Of many viewers who come at once, one downloads it."""
    if needs_download(source):
        with _DOWNLOADING.setdefault(source.name, threading.Lock()):
            if needs_download(source):
                fetch(source, progress)


@contextmanager
def open_tables(source: Source, progress: Progress = ignore_progress) -> Iterator[Connection]:
    """A source's tables, downloaded first if need be."""
    if not source.files:
        with connect() as connection:
            _import(connection, source, SHIPPED_DATA)
            yield connection
        return
    fetch_if_missing(source, progress)
    try:
        with connect(stored_path(source)) as connection:
            [(version,)] = connection.execute("SELECT format FROM source").fetchall()
            if version > FORMAT:
                raise SourceError(f"A newer epivane stored {source.name}. Upgrade epivane to open it.")
            yield connection
    except duckdb.Error as error:
        raise DamagedError(
            f"The stored copy of {source.name} cannot be read. Run: epivane sources fetch {source.name}"
        ) from error


def _import(connection: Connection, source: Source, folder: Path) -> None:
    connection.execute("SET VARIABLE folder = ?", [str(folder)])
    connection.execute(sql("schema"))
    for script in source.import_scripts:
        connection.execute(sql(f"import/{script}"))


def _build(source: Source, folder: Path, receipts: list[Receipt], previous: Stored | None) -> Path:
    path = folder / "built.duckdb"
    with connect(path, write=True) as connection:
        try:
            _import(connection, source, folder)
        except (duckdb.ProgrammingError, duckdb.DataError, duckdb.IntegrityError) as error:
            raise _rejection(source, "a file is cut off, or lacks the publisher's columns and values") from error
        now = datetime.now(UTC).replace(tzinfo=None)
        connection.execute("INSERT INTO source VALUES (?, ?, ?, ?)", [FORMAT, source.name, source.licence, now])
        connection.executemany("INSERT INTO files VALUES (?, ?, ?, ?)", [astuple(each) for each in receipts])
        if fault := _fault(connection, source, previous):
            raise _rejection(source, fault)
        connection.execute("CHECKPOINT")
    return path


def _fault(connection: Connection, source: Source, previous: Stored | None) -> str | None:
    built = _describe(connection)
    if len({file.sha256 for file in built.files}) < len(built.files):
        return "two of its files are the same"
    # A live publisher may be a few weeks behind for one region.
    [(first, last)] = connection.execute("SELECT min(date), max(date) FROM published").fetchall()
    settings = {"days": source.step.days, "lag": 28 if source.live else 0, "first": first, "last": last}
    checks = connection.execute(sql("check"), settings).fetchall() if first else []
    counts = source.signals.keys() - source.levels  # a level may be derived, and not published
    if source.signals and (not checks or counts - {signal for signal, *_ in checks}):
        return "a file holds no rows for the known regions"
    for signal, repeats, filled, known, regions in checks:
        if repeats:
            return f"it gives {signal} twice for the same place and date"
        if regions < source.regions:
            return f"{signal} runs to the end for only {regions} of {source.regions} regions"
        if filled < 0.98 or not known:
            return f"rows of {signal} are missing"
    if previous and (built.rows < previous.rows or (built.last_date or date.min) < (previous.last_date or date.min)):
        return f"it holds less than the stored copy; to take it anyway, delete {stored_path(source).name}"
    return None


def _rejection(source: Source, fault: str) -> SourceError:
    return SourceError(f"The download of {source.name} was not stored: {fault}. Try again, or check the mirror.")


def _describe(connection: Connection) -> Stored:
    [(fetched_at, licence)] = connection.execute("SELECT fetched_at, licence FROM source").fetchall()
    [(rows, last_date)] = connection.execute("SELECT count(*), max(date) FROM published").fetchall()
    files = tuple(Receipt(*row) for row in connection.execute("FROM files").fetchall())
    return Stored(fetched_at.replace(tzinfo=UTC), licence, files, rows, last_date)


def _remove_abandoned(folder: Path) -> None:
    for scratch in folder.glob(f"{_SCRATCH_PREFIX}*"):
        with suppress(FileNotFoundError):  # another process has just finished with it
            if time.time() - scratch.stat().st_mtime > _ABANDONED_AFTER:
                shutil.rmtree(scratch, ignore_errors=True)
