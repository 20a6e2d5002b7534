import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import epivane
from epivane.core.errors import InputError
from epivane.core.steps import Step
from epivane.sources.opening import open_dataset
from tests.invented import frame, waves

CLEAN = "date,region,cases\n2021-01-04,NA,48\n2021-01-05,NA,52\n2021-01-07,NA,7\n2021-01-04,04,1\n"


def read(tmp_path, text):
    path = tmp_path / "counts.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return open_dataset(str(path)).panel


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("date,region", "Date,REGION"),
        CLEAN.replace("-", "/"),
        CLEAN.replace("-", ""),
        CLEAN.replace("52\n", "52\n\n,,\n"),
        CLEAN + "2021-01-05,NA,52\n",
        CLEAN.replace("\n", ",\n"),
        'Weekly report, by "district"\n\n' + CLEAN + "Total,,108\n",
        re.sub(r"2021-01-0(\d)", r"\1 Jan 2021", CLEAN),
        CLEAN.replace("\n", ",checked\n"),
        CLEAN.replace("region", "region,code").replace(",NA,", ",NA,516,").replace(",04,", ",04,4,"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text):
    panel = read(tmp_path, text)
    assert (panel.regions, panel.step, panel.last_date) == (
        ("04", "NA"),
        Step.DAY,
        pd.Timestamp("2021-01-07"),
    )
    assert_array_equal(panel.target, [[1, np.nan, np.nan, np.nan], [48, 52, np.nan, 7]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("2021-01-05", "05/01/2021"), "date '05/01/2021'"),
        (CLEAN + "2021-01-05,NA,53\n", "NA has two different rows for 2021-01-05"),
        (CLEAN.replace("52", "<5"), "'<5', which is not a plain number"),
        (CLEAN.replace("52", "1.052"), "thousands or decimals"),
        (CLEAN.replace("2021-01-07", "2201-01-07"), "year mistyped"),
        (CLEAN.replace("date", "day"), "no date column"),
        (CLEAN.replace("NA", "Sénégal").encode("cp1252"), "UTF-8"),
        ("", "no date column"),
        ("date,cases\n2021-01-02,1\n2021-01-16,2\n2021-01-30,3\n", "14 days apart"),
        (re.sub(r"2021-01-(\d\d)", r"\1/01/2021", CLEAN), "either the day or the month"),
        (re.sub(r"2021-01-(\d\d)", r"\1/01/21", CLEAN), "year in full"),
        (CLEAN.replace("region", "district"), "no region column"),
        ("date,cases\n2021-01-02,1\n2021-01-09,2\n2021-01-17,3\n", "2021-01-09 is followed by 2021-01-17"),
    ],
)
def test_what_cannot_be_read_safely_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


@pytest.mark.parametrize("dates", [("12/01/2021", "13/01/2021"), ("1/12/2021", "1/13/2021 00:00")])
def test_one_telling_date_settles_the_order_and_what_is_left_out_is_said(dates):
    table = pd.DataFrame({"Date": dates, "cases": ["1 234 567", "8"], "remark": "checked"})
    dataset = open_dataset(table)
    assert dataset.panel.dates[0] == pd.Timestamp("2021-01-12")
    assert_array_equal(dataset.panel.target, [[1_234_567, 8]])
    assert dataset.notes == ("The column 'remark' holds no numbers, and was left out.",)


def test_the_signal_is_not_guessed_and_active_cases_are_not_summed():
    table = frame(np.full((1, 30), 50), Step.DAY).rename(columns={"cases": "population"}).assign(active=9)
    with pytest.raises(InputError, match="Name one of: population, active"):
        epivane.load(table)
    weeks = epivane.load(table, signal="active")
    assert (weeks.target == 9).all()
    assert (epivane.forecast(weeks, model="last-value").median == 9).all()


def test_running_totals_are_never_taken_for_new_counts(tmp_path):
    counts = waves(1, 30)
    table = frame(counts.cumsum(axis=1))
    with pytest.raises(InputError, match="may be a running total"):
        read(tmp_path, table.to_csv(index=False))
    panel = read(tmp_path, table.rename(columns={"cases": "Cumulative cases"}).to_csv(index=False))
    assert_array_equal(panel.target[0], [np.nan, *counts[0, 1:]])


@pytest.mark.parametrize("step", list(Step))
def test_a_shuffled_frame_reads_back_whole(step):
    values = waves(3, 12)
    panel = open_dataset(frame(values, step).sample(frac=1, random_state=0)).panel
    assert panel.step is step
    assert_array_equal(panel.target, values)


def test_months_dated_by_their_first_day_and_no_region_column():
    table = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=3, freq="MS"), "cases": [3, 1, 2]})
    panel = open_dataset(table).panel
    assert (panel.regions, panel.last_date) == (("All",), pd.Timestamp("2024-03-31"))
