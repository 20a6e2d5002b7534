from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from epivane.core import arrays
from epivane.core.errors import InputError
from epivane.core.export import to_csv
from epivane.core.names import match_name
from epivane.core.quantiles import LEVELS
from epivane.core.steps import Step
from tests.invented import SATURDAY, normal_forecast, panel

NAN = np.nan


def test_until_cuts_the_donors_too():
    donors = panel([[1, 2, 3, 4, 5, 6]], first=SATURDAY - pd.Timedelta(days=7))
    cut = panel([[10, 20, 30, 40]], donors=donors).until(SATURDAY + pd.Timedelta(days=13))
    assert_array_equal(cut.target, [[10, 20]])
    assert_array_equal(cut.donors.target, [[1, 2, 3]])


def test_a_panel_cannot_be_changed_through_its_arrays():
    values = np.ones((1, 3))
    frozen = replace(panel(values), values={"cases": values})
    values[0, 0] = 5
    assert frozen.target[0, 0] == 1
    with pytest.raises(ValueError, match="read-only"):
        frozen.target[0, 0] = 5


def test_a_panel_refuses_irregular_dates():
    with pytest.raises(InputError, match="one week apart"):
        replace(panel([[1, 2]]), dates=pd.DatetimeIndex(["2021-01-02", "2021-01-10"]))


@pytest.mark.parametrize("spoil", [lambda q: q[..., ::-1], lambda q: q - 1000, lambda q: q * NAN])
def test_a_forecast_refuses_crossing_negative_and_missing_quantiles(spoil):
    forecast = normal_forecast([100], 10, 0)
    with pytest.raises(ValueError, match="Quantiles must"):
        replace(forecast, quantiles=spoil(forecast.quantiles))


def test_a_forecast_as_a_frame():
    table = normal_forecast([100, 200], 10, 0).to_frame()
    assert list(table) == ["region", "origin", "date", "step", "level", "value"]
    assert tuple(table["level"][:23]) == LEVELS
    median = table[(table["step"] == 2) & (table["level"] == 0.5)].iloc[0]
    assert (median["date"], median["value"]) == (pd.Timestamp("2021-01-16"), 200)


def test_sample_paths_keep_the_margins_and_the_dependence():
    paths = normal_forecast([100, 200], 10, 0.7).sample_paths(40_000)[0]
    assert_allclose(paths.mean(axis=1), [100, 200], atol=0.2)
    assert_allclose(paths.std(axis=1), 10, atol=0.2)
    assert np.corrcoef(paths)[0, 1] == pytest.approx(0.7, abs=0.01)


def test_noise_weakens_the_dependence():
    forecast = replace(normal_forecast([100, 200], 10, 0.8), noise_share=np.full((1, 2), 0.5))
    assert np.corrcoef(forecast.sample_paths(40_000)[0])[0, 1] == pytest.approx(0.4, abs=0.02)


def test_months_are_dated_by_their_last_day():
    assert [date.day for date in Step.MONTH.dates_after(pd.Timestamp("2024-01-31"), 3)] == [29, 31, 30]


def test_operations_along_time_by_hand():
    values = np.array([[NAN, 2, NAN, NAN, 8, 1, NAN]])
    assert_array_equal(arrays.interpolated(values), [[2, 2, 4, 6, 8, 1, 1]])
    assert_array_equal(arrays.trailing_max(values, 3), [[NAN, 2, 2, 2, 8, 8, 8]])
    assert_array_equal(arrays.trailing_mean(values, 2), [[NAN, 2, 2, NAN, 8, 4.5, 1]])
    assert_array_equal(arrays.trailing_mean(np.array([0.5, 0.25, 0.75, 0.125]), 2), [0.5, 0.375, 0.5, 0.4375])
    assert_array_equal(arrays.lagged(values, -4), [[8, 1, NAN, NAN, NAN, NAN, NAN]])


def test_names_match_in_any_case_or_suggest_the_nearest():
    names = ["Tunisia", "Korea, South", *(f"Land {number}" for number in range(9))]
    assert match_name(" tunisia", names, "region") == "Tunisia"
    assert match_name("tn", names, "region", {"TN": "Tunisia"}) == "Tunisia"
    for typed, nearest in (("Tunesia", "Tunisia"), ("korea", "Korea, South")):
        with pytest.raises(InputError, match=f"Nearest names: {nearest}"):
            match_name(typed, names, "region")


def test_csv_keeps_text_from_becoming_a_formula():
    table = pd.DataFrame({"region": ["=1+1", "a-b"], "value": [-3.0, 12345678.0]})
    assert to_csv(table) == "region,value\n'=1+1,-3\na-b,12345678\n"
