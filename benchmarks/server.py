"""The app in a process of its own, and Chromium to look at it. The browser tests use this too."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from epivane.core.paths import APP_ROOT

EPIVANE_APP = (sys.executable, "-m", "epivane", "app", "--no-browser", "--port")
SHARED_APP: tuple[str, ...] = (sys.executable, "-m", "streamlit", "run", "app.py", "--server.headless=true")
SHARED_APP += ("--server.address=127.0.0.1", "--server.port")


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def serve(
    workspace: Path,
    mirror: Path | str,
    command: Sequence[str | Path] = EPIVANE_APP,
    folder: Path | None = None,
    **environment: str,
) -> Iterator[str]:
    """The address of a cold server. `command` is given the port. A traceback in its log is an error."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    workspace.mkdir(exist_ok=True)
    log = workspace / f"server-{port}.log"
    environment = os.environ | {"EPIVANE_HOME": str(workspace), "EPIVANE_MIRROR": str(mirror)} | environment
    with (
        log.open("w") as output,
        subprocess.Popen([*command, str(port)], env=environment, cwd=folder, stdout=output, stderr=output) as process,
    ):
        try:
            deadline = time.monotonic() + 60
            while not _listening(port):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}/"
        finally:
            process.terminate()
    assert "Traceback" not in log.read_text(), log.read_text()


def processes_of(address: str) -> list[psutil.Process]:
    """The server that `serve` started there, and then all that it has started."""
    [server] = [child for child in psutil.Process().children() if str(urlsplit(address).port) in _words(child)]
    return [server, *server.children(recursive=True)]


def _words(process: psutil.Process) -> list[str]:
    with suppress(psutil.Error):
        return process.cmdline()
    return []


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def copy_checkout(folder: Path) -> None:
    left_out = shutil.ignore_patterns(".venv", ".peers", ".server", ".git", "__pycache__", ".*_cache")
    shutil.copytree(APP_ROOT, folder, ignore=left_out)
