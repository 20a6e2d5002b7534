"""The product works once installed, far from its checkout."""

import shutil
import subprocess
import sys

import pytest

from benchmarks.server import copy_checkout, serve


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, tmp_path_factory):
    """A folder that holds the installed package. Its dependencies are this environment's."""
    pytest.importorskip("hatch_requirements_txt")
    if not shutil.which("git"):
        pytest.skip("needs git")
    folder = tmp_path_factory.mktemp(request.param)
    copy, pip = folder / "copy", [sys.executable, "-m", "pip", "--quiet"]
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    copy_checkout(copy)
    if request.param == "git":
        author = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
        for command in (["init"], ["add", "."], [*author, "commit", "--message=test"]):
            subprocess.run(["git", *command], cwd=copy, check=True, capture_output=True)
        package = f"git+{copy.as_uri()}"
    else:
        subprocess.run([*pip, "wheel", *offline, "--wheel-dir", folder, copy], check=True)
        [package] = folder.glob("*.whl")
    subprocess.run([*pip, "install", *offline, "--target", folder / "site", package], check=True)
    return folder / "site"


def test_the_forecast_command(installed, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(installed))
    where = "from epivane.core.paths import APP_ROOT; print(APP_ROOT)"
    assert subprocess.check_output([sys.executable, "-c", where], cwd=tmp_path, text=True).startswith(str(installed))
    command = [installed / "bin" / "epivane", "forecast", "sample", "--region", "Ohio", "--format", "csv"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (len(result.stdout.splitlines()), result.stderr) == (1 + 4 * 23, "")


def test_the_brief_has_its_template(installed, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(installed))
    command = [installed / "bin" / "epivane", "report", "sample", "--model", "baseline", "--out", "brief.html"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert "Track record" in (tmp_path / "brief.html").read_text("utf-8")


def test_the_app_with_its_theme_and_map(installed, tmp_path, page, expect):
    command = (installed / "bin" / "epivane", "app", "--no-browser", "--port")
    with serve(tmp_path / "cold", tmp_path / "empty", command, tmp_path, PYTHONPATH=str(installed)) as address:
        page.goto(f"{address}?source=sample")
        expect(page.locator("path[aria-label*='Region: Texas']")).to_be_visible()
        expect(page.get_by_test_id("stApp")).to_have_css("color", "rgb(27, 36, 48)")
