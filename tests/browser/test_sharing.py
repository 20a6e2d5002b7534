"""Annotations, uploads, share links and project files, between viewers and across restarts."""

import re

import pytest

import epivane
from benchmarks.server import SHARED_APP, serve
from epivane.core.paths import APP_ROOT
from tests.browser.test_pages import choose, settled, switch
from tests.browser.test_question_pages import OHIO, enter_date, expect_answer
from tests.browser.test_study_pages import answer, downloaded, figure
from tests.invented import flu_files, frame, waves

TEXT = "**Lab** <img src=x> [down](http://example.org) :red[x] $a$"
TABLE = frame(waves(2, 60)).replace({"R0": "Secret ward", "R1": "*B*"})


@pytest.fixture(scope="module")
def shared(browser, tmp_path_factory):
    """As on a public server."""
    workspace = tmp_path_factory.mktemp("shared")
    with serve(workspace, tmp_path_factory.mktemp("empty"), SHARED_APP, APP_ROOT) as address:
        yield address
    assert [path.name for path in workspace.rglob("*") if path.is_file() and path.suffix != ".log"] == []


@pytest.fixture
def colleague(browser):
    with browser.new_context(viewport={"width": 1440, "height": 1600}) as context:
        yield context.new_page()


def go(page, name):
    page.get_by_role("link", name=name).first.click()
    page.get_by_role("heading", name=name, exact=True).wait_for()


def send(page, name, content):
    settled(page)
    page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})


def use_table(page, name, table):
    page.get_by_text("Your own table").wait_for()
    send(page, name, table.to_csv(index=False).encode())
    page.get_by_role("button", name="Use this table").click()
    page.get_by_text("It is now among every page's sources").wait_for()


def add_annotation(page, text, date):
    card = page.locator(".st-key-add-annotation")
    card.get_by_label("Text").fill(text)
    enter_date(card, "Date", date)
    card.get_by_role("button", name="Add").click()


def annotate(page, expect, text, date):
    add_annotation(page, text, date)
    expect(page.get_by_text("The annotation is saved.")).to_be_visible()
    field = page.locator(".st-key-add-annotation").get_by_label("Text")
    # The filled form stays beside its empty successor until the run ends.
    expect(field.last).to_have_value("")
    expect(field).to_have_count(1)


def marks(page, text):
    return page.locator("line[aria-label*='Annotation: ']").and_(page.locator(f"[aria-label*='{text}']"))


def share_link(page):
    settled(page)
    if not page.locator(".st-key-share").is_visible():
        page.get_by_role("button", name="Share").click()
    return page.locator(".st-key-share code")


def test_annotations_are_added_drawn_changed_exported_deleted_and_imported(page, expect, shared):
    page.goto(f"{shared}timeline?source=sample&region=Ohio&view=annotations")
    annotate(page, expect, TEXT, "2021-03-01")
    for name in ("Forecast", "What-if"):
        go(page, name)
        expect(marks(page, TEXT)).to_have_count(1)
        expect(page.locator("a[href*='example.org'], img[src=x]")).to_have_count(0)
    page.get_by_text("Annotations on charts").click()
    expect(marks(page, TEXT)).to_have_count(0)

    go(page, "Policy timeline")
    card = page.locator(".st-key-change-annotation")
    card.get_by_label("Text").fill("=1+1")
    card.get_by_role("button", name="Save the change").click()
    expect(page.get_by_text("The annotation is saved.")).to_be_visible()
    table = downloaded(page, figure(page, "Annotations").get_by_role("button", name="CSV").first)
    assert table[["date", "region", "text"]].to_numpy().tolist() == [["2021-03-01", "Ohio", "'=1+1"]]
    card.get_by_role("button", name="Delete").click()
    expect(answer(page)).to_contain_text("no annotations yet")
    send(page, "notes.csv", table.to_csv(index=False, sep=";").encode())
    expect(card.get_by_label("Text")).to_have_value("=1+1")


def test_a_link_gives_a_colleague_the_same_numbers_on_a_cold_server(page, colleague, expect, shared, tmp_path):
    page.goto(f"{shared}what_if?{OHIO}&reporting=30&train_on=Ohio&width=16&seed=3")
    expect(answer(page)).to_be_visible()
    go(page, "Policy timeline")
    switch(page, "My annotations")
    annotate(page, expect, TEXT, "2020-11-01")
    go(page, "What-if")
    expect(answer(page)).to_contain_text("reporting rises by 30%")
    page.get_by_role("textbox", name="Name this scenario").fill("More tests")
    page.get_by_role("button", name="Save").first.click()
    expect(page.get_by_role("checkbox", name="More tests")).to_be_checked()
    page.get_by_role("slider", name="Transmission").press("ArrowLeft")
    expect(answer(page)).to_contain_text("transmission falls by 1%")
    expect(share_link(page)).not_to_contain_text("annotation=")
    page.get_by_text("Include my annotations").click()
    expect(share_link(page)).to_contain_text("annotation=")
    address, said = share_link(page).inner_text(), answer(page).inner_text()
    table = downloaded(page, figure(page, "Scenarios side by side").get_by_role("button", name="CSV").first)

    with serve(tmp_path / "cold", tmp_path / "empty", SHARED_APP, APP_ROOT) as cold:
        colleague.goto(address.replace(shared, cold))
        expect(answer(colleague)).to_have_text(said, use_inner_text=True)
        theirs = downloaded(
            colleague, figure(colleague, "Scenarios side by side").get_by_role("button", name="CSV").first
        )
        assert theirs.equals(table) and list(table["name"]) == ["Standard forecast", "This scenario", "More tests"]
        expect(marks(colleague, TEXT)).to_have_count(1)
        expect(colleague.get_by_text(re.compile("has been revised|Part of this view"))).to_have_count(0)
        colleague.get_by_role("button", name="Keep").click()
        expect(colleague.get_by_text("The link brought")).to_have_count(0)
        go(colleague, "Project")
        expect(answer(colleague)).to_contain_text("1 annotation, 1 scenario and 0 uploads")


def test_a_link_says_when_its_data_was_revised_and_not_when_it_only_grew(page, expect, tmp_path):
    def publish(weeks, old=b"", new=b""):
        for name, content in flu_files(weeks).items():
            (tmp_path / "mirror" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "mirror" / name).write_bytes(content.replace(old, new))

    publish(20)
    with serve(tmp_path / "cold", tmp_path / "mirror") as server:
        page.goto(f"{server}?source=flu&model=last-value")
        expect(page.get_by_text("Expect about 157")).to_be_visible()
        address = share_link(page).inner_text()
        page.keyboard.press("Escape")
        publish(21)
        page.get_by_role("button", name="Refresh").click()
        expect(page.get_by_text("Expect about 160")).to_be_visible()
        page.goto(address)
        expect(page.get_by_text("Expect about 157")).to_be_visible()
        expect(page.get_by_text("has been revised")).to_have_count(0)
        publish(22, b"US,US,157", b"US,US,158")
        page.get_by_role("button", name="Refresh").click()
        expect(page.get_by_text("Expect about 163")).to_be_visible()
        page.goto(address)
        expect(page.get_by_text("has been revised since this link was made")).to_be_visible()


def test_an_upload_is_one_viewers_own_until_they_hand_over_its_project_file(page, colleague, expect, shared):
    page.goto(f"{shared}data")
    use_table(page, "wards.csv", TABLE)
    go(page, "Explain")
    choose(page, "Source", "Your file wards.csv")
    expect(page.get_by_text("Your file wards.csv. From")).to_be_visible()
    choose(page, "Region", "*B*")
    expect(answer(page)).to_contain_text("*B*")
    choose(page, "Region", "Secret ward")
    result = epivane.Attribution(epivane.situation(TABLE, region="Secret ward")).run()
    expect_answer(page, expect, result, "What pushed the forecast")
    assert re.fullmatch(rf"{shared}explain\?source=upload&key=[0-9a-f]+", page.url)
    page.go_back()
    expect(answer(page)).to_contain_text("*B*")
    page.go_forward()
    expect(answer(page)).to_contain_text("Secret ward")

    colleague.goto(page.url)
    expect(colleague.get_by_text("which no link carries")).to_be_visible()
    go(colleague, "Project")
    expect(answer(colleague)).to_contain_text("0 uploads")
    go(page, "Project")
    settled(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the project file").click()
    content = download.value.path().read_bytes()
    send(colleague, "cut.epivane", content[:-9])
    expect(colleague.get_by_text("cut.epivane is damaged")).to_be_visible()
    send(colleague, "whole.epivane", content)
    expect(answer(colleague)).to_contain_text("1 upload")
    go(colleague, "Explain")
    expect_answer(colleague, expect, result)


def test_local_work_survives_a_restart_and_a_damaged_file_is_left_alone(page, expect, tmp_path):
    with serve(tmp_path / "home", tmp_path / "empty") as server:
        page.goto(f"{server}timeline?source=sample&view=annotations")
        annotate(page, expect, "Kept", "2021-03-01")
        go(page, "Data")
        use_table(page, "wards.csv", TABLE)
    with serve(tmp_path / "home", tmp_path / "empty") as server:
        page.goto(f"{server}project")
        expect(answer(page)).to_contain_text("1 annotation, 0 scenarios and 1 upload")
        go(page, "Data")
        use_table(page, "wards.csv", TABLE[TABLE["date"] < "2022"])
        expect(page.get_by_text("as wards.csv (2)")).to_be_visible()
        go(page, "Forecast")
        choose(page, "Source", "Your file wards.csv (2)")
        expect(page.get_by_text("with data up to 25 December 2021")).to_be_visible()
        expect(page).to_have_url(re.compile("key="))
        page.reload()
        expect(page.get_by_text("with data up to 25 December 2021")).to_be_visible()

        (tmp_path / "home/project.epivane").write_bytes(b"cut")
        page.goto(f"{server}timeline?source=sample&view=annotations")
        expect(page.get_by_text("is left as it is")).to_be_visible()
        annotate(page, expect, "For this tab", "2021-03-01")
    assert (tmp_path / "home/project.epivane").read_bytes() == b"cut"


def test_a_link_checks_the_regions_that_lend_and_they_follow_to_another_page(page, expect, online):
    page.goto(f"{online}?source=sample&as_of=2020-11-07&donors=jhu&lender=Spain&lender=Italy")
    expect(page.get_by_text("Expect about")).to_be_visible()
    address = share_link(page).inner_text()
    page.goto(address)
    go(page, "Explain")
    expect(page.get_by_text("(JHU): Spain and Italy.")).to_be_visible()
    expect(page.get_by_text("has been revised")).to_have_count(0)
    page.goto(re.sub(r"(data=jhu\.2020-11-07\.)\w+", rf"\g<1>{'0' * 16}", address))
    expect(page.get_by_text("The source of the donors has been revised")).to_be_visible()
