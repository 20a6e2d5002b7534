"""The results of finished jobs, kept in a folder until the whole run is done, so that it can go on where it stopped.

Each is a JSON file named for its job and for epivane's code, so no other run can take it for its own.
"""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import lightning_modules

FOLDER = ".unfinished"
_SUFFIX = ".job"


@dataclass(frozen=True)
class Journal[Value]:
    folder: Path | None  # None keeps nothing
    to_json: Callable[[Value], Any]  # gives None for what cannot be kept
    from_json: Callable[[Any], Value]

    def find(self, job: str) -> Value | None:
        if self.folder:
            with suppress(FileNotFoundError, ValueError):  # a file that a crash cut short is no JSON
                return self.from_json(json.loads((self.folder / _name(job)).read_bytes()))
        return None

    def keep(self, job: str, value: Value) -> None:
        if self.folder and (document := self.to_json(value)) is not None:
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / _name(job)).write_text(json.dumps(document), encoding="utf-8")


def clear(folder: Path) -> None:
    """Call once the results are safely written."""
    for path in folder.glob(f"*{_SUFFIX}"):
        path.unlink(missing_ok=True)
    with suppress(OSError):
        folder.rmdir()


def _name(job: str) -> str:
    return hashlib.sha256(_code() + job.encode()).hexdigest()[:32] + _SUFFIX


@cache
def _code() -> bytes:
    packages = (Path(__file__).parents[1], Path(lightning_modules.__file__).parent)
    paths = sorted(path for package in packages for path in package.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).digest()
