"""Forecasts out as workbooks and hubverse files, and other teams' in."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from python_calamine import CalamineWorkbook

import epivane
from epivane.cli import main
from epivane.core.errors import InputError
from epivane.core.export import forecast_workbook, to_csv
from epivane.core.quantiles import LEVELS
from tests.invented import frame, waves


def test_a_hubverse_file_keeps_the_hubs_rules(tmp_path, real_data):
    options = ["--as-of", "2024-12-14", "--model", "baseline", "--format", "hubverse", "--out", str(tmp_path)]
    assert not main(["forecast", "flu", *options])
    table = pd.read_csv(tmp_path / "2024-12-21-epivane-baseline.csv", dtype={"location": "str"}, parse_dates=[0, 3])
    assert ",".join(table) == "reference_date,target,horizon,target_end_date,location,output_type,output_type_id,value"
    assert set(table["reference_date"]) == {pd.Timestamp("2024-12-21")} and set(table["horizon"]) == {0, 1, 2, 3}
    assert ((table["target_end_date"] - table["reference_date"]).dt.days == 7 * table["horizon"]).all()
    assert (set(table["target"]), set(table["output_type"])) == ({"wk inc flu hosp"}, {"quantile"})
    assert {"US", "04", "72"} <= set(table["location"]) and table["location"].nunique() == 53
    assert tuple(table["output_type_id"][:23]) == LEVELS
    values = table["value"].to_numpy().reshape(-1, 23)
    assert (values >= 0).all() and (np.diff(values) >= 0).all()


@pytest.mark.parametrize(("options", "words"), [({"step": "day"}, "weekly"), ({}, "end on Sunday")])
def test_a_forecast_that_no_hub_would_take_is_refused(options, words):
    source = "sample" if options else frame(waves(1, 9), first=pd.Timestamp("2021-01-03"))
    with pytest.raises(InputError, match=words):
        epivane.hubverse(epivane.forecast(source, model="baseline", **options), source)


def test_a_workbook_has_the_numbers_and_no_formula():
    names = {"R0": "=1+1", "R1": "{=SUM(1)}", "R2": "https://example.org"}
    forecast = epivane.forecast(frame(waves(3, 20)).replace(names), model="baseline")
    content = forecast_workbook(forecast)
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    rows = book.get_sheet_by_name("Quantiles", load_merged_cells=False).to_python()[1:]
    assert {row[0] for row in rows} == set(names.values())
    assert_array_equal([row[4:] for row in rows], forecast.quantiles.reshape(-1, 23))
    sheet = zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet and b"hyperlink" not in sheet


def submit(folder, model="straight-line", weeks=6):
    for origin in pd.date_range("2020-10-03", periods=weeks, freq="7D"):
        table = epivane.hubverse(epivane.forecast("sample", as_of=origin, model=model, horizon=3), "sample")
        (folder / f"{table['reference_date'][0].date()}-team-line.csv").write_text(to_csv(table))
    return sorted(folder.glob("*-team-line.csv"))


def test_our_own_forecasts_score_the_same_when_they_come_back_as_files(tmp_path):
    submit(tmp_path)
    options = ["--model", "straight-line", "--refit-every", "1", "--forecasts", str(tmp_path)]
    assert not main(["backtest", "sample", *options, "--out", str(tmp_path / "out")])
    scores = pd.read_csv(tmp_path / "out/scores.csv", index_col="model")[["wis", "forecasts", "coverage_95"]]
    assert_array_equal(scores.loc["team-line"], scores.loc["straight-line"])
    assert scores["forecasts"]["team-line"] > 6 * 3 * 45


def test_a_real_hubs_ensemble_is_scored_as_the_hub_scores_it(tmp_path, real_data, hub_rounds):
    from scoringrules import quantile_score

    hub = pd.read_parquet(hub_rounds / "flu-2024/hub.parquet").query("model == 'ensemble' and region == '39'")
    reference = pd.to_datetime(hub["origin"]) + pd.Timedelta(weeks=1)
    end = reference + pd.to_timedelta(7 * (hub["step"].astype(int) - 1), "D")
    table = pd.DataFrame(
        {"model_id": "hub", "reference_date": reference, "target": "wk inc flu hosp", "location": "39"}
    )
    table = table.assign(target_end_date=end, output_type="quantile", output_type_id=hub["level"], value=hub["value"])
    table.to_parquet(tmp_path / "hub.parquet")
    result = epivane.backtest("flu", [], regions="Ohio", forecasts=[tmp_path / "hub.parquet"])
    truth = epivane.load("flu", regions="Ohio").to_frame().set_index("date")["admissions"][end].to_numpy()
    expected = 2 * quantile_score(truth, hub["value"].to_numpy(), hub["level"].to_numpy(float)).mean()
    assert result.scores.set_index("model")["wis"]["hub"] == pytest.approx(expected, rel=1e-4)
    assert "favours epivane's models" in result.answer.warnings[-1]


def test_what_cannot_be_scored_is_counted(tmp_path):
    [path] = submit(tmp_path, weeks=1)
    table = pd.read_csv(path, dtype="str")
    extra = [table[:23].assign(location="Atlantis"), table[:5].assign(output_type="pmf", output_type_id="stable")]
    pd.concat([table[1:], *extra, table[:23].assign(target="wk inc case")]).to_csv(path, index=False)
    study = epivane.api.comparison("sample", [], 0, [path])
    assert "no quantiles: 5." in study.submissions[1].notes[0] and "crossing ones: 1." in study.submissions[1].notes[1]
    warnings = " ".join(study.run().answer.warnings)
    assert (
        "'wk inc case' are not of deaths" in warnings and "3 of the 153 forecasts of team-line are not used" in warnings
    )
    with pytest.raises(InputError, match="no column reference_date"):
        frame(waves(1, 5)).to_csv(path)
        epivane.backtest("sample", forecasts=path)
