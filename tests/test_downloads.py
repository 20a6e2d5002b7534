import hashlib
import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import epivane
from epivane.core.errors import SourceError
from epivane.sources import download, store
from epivane.sources.catalog import SOURCES
from epivane.sources.database import connect
from tests.invented import FLU_COUNTS, FLU_PLACES, flu_files

FLU = SOURCES["flu"]


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests += 1
        body = server.files.get(self.path[1:])
        if body is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if server.fault else body)
        if server.fault == "stall":
            server.stalled.set()
            server.released.wait(30)

    def log_message(self, *_):
        pass


@pytest.fixture
def publisher(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.files, server.fault, server.requests = flu_files(20), None, 0
        server.stalled, server.released = threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("EPIVANE_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        yield server
        server.released.set()
        server.shutdown()


def weeks_stored():
    return len(epivane.load("flu").dates)


def test_first_use_downloads_once_and_records_where_from(publisher):
    assert weeks_stored() == weeks_stored() == 20
    assert publisher.requests == 2 + 2  # its two files, and a try each time for its donors, which this server lacks
    stored = store.describe(FLU)
    assert stored.licence == "MIT"
    assert abs(datetime.now(UTC) - stored.fetched_at).total_seconds() < 600
    assert stored.files[0].address == FLU.files[0].address
    assert stored.files[0].sha256 == hashlib.sha256(publisher.files[FLU_COUNTS]).hexdigest()


def test_a_refresh_brings_new_weeks_and_reports_progress(publisher):
    store.fetch(FLU)
    publisher.files = flu_files(200)
    shares = []
    store.fetch(FLU, shares.append)
    assert weeks_stored() == 200
    assert len(shares) > 4
    assert shares == sorted(shares)
    assert shares[-1] == 1


def lines(body):
    return body.splitlines(keepends=True)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda body: b"<html><body>Sign in to this network</body></html>",
        lambda body: b"",
        lambda body: bytes(range(256)) * 9,
        lambda body: lines(body)[0],
        lambda body: b"".join(lines(body)[:-40]),
        lambda body: b"".join(lines(body)[::2]),
        lambda body: body[:-20],
        lambda body: body.replace(b",103,", b",many,"),
        lambda body: body + lines(body)[5],
        lambda body: flu_files(25)[FLU_PLACES],
        lambda body: None,
    ],
    ids=[
        "web page", "empty", "binary", "header only", "cut at a row", "rows missing", "cut in a row",
        "text count", "repeated row", "another file", "404",
    ],
)  # fmt: skip
@pytest.mark.parametrize("stored_before", [False, True])
def test_a_wrong_download_is_refused_and_harms_nothing(publisher, workspace, spoil, stored_before):
    if stored_before:
        store.fetch(FLU)
    before = {path.name: path.read_bytes() for path in workspace.glob("sources/*")}
    publisher.files[FLU_COUNTS] = spoil(flu_files(25)[FLU_COUNTS])
    with pytest.raises(SourceError, match=r"was not stored|Cannot get flu"):
        store.fetch(FLU)
    assert {path.name: path.read_bytes() for path in workspace.glob("sources/*")} == before


def test_an_older_copy_does_not_replace_a_newer_one(publisher):
    store.fetch(FLU)
    publisher.files = flu_files(15)
    with pytest.raises(SourceError, match="less than the stored copy"):
        store.fetch(FLU)
    assert weeks_stored() == 20


@pytest.mark.parametrize("fault", ["cut", "stall"])
def test_a_broken_connection_leaves_the_stored_copy(publisher, monkeypatch, fault):
    store.fetch(FLU)
    monkeypatch.setattr(download, "TIMEOUTS", (4, 0.5))
    publisher.files, publisher.fault = flu_files(25), fault
    with pytest.raises(SourceError, match="Cannot get flu"):
        store.fetch(FLU)
    assert weeks_stored() == 20


def test_a_process_killed_while_downloading_leaves_the_stored_copy(publisher, workspace):
    store.fetch(FLU)
    publisher.files, publisher.fault = flu_files(25), "stall"
    with subprocess.Popen([sys.executable, "-m", "epivane", "sources", "fetch", "flu"]) as process:
        assert publisher.stalled.wait(60)
        process.kill()
    assert weeks_stored() == 20

    [abandoned] = workspace.glob("sources/download-*")
    os.utime(abandoned, (0, 0))
    publisher.fault = None
    store.fetch(FLU)
    assert weeks_stored() == 25
    assert not abandoned.exists()


def test_readers_are_not_disturbed_by_refreshes(publisher):
    store.fetch(FLU)
    publisher.files = flu_files(25)
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda turn: weeks_stored() if turn % 5 else store.fetch(FLU), range(30)))
    assert set(results) <= {None, 20, 25}
    assert weeks_stored() == 25


def test_an_unreachable_source_says_how_to_supply_it_and_the_sample_still_works(monkeypatch, workspace):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("EPIVANE_MIRROR", f"http://user:secret@127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(SourceError, match=r"save https://.* as cdcepi/.*EPIVANE_MIRROR") as raised:
            epivane.load("flu")
    assert "secret" not in str(raised.value)
    assert len(epivane.load("sample").regions) == 51


def test_a_damaged_store_says_what_to_do_and_a_fetch_mends_it(publisher):
    store.fetch(FLU)
    store.stored_path(FLU).write_bytes(b"not a database" * 1000)
    with pytest.raises(SourceError, match="epivane sources fetch flu"):
        weeks_stored()
    store.fetch(FLU)
    assert weeks_stored() == 20


def test_a_newer_format_is_neither_read_nor_overwritten(publisher):
    store.fetch(FLU)
    with connect(store.stored_path(FLU), write=True) as connection:
        connection.execute("UPDATE source SET format = format + 1")
    for action in (weeks_stored, lambda: store.fetch(FLU)):
        with pytest.raises(SourceError, match="Upgrade epivane"):
            action()


def test_a_workspace_that_cannot_be_written_is_named(publisher, workspace):
    workspace.write_text("a file, not a folder")
    with pytest.raises(SourceError, match="EPIVANE_HOME"):
        weeks_stored()


def test_a_workspace_may_have_any_name(publisher, monkeypatch, tmp_path):
    monkeypatch.setenv("EPIVANE_HOME", str(tmp_path / "l'été [2021]"))
    assert weeks_stored() == 20
