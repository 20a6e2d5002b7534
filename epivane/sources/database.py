"""DuckDB connections, and the SQL files."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import duckdb

Connection = duckdb.DuckDBPyConnection

# Importing or reading a source takes over 100 MB, so viewers take turns, and DuckDB hands its memory back at once.
_ONE_AT_A_TIME = threading.RLock()
_SETTINGS: dict[str, Any] = {
    "temp_directory": "",
    "autoinstall_known_extensions": False,
    "allocator_flush_threshold": "4MB",
    "allocator_bulk_deallocation_flush_threshold": "4MB",
    "threads": 2,
}


def sql(name: str) -> str:
    return (files(__package__) / "sql" / f"{name}.sql").read_text(encoding="utf-8")


@contextmanager
def connect(path: Path | None = None, *, write: bool = False) -> Iterator[Connection]:
    """A private database, with the file at `path` in use if one is given.

    Nothing is shared between threads, no file stays open, and nothing spills to disk.
    """
    with _ONE_AT_A_TIME, duckdb.connect(config=_SETTINGS) as connection:
        connection.execute("SET enable_progress_bar = false")
        if path:
            quoted = str(path).replace("'", "''")  # ATTACH takes no parameters
            connection.execute(f"ATTACH '{quoted}' AS stored {'' if write else '(READ_ONLY)'}; USE stored")
        yield connection
