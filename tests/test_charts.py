"""The charts that the app does not check as it draws them."""

import altair as alt
import numpy as np
import pandas as pd
import pytest

from epivane.charts.fan import fan_chart, fan_table
from epivane.charts.maps import GAIN, GROWTH, address_of, region_map
from epivane.charts.marks import marked
from epivane.sources.public import read_atlas
from tests.invented import normal_forecast


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("has_forecast", [False, True])
def test_the_fan_is_valid_vega_lite_with_every_layer(log, has_forecast):
    forecast = normal_forecast([50, 60], 5, 0.5)
    dates = pd.date_range(end=forecast.dates[0], periods=4, freq="7D")
    series = pd.DataFrame({"date": dates, "value": [0, np.nan, 40, 55], "reported": 1, "oddity": ["", "Gap", "", ""]})
    fan = fan_table(forecast.dates, forecast.quantiles[0]) if has_forecast else None
    chart = fan_chart(
        series.assign(later=dates > forecast.origin), fan, date_title="Week", value_title="Cases", log=log, threshold=50
    )
    alt.LayerChart.validate(chart.to_dict())
    assert len(chart.layer) == 5 + 5 * has_forecast
    notes = pd.DataFrame({"date": dates[:1], "until": dates[1:2], "kind": "Policy", "text": "Schools shut"})
    assert len(marked(chart, notes, dates).to_dict()["layer"]) == 4  # the fan, a rule, a band and a label


def test_the_fan_opens_from_the_last_known_count_and_a_gap_breaks_the_line():
    forecast = normal_forecast([50, 60], 5, 0.5)
    dates = pd.date_range(end=forecast.dates[1], periods=5, freq="7D")
    values, oddities = [30, 40, np.nan, 55, np.nan], ["", "", "Gap", "", ""]
    series = pd.DataFrame({"date": dates, "value": values, "reported": 0, "oddity": oddities})
    fan = fan_table(forecast.dates, forecast.quantiles[0])
    chart = fan_chart(series.assign(later=dates > forecast.origin), fan, date_title="Week", value_title="Cases")
    rows = dict(list(chart.data.groupby("kind")))
    np.testing.assert_array_equal(rows["Observed"]["value"], [30, 40, np.nan])
    assert rows["What happened"]["value"].tolist() == [55]
    assert rows["Reporting oddity"]["date"].tolist() == [dates[2]]
    assert rows["Forecast"]["value"].tolist() == [50, 60]
    assert rows["Fan"]["date"].tolist() == [dates[1], *forecast.dates]
    assert rows["Fan"].iloc[0][["value", "lower_95", "upper_95"]].tolist() == [40, 40, 40]


@pytest.mark.parametrize("shading", [GROWTH, GAIN])
def test_the_map_is_valid_vega_lite(shading):
    table = pd.DataFrame({"code": ["39"], "region": "Ohio", shading.column: 0.1, shading.remark["field"]: 0.5})
    specification = region_map(table, shading, "us-states", address_of(read_atlas("us-states"))).to_dict()
    alt.LayerChart.validate(specification)
    with pytest.raises(Exception, match="tall"):
        alt.LayerChart.validate(specification | {"height": "tall"})
