"""`epivane app` holds one person's files."""

from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

from benchmarks.server import serve

HANDSHAKE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}


def test_a_session_opens_only_under_a_name_of_loopback(tmp_path):
    with serve(tmp_path / "cold", tmp_path / "empty") as address:
        port, statuses = urlsplit(address).port, []
        for name in ("127.0.0.1", "localhost", "elsewhere.invalid"):
            with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
                claimed = {"Host": f"{name}:{port}", "Origin": f"http://{name}:{port}"}
                connection.request("GET", "/_stcore/stream", headers=HANDSHAKE | claimed)
                statuses.append(connection.getresponse().status)
    assert statuses == [101, 101, 403]
