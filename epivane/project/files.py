"""A project file: JSON in gzip, whose checksum shows damage. It is data only."""

import gzip
import io
import json
import os
import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from epivane.core.errors import InputError
from epivane.core.paths import workspace
from epivane.project.contents import Project
from epivane.sources.reading.choices import LOCAL, Limits

FORMAT = 1
SUFFIX = "epivane"
_KIND = "epivane project"


def to_bytes(project: Project) -> bytes:
    document = {"kind": _KIND, "format": FORMAT, **project.model_dump(mode="json")}
    return gzip.compress(json.dumps(document, indent=1).encode(), compresslevel=3, mtime=0)


def from_bytes(content: bytes, name: str, limits: Limits = LOCAL) -> Project:
    try:
        with gzip.open(io.BytesIO(content)) as file:
            text = file.read(limits.file_bytes + 1)
        document = json.loads(text) if len(text) <= limits.file_bytes else None
    except OSError, EOFError, zlib.error, ValueError, RecursionError:
        raise InputError(f"{name} is damaged, or is not a project file.") from None
    limits.check("file_bytes", len(text), f"Once unpacked, {name}")
    if not isinstance(document, dict) or document.pop("kind", None) != _KIND:
        raise InputError(f"{name} is not a project file.")
    version = document.pop("format", None)
    if isinstance(version, int) and version > FORMAT:
        raise InputError(f"A newer epivane saved {name}, in format {version}. Upgrade epivane to open it.")
    if version != FORMAT:
        raise InputError(f"{name} is damaged: it has no format version.")
    try:
        project = Project(**document)
    except InputError as error:
        raise InputError(f"{name} is damaged: {error}") from None
    check_room(project, limits)
    try:
        _ = [upload.dataset for upload in project.uploads], [each.values for each in project.submissions]
    except ValueError as error:
        raise InputError(f"{name} is damaged: {error}") from None
    return project


def check_room(project: Project, limits: Limits) -> None:
    """It holds two of the largest tables."""
    replace(limits, values=2 * limits.values).check(
        "values", project.size, f"Work with {project.size:,} uploaded values"
    )


def read_project(path: Path) -> Project:
    with path.open("rb") as file:
        return from_bytes(file.read(LOCAL.file_bytes + 1), path.name)


def kept_path() -> Path:
    """Where `epivane app` keeps its user's work."""
    return workspace() / f"project.{SUFFIX}"


def read_kept() -> Project:
    return read_project(kept_path()) if kept_path().exists() else Project()


def change_kept(change: Callable[[Project], Project]) -> None:
    """Read, change and replace the file whole, so that neither two tabs nor a crash can lose anything."""
    path = kept_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        content, scratch = to_bytes(change(read_kept())), path.with_suffix(".new")
        with open(scratch, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
