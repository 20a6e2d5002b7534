"""Files as each version of a format was written. They are never made again, and must always open."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import epivane
from epivane.core.steps import Step
from epivane.project.files import read_project
from tests.invented import panel

STORED = Path(__file__).parent / "stored"


def test_a_source_in_format_1(workspace):
    (workspace / "sources").mkdir(parents=True)
    (workspace / "sources/flu.duckdb").write_bytes(gzip.decompress((STORED / "source-format-1.duckdb.gz").read_bytes()))
    assert_array_equal(epivane.load("flu", regions="02").target, [[102, 105, 108, 111, 114, 117]])


def test_a_project_in_format_1():
    project = read_project(STORED / "project-format-1.epivane")
    assert project.annotations == (
        epivane.Annotation(date="2020-11-02", until="2020-11-03", region="ohio", kind="easing", text="<script>é"),
    )
    [saved], [upload, revised], [theirs] = project.scenarios, project.uploads, project.submissions
    assert (saved.source, saved.region, str(saved.as_of), saved.horizon) == ("sample", "Ohio", "2020-11-14", 4)
    scenario = saved.scenario
    assert (scenario.model, scenario.settings) == ("lstm", {"window": 6, "width": 8, "training_steps": 10})
    assert (scenario.transmission, scenario.reporting, scenario.timing.delay, scenario.edits[0].value) == (
        -20,
        5,
        14,
        0.5,
    )
    assert_array_equal(
        upload.dataset.totals["cumulative_cases"][upload.dataset.panel.regions.index("Nord")], [10, 25, 24]
    )
    assert upload.dataset.panel.levels == {"active"}
    assert (revised.dataset.atlas, revised.dataset.places["Utah"].code) == ("us-states", "49")
    assert revised.dataset.marks["observation"][1, 6] and revised.dataset.unrepaired[0].region == "Ohio"
    assert [epivane.load(revised.dataset, as_of=date).target[0, 7] for date in ("2021-02-20", None)] == [80, 100]
    assert (theirs.model, theirs.tasks[0][0], theirs.values[0, 11]) == ("team", "R0", 7)
    assert project.views["forecast"]["region"] == ["Ohio", "Utah"]


@pytest.mark.parametrize(
    ("name", "step", "as_saved"),
    [
        ("model-format-1", Step.WEEK, [[914, 1464, 2518], [401, 608, 1029], [250, 365, 588]]),
        # Every wrapper that changes a forecast, around a CNN-LSTM, a graph of regions and the default network.
        ("model-format-2", Step.WEEK, [[663, 1847, 4444], [288, 773, 1859], [138, 362, 893]]),
        ("daily-level-format-2", Step.DAY, [[1701, 1954, 2240], [526, 600, 678], [265, 305, 351]]),
        ("model-format-3", Step.WEEK, [[1149, 1567, 2319], [457, 613, 883], [281, 352, 460]]),
    ],
)
def test_a_model_forecasts_as_it_did_when_saved_and_after_saving_again(name, step, as_saved, tmp_path):
    values = np.rint(1000 * np.exp(np.sin(np.arange(60) / 4 + np.arange(3)[:, None])))
    history = panel(values, step, levels=frozenset({"cases"} if step is Step.DAY else ()))
    epivane.save_model(epivane.load_model(STORED / f"{name}.safetensors"), tmp_path / "again")
    for path in (STORED / f"{name}.safetensors", tmp_path / "again"):
        assert_allclose(epivane.load_model(path).predict(history).quantiles[:, 1, [1, 11, 21]], as_saved, atol=1)
