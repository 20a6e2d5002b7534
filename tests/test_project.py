import gzip
import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import epivane
from epivane import Annotation, Edit, Scenario
from epivane.cli import main
from epivane.core.errors import InputError
from epivane.project.contents import Project, Saved
from epivane.project.files import change_kept, from_bytes, kept_path, read_kept, to_bytes
from epivane.project.uploads import Upload
from epivane.sources.opening import open_dataset
from epivane.sources.reading.choices import SHARED, Reading
from epivane.sources.reading.files import from_file
from epivane.sources.reading.reader import read_table
from tests.invented import frame, waves

TABLE = b"""date,region,cumulative_cases,active
2021-01-02,Nord,10,1.5
2021-01-09,Nord,25,
2021-01-16,Nord,24,3
2021-01-09,<b>Sud</b>,7,0
"""


def read_counts(content, name):
    return read_table(from_file(content, name, None, SHARED), Reading()).dataset


def saved(scenario):
    return Saved(
        source="sample", signal="deaths", region="Ohio", as_of="2020-11-14", step="week", horizon=4, scenario=scenario
    )


def whole_project():
    scenario = Scenario(
        name="Masks <i>",
        model="lstm",
        window=6,
        width=8,
        training_steps=10,
        seed=2,
        train_on=["Ohio"],
        train_from="2020-04-01",
        train_until="2020-11-01",
        transmission=-20,
        transmission_from="2020-11-20",
        reporting=5,
        reporting_from="2020-11-22",
        edits=[Edit(region="Ohio", first="2020-10-11", last="2020-10-17", action="multiply", value=0.5)],
        timing=epivane.Timing(serial_interval=4.5, serial_deviation=2, delay=14),
    )
    return Project(
        annotations=[Annotation(date="2020-11-02", until="2020-11-03", region="ohio", kind="easing", text="<script>é")],
        scenarios=[saved(scenario)],
        uploads=[Upload.of(read_counts(TABLE, "mine.csv"), "mine.csv")],
        views={"forecast": {"source": ["sample"], "region": ["Ohio", "Utah"]}},
    )


def repacked(change):
    document = json.loads(gzip.decompress(to_bytes(whole_project())))
    change(document)
    return gzip.compress(json.dumps(document).encode())


def test_a_project_comes_back_whole():
    opened = from_bytes(to_bytes(whole_project()), "x")
    assert opened.model_dump() == whole_project().model_dump()
    assert opened.uploads[0].dataset.fingerprint == read_counts(TABLE, "mine.csv").fingerprint


def test_every_cut_or_flipped_byte_is_refused_or_harmless():
    content = to_bytes(whole_project())
    for place in range(0, len(content), 3):
        with pytest.raises(InputError, match="damaged"):
            from_bytes(content[:place], "x")
        try:
            opened = from_bytes(content[:place] + bytes([content[place] ^ 16]) + content[place + 1 :], "x")
        except InputError:
            continue
        assert to_bytes(opened) == content


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda document: document.update(format=2), "A newer epivane saved x, in format 2"),
        (lambda document: document.pop("format"), "no format version"),
        (lambda document: document.pop("kind"), "not a project file"),
        (lambda document: document.update(code="print(1)"), "damaged: code"),
        (lambda document: document["scenarios"][0]["scenario"].update(transmission=900), "damaged.*transmission"),
        (lambda document: document["uploads"][0].update(periods=4), "damaged"),
        (lambda document: document["uploads"][0].update(signal="absent"), "damaged"),
        (lambda document: document["uploads"][0].update(regions=[{"name": "A"}] * 2), "damaged"),
        (lambda document: document["uploads"][0].update(first="2021-01-02", step="month"), "damaged"),
    ],
)
def test_a_file_that_is_newer_or_makes_no_sense_is_refused(change, words):
    with pytest.raises(InputError, match=words):
        from_bytes(repacked(change), "x")


def test_a_file_that_unpacks_past_the_limit_is_refused():
    with pytest.raises(InputError, match="limit of 2 MB"):
        from_bytes(gzip.compress(b" " * 3_000_000), "x", replace(SHARED, file_bytes=2_000_000))
    with pytest.raises(InputError, match="limit of 2,000,000 values"):
        from_bytes(
            repacked(lambda document: document["uploads"][0].update(regions=[{"name": "A"}] * 99, periods=20_000)),
            "x",
            SHARED,
        )


def test_opening_adds_and_replaces_nothing():
    mine, theirs = (Project(scenarios=[saved(Scenario(name="A", transmission=percent))]) for percent in (1, 2))
    joined = mine.joined(theirs).joined(theirs).joined(mine)
    assert [(each.name, each.scenario.transmission) for each in joined.scenarios] == [("A", 1), ("A (2)", 2)]
    assert whole_project().joined(whole_project()).summary == "1 annotation, 1 scenario and 1 upload"


def test_next_weeks_file_gets_a_name_of_its_own_and_suits_last_weeks_scenario():
    old, new = (Upload.of(open_dataset(frame(waves(1, weeks))), "mine.csv") for weeks in (20, 21))
    project = Project(uploads=[old]).joined(Project(uploads=[new, old]))
    assert [(each.name, each.periods) for each in project.uploads] == [("mine.csv", 20), ("mine.csv (2)", 21)]
    scenario = saved(Scenario()).changed(source=old.key, signal="cases")
    assert scenario.suits(epivane.situation(new.dataset))
    assert not scenario.changed(signal="deaths").suits(epivane.situation("sample"))


def test_changes_from_many_tabs_are_all_kept_and_a_damaged_file_is_never_written_over():
    def add(number):
        change_kept(
            lambda project: project.joined(Project(annotations=[Annotation(date="2021-01-02", text=str(number))]))
        )

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(20)))
    assert len(read_kept().annotations) == 20
    kept_path().write_bytes(b"half a file")
    with pytest.raises(InputError, match="damaged"):
        add(20)
    assert kept_path().read_bytes() == b"half a file"


def test_the_fingerprint_changes_with_a_revision_and_not_with_later_weeks():
    values = waves(2, 20)
    revised = values + np.eye(2, 20)
    date = frame(values)["date"][14]
    longer, shorter, other = (
        open_dataset(frame(each)).fingerprint_until(date) for each in (values, values[:, :15], revised)
    )
    assert longer == shorter != other


def test_the_report_has_the_forecasts_numbers_for_each_region_and_needs_nothing_else(tmp_path):
    out, options = tmp_path / "brief.html", ["--as-of", "2020-11-14", "--model", "straight-line"]
    assert not main(["report", "sample", "--region", "ohio", "--region", "Utah", *options, "--out", str(out)])
    _, *pages = out.read_text("utf-8").split("<article")
    forecast = epivane.forecast("sample", regions=["Ohio", "Utah"], as_of="2020-11-14", model="straight-line")
    for page, medians in zip(pages, forecast.median, strict=True):
        assert_array_equal([float(cell) for cell in re.findall(r"<td><strong>(\d+)", page)], medians)
        assert "In 12 recent rounds" in page and "Johns Hopkins" in page
        assert re.findall(r'(?:src|href)="(\w+)', page) == ["data"]


def test_the_report_runs_a_projects_scenario_and_keeps_its_text_as_text(tmp_path, capsys):
    out, project = tmp_path / "brief.html", tmp_path / "mine.epivane"
    project.write_bytes(to_bytes(whole_project()))
    command = [
        "report",
        "sample",
        "--as-of",
        "2020-11-14",
        "--model",
        "baseline",
        "--project",
        str(project),
    ]
    assert not main([*command, "--scenario", "masks <i>", "--out", str(out)])
    text = out.read_text("utf-8")
    assert "The author assumes that transmission falls by 20% from 20 November 2020" in text
    assert "Weekly deaths in Ohio" in text and "Ohio, 11 October 2020 to 17 October 2020: multiplied by 0.5" in text
    assert "&lt;script&gt;é" in text and "<script" not in text and "<i>" not in text

    assert main([*command, "--scenario", "Schools", "--out", str(out)]) and out.read_text("utf-8") == text
    assert main([*command, "--out", str(project)]) and project.read_bytes() == to_bytes(whole_project())
    assert "Traceback" not in capsys.readouterr().err
