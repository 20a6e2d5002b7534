import os
from pathlib import Path

import pytest

MIRROR = os.environ.get("EPIVANE_MIRROR")
MIRROR = Path(MIRROR).resolve() if MIRROR and Path(MIRROR).is_dir() else None


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """An empty workspace and an empty mirror, so that no test reaches a publisher or the user's files."""
    monkeypatch.setenv("EPIVANE_HOME", str(tmp_path / "workspace"))
    monkeypatch.setenv("EPIVANE_MIRROR", str(tmp_path / "no-mirror"))
    return tmp_path / "workspace"


@pytest.fixture(autouse=True)
def one_core(monkeypatch):
    """Models that record what they are shown must run in this process. test_spreading.py lifts this."""
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")


@pytest.fixture(scope="session")
def mirror():
    if MIRROR is None:
        pytest.skip("needs EPIVANE_MIRROR set to a folder of the publishers' files")
    return MIRROR


@pytest.fixture(scope="session")
def shared_workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("workspace")


@pytest.fixture
def real_data(mirror, shared_workspace, monkeypatch):
    monkeypatch.setenv("EPIVANE_HOME", str(shared_workspace))
    monkeypatch.setenv("EPIVANE_MIRROR", str(mirror))


@pytest.fixture(scope="session")
def hub_rounds(mirror):
    if not (mirror.parent / "replay").is_dir():
        pytest.skip("needs a folder 'replay' of hub rounds beside the mirror")
    return mirror.parent / "replay"


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter.stats.get("skipped"):
        reporter.write_line("\nIn CI a skipped test is a failure.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
