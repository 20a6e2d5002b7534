import pytest

from benchmarks.server import SHARED_APP, find_chromium, serve
from epivane.core.paths import APP_ROOT


@pytest.fixture(scope="package")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not find_chromium():
        pytest.skip("needs Chromium or Chrome on the PATH")
    playwright.expect.set_options(timeout=60_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=find_chromium())


@pytest.fixture
def expect(browser):
    return pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def page(browser):
    """West of Greenwich, where a date taken for midnight UTC would show as the day before."""
    context = browser.new_context(viewport={"width": 1440, "height": 1600}, timezone_id="America/Los_Angeles")
    context.set_default_timeout(60_000)
    page = context.new_page()
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    yield page
    context.close()
    assert [url for url in addresses if url.startswith("http") and "//127.0.0.1:" not in url] == []


@pytest.fixture(scope="module")
def offline(browser, tmp_path_factory):
    with serve(tmp_path_factory.mktemp("offline"), tmp_path_factory.mktemp("empty")) as address:
        yield address


@pytest.fixture(scope="module")
def online(browser, mirror, shared_workspace):
    with serve(shared_workspace, mirror) as address:
        yield address


@pytest.fixture(scope="module")
def shared(browser, mirror, tmp_path_factory):
    with serve(tmp_path_factory.mktemp("shared"), mirror, SHARED_APP, APP_ROOT) as address:
        yield address
