"""DuckDB connections, and the SQL files."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import duckdb

Connection = duckdb.DuckDBPyConnection


def sql(name: str) -> str:
    return (files(__package__) / "sql" / f"{name}.sql").read_text(encoding="utf-8")


@contextmanager
def connect(path: Path | None = None, *, write: bool = False) -> Iterator[Connection]:
    """A private database, with the file at `path` in use if one is given.

    Nothing is shared between threads, no file stays open, and nothing spills to disk.
    """
    with duckdb.connect(config={"temp_directory": "", "autoinstall_known_extensions": False}) as connection:
        connection.execute("SET enable_progress_bar = false")
        if path:
            quoted = str(path).replace("'", "''")  # ATTACH takes no parameters
            connection.execute(f"ATTACH '{quoted}' AS stored {'' if write else '(READ_ONLY)'}; USE stored")
        yield connection
