"""Copying a source's files from their publisher, or from the mirror that stands in for it."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

lazy import requests  # slow to import, and most runs download nothing

from epivane.core.errors import SourceError
from epivane.core.progress import Progress
from epivane.sources.catalog import PublishedFile, Source

LARGEST_FILE = 100_000_000  # bytes; the largest real one has 5 million
TIMEOUTS = (4, 20)  # seconds to connect, and between pieces
_PIECE = 1 << 16


@dataclass(frozen=True)
class Receipt:
    name: str
    address: str  # the publisher's, whichever copy was read
    sha256: str
    size: int


def mirror() -> str | None:
    return os.environ.get("EPIVANE_MIRROR") or None


def download(source: Source, folder: Path, progress: Progress) -> list[Receipt]:
    receipts = []
    for done, file in enumerate(source.files):
        content = bytearray()
        try:
            for piece, expected in _pieces(file):
                content += piece
                if len(content) > LARGEST_FILE:
                    raise SourceError(f"{file.name} is over {LARGEST_FILE:,} bytes, so it is the wrong file.")
                progress((done + min(len(content) / expected, 1)) / len(source.files))
        except OSError as error:  # requests' errors are OSErrors too
            raise SourceError(_unreachable(source, file, error)) from error
        (folder / file.name).write_bytes(content)
        receipts.append(Receipt(file.name, file.address, hashlib.sha256(content).hexdigest(), len(content)))
    return receipts


def _pieces(file: PublishedFile) -> Iterator[tuple[bytes, int]]:
    """Pieces of the file, each with the size that the whole is expected to have."""
    place = mirror()
    if place and urlsplit(place).scheme not in ("http", "https"):
        path = Path(place).expanduser() / file.mirror_path
        with path.open("rb") as stream:
            while piece := stream.read(_PIECE):
                yield piece, path.stat().st_size
        return

    address = f"{place.rstrip('/')}/{file.mirror_path}" if place else file.address
    with requests.get(address, stream=True, timeout=TIMEOUTS) as response:
        response.raise_for_status()
        for piece in response.iter_content(_PIECE):
            yield piece, int(response.headers.get("Content-Length", 5_000_000))


def _unreachable(source: Source, file: PublishedFile, error: OSError) -> str:
    # The mirror's address is left out: it may hold a password, and strangers may read this message.
    if isinstance(error, FileNotFoundError):
        cause = "no such file"
    elif (response := getattr(error, "response", None)) is not None:
        cause = f"HTTP {response.status_code}"
    else:
        cause = error.strerror or "the connection failed or was cut off"
    return (
        f"Cannot get {source.name} from {'the mirror' if mirror() else 'its publisher'} ({cause}). "
        f"Try again, or save {file.address} as {file.mirror_path} under the folder or URL that "
        "EPIVANE_MIRROR names. The source 'sample' needs no download."
    )
