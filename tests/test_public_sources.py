"""The real files, against figures that their publishers and the literature give."""

import shutil

import numpy as np
import pandas as pd
import pytest

import epivane
from epivane.core.errors import EpivaneError, SourceError
from epivane.sources import store
from epivane.sources.catalog import SERIES_SOURCES, SOURCES
from epivane.sources.oddities import list_oddities
from epivane.sources.opening import open_dataset
from epivane.sources.public import read_atlas

pytestmark = pytest.mark.usefixtures("real_data")


def series(panel, region, signal=None):
    return pd.Series(panel.select([region]).values[signal or panel.signal][0], panel.dates)


def total(dataset, region, signal, date):
    return dataset.running_total(signal)[dataset.panel.regions.index(region), dataset.panel.dates.get_loc(date)]


@pytest.mark.parametrize("name", SERIES_SOURCES)
def test_every_source_has_populations_a_map_and_a_forecast(name):
    dataset = open_dataset(name)
    assert all(place.population > 0 for place in dataset.places.values())
    topology = read_atlas(dataset.source.atlas)["objects"]
    shapes = {shape.get("id") for shape in topology.get("states", topology.get("countries"))["geometries"]}
    assert np.mean([place.code in shapes for place in dataset.places.values()]) > 0.8
    assert len(epivane.forecast(dataset).regions) > 0.8 * len(dataset.places)


def test_jhu_countries():
    jhu = open_dataset("jhu")
    assert not {"Diamond Princess", "MS Zaandam", "Summer Olympics 2020", "Antarctica"} & set(jhu.places)
    assert jhu.find_regions(["uk", "South Korea", "TUN"]) == ["United Kingdom", "Korea, South", "Tunisia"]
    assert total(jhu, "World", "cases", "2023-03-09") == 676_570_149
    assert total(jhu, "China", "cases", "2020-01-22") == 548
    assert np.isnan(series(jhu.panel, "China")["2020-01-22"])
    assert jhu.places["France"].population > 65_249_843 + 2_000_000  # with its territories
    assert jhu.places["China"].population == 1_411_778_724
    with store.open_tables(SOURCES["jhu"]) as connection:
        query = "SELECT count(DISTINCT province) FROM published WHERE region = 'China'"
        assert connection.execute(query).fetchone() == (34,)


@pytest.mark.parametrize(
    ("region", "signal", "date", "reported", "kind"),
    [
        ("France", "cases", "2021-05-20", -348_840, "Negative correction"),
        ("China", "deaths", "2023-01-15", 59_961, "Backlog dump"),
        ("Turkey", "cases", "2020-12-10", 823_225, "Backlog dump"),
        ("World", "cases", "2020-12-10", None, "Backlog dump"),
    ],
)
def test_jhu_artefacts_are_kept_raw_flagged_and_do_not_steer_the_forecast(region, signal, date, reported, kind):
    jhu = open_dataset("jhu")
    date = pd.Timestamp(date)
    saturday = date + pd.Timedelta(days=(5 - date.weekday()) % 7)
    assert reported in (None, series(jhu.panel, region, signal)[date])
    assert list_oddities(jhu, signal, saturday, [region]).set_index("first")["kind"][date] == kind
    week_before = series(epivane.load(jhu, signal=signal, as_of=saturday), region).iloc[-2]
    forecast = epivane.forecast(jhu, signal=signal, as_of=saturday, regions=region)
    assert 0.4 < forecast.median[0, 0] / week_before < 1.5


@pytest.mark.parametrize(
    ("source", "region", "as_of"),
    [
        ("jhu", "Slovakia", "2022-08-13"),
        ("jhu", "Ukraine", "2022-11-12"),
        ("flu", "Texas", "2024-05-11"),
        ("vaccinations", "California", "2022-10-29"),
    ],
)
def test_a_lapse_in_reporting_is_not_forecast_as_a_collapse(source, region, as_of):
    weeks = series(epivane.load(source, as_of=as_of), region)
    assert np.isnan(weeks.iloc[-1])
    assert 0.3 < epivane.forecast(source, as_of=as_of, regions=region).median[0, 0] / weeks.dropna().iloc[-1] < 3


def test_jhu_recoveries_of_zero_are_unreported():
    jhu = open_dataset("jhu")
    assert series(jhu.panel, "Sweden", "recovered").isna().all()
    assert series(jhu.panel, "US", "recovered").last_valid_index() == pd.Timestamp("2020-12-13")
    assert series(jhu.panel, "World", "recovered")["2020-12-14"] > 0
    assert epivane.load(jhu, signal="recovered").last_date == pd.Timestamp("2021-07-31")
    with pytest.raises(EpivaneError, match="last reported in full on 2020-12-12"):
        epivane.forecast(jhu, signal="recovered", regions="US", model="baseline")


def test_a_week_is_sunday_to_saturday_and_a_part_week_is_dropped():
    weeks = series(epivane.load("jhu", as_of="2021-06-30"), "Tunisia")
    assert (weeks.index[-1], weeks.iloc[-1]) == (pd.Timestamp("2021-06-26"), 22_318)


def test_india():
    india = open_dataset("india")
    active = series(india.panel, "Maharashtra", "active")
    assert (active.max(), active.idxmax()) == (701_614, pd.Timestamp("2021-04-22"))
    assert india.panel.last_date == pd.Timestamp("2022-05-31")
    assert sum(not place.is_total for place in india.places.values()) == 36
    assert "2021-01-18" in india.places["Lakshadweep"].note
    assert series(epivane.load(india, signal="active"), "Maharashtra")["2021-04-24"] == active["2021-04-24"]


def test_nyt_and_the_sample_agree_on_virginia():
    nyt = open_dataset("nyt")
    assert [total(nyt, "Virginia", name, "2021-04-22") for name in ("cases", "deaths")] == [650_981, 10_653]
    assert total(open_dataset("sample"), "Virginia", "deaths", "2021-04-22") == pytest.approx(10_653, rel=0.05)


def test_vaccinations():
    doses = open_dataset("vaccinations")
    assert doses.find_regions(["New York State"]) == ["New York"]
    assert "Bureau of Prisons" not in doses.places
    assert series(doses.panel, "Alabama")["2021-01-13"] == 5906
    assert series(doses.panel, "Texas")["2022-10"].isna().sum() > 20
    assert series(epivane.load(doses), "Texas")["2022-10"].between(100_000, 150_000).all()


def test_flu():
    flu = open_dataset("flu")
    assert flu.find_regions(["04", "az"]) == ["Arizona"]
    assert flu.places["US"].is_total
    assert np.isnan(series(epivane.load(flu), "Minnesota")["2024-06-15"])


def test_ili_is_a_level_dated_by_its_saturday():
    ili = open_dataset("ili")
    assert ili.panel.is_level
    assert series(ili.panel, "Alabama")["2010-10-09"] == 2.13477
    assert series(ili.panel, "Virgin Islands").eq(0).sum() < 83  # the publisher's count of zeros


@pytest.mark.parametrize("name", [name for name, source in SOURCES.items() if source.files])
def test_each_real_file_is_refused_when_cut_off(name, mirror, tmp_path, monkeypatch):
    monkeypatch.setenv("EPIVANE_HOME", str(tmp_path / "empty"))
    monkeypatch.setenv("EPIVANE_MIRROR", str(tmp_path))
    for file in SOURCES[name].files:
        (tmp_path / file.mirror_path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(mirror / file.mirror_path, tmp_path / file.mirror_path)
    path = tmp_path / SOURCES[name].files[0].mirror_path
    rows = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(rows[: len(rows) * 3 // 4]))
    with pytest.raises(SourceError, match="was not stored"):
        store.fetch(SOURCES[name])
