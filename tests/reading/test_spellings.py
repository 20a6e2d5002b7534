"""The ways that files, dates and numbers are written."""

import io
import re

import pandas as pd
import pytest
import xlsxwriter
from epiweeks import Week
from numpy.testing import assert_array_equal

import epivane
from epivane.core.steps import Step
from tests.reading.writing import CLEAN, DAYS, NAN, lines, read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        *(CLEAN.replace(",", mark) for mark in (";", "\t", " , ", "|")),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("date,region", "Date,REGION"),
        CLEAN.replace("date,region,cases", "Päivä,Alue,Tapaukset"),
        CLEAN.replace("-", "/"),
        CLEAN.replace("-", ""),
        CLEAN.replace("52\n", "52\n\n,,\n"),
        CLEAN.replace("52\n", "52\ndate,region,cases\n"),
        CLEAN.replace("05,NA", "05,na "),
        CLEAN.replace("05,NA", "05,NA."),
        CLEAN.replace("2021-01-05", "44201"),
        CLEAN + "2021-01-05,NA,52\n",
        CLEAN + "2021-01-04,Total,49\n2021-01-05,Total,52\n",
        CLEAN + "\nSource: the ministry, 2021\n",
        CLEAN.replace("\n", ",\n"),
        CLEAN.partition("\n")[2],
        'Weekly report, by "district"\n\n' + CLEAN + "Total,,108\n",
        "Made on:,2021-02-01,\n,,\n" + CLEAN + ",Total,108\n",
        "sep=;\n" + CLEAN.replace(",", ";"),
        re.sub(r"2021-01-0(\d)", r"\1 Jan 2021", CLEAN),
        re.sub(r"2021-01-0(\d)", r'"Monday, January \1th, 2021"', CLEAN),
        re.sub(r"2021-01-0(\d)", r"\1 de enero de 2021", CLEAN),
        re.sub(r"2021-01-0(\d)", r"0\1-janv.-21", CLEAN),
        re.sub(r"2021-01-0(\d)", r"2021年1月\1日", CLEAN),
        re.sub(r"(2021-01-0\d)", r"\1T23:30:00-08:00", CLEAN),
        CLEAN.replace("\n", ",checked\n"),
        CLEAN.replace("region", "region,code").replace(",NA,", ",NA,516,").replace(",04,", ",04,4,"),
        "\n".join(f"{place - 1 if place else ''},{line}" for place, line in enumerate(CLEAN.split())),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(text):
    panel = read(text).panel
    assert (panel.regions, panel.step, panel.last_date) == (("04", "NA"), Step.DAY, pd.Timestamp("2021-01-07"))
    assert_array_equal(panel.target, [[1, NAN, NAN, NAN], [48, 52, NAN, 7]])
    assert len(panel.values) == 1


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["1,234", "987", "12,345"], "\t", [1234, 987, 12345]),
        (["1.234", "987", "12.345"], ";", [1234, 987, 12345]),
        (["1.234,5", "2,25", "1.000"], ";", [1234.5, 2.25, 1000]),
        (["1 234", "1\u202f234\u00a0567", "1'234"], ",", [1234, 1234567, 1234]),
        (["1\u202f234", "2\u00a0345", "3\u2009456"], ";", [1234, 2345, 3456]),
        (["1,23,456", "1.5e3", "12.0"], "\t", [123456, 1500, 12]),
        (["0.125", "1.250", "−3"], ",", [0.125, 1.25, -3]),
        (["<5", "≤4", "1-9", "17*", "X", "n/a", "-", "20", "30"], ",", [2, 2, 5, 17, NAN, NAN, NAN, 20, 30]),
    ],
)
def test_numbers_as_people_write_them(cells, separator, expected):
    text = "\n".join(separator.join(row) for row in [("date", "new cases"), *zip(DAYS, cells, strict=False)])
    assert_array_equal(read(text).panel.target, [expected])


@pytest.mark.parametrize(
    ("header", "cells", "last"),
    [
        ("period", ["2004W9", "2004W10", "2004W11"], "2004-03-14"),
        ("period", ["2015SunW6", "2015SunW7", "2015SunW8"], "2015-02-28"),
        ("periodid", ["200311", "200312", "200401"], "2004-01-31"),
        ("year_week", ["2020-01", "2020-02", "2020-03"], "2020-01-19"),
        ("epiweek", ["202552", "202553", "202601"], "2026-01-10"),
        ("when", ["Week 51 2025", "Week 52 2025", "Week 1 2026"], "2026-01-04"),  # MMWR would have had a week 53
        ("Monat", ["Okt 2021", "Nov 2021", "Dez 2021"], "2021-12-31"),
        ("month", ["Oct-21", "Nov-21", "Dec-21"], "2021-12-31"),
        ("week_start", ["2021-01-04", "2021-01-11", "2021-01-18"], "2021-01-24"),
        ("Année,Mois", ["2021,1", "2021,2", "2021,3"], "2021-03-31"),
        ("day,month,year", ["1,2,2021", "2,2,2021", "3,2,2021"], "2021-02-03"),
        ("Datum", ["44200", "44201", "44202"], "2021-01-06"),
    ],
)
def test_weeks_and_months_are_dated_by_their_last_day(header, cells, last):
    panel = read(lines(f"{header},cases", *zip(cells, (5, 3, 4), strict=True))).panel
    assert (panel.last_date, panel.target.tolist()) == (pd.Timestamp(last), [[5, 3, 4]])


def test_a_workbooks_merged_cells_hold_for_their_rows():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write_row(2, 1, ["District", "Date", "Rate"])
        sheet.merge_range(3, 1, 5, 1, "North")
        sheet.write_column(3, 2, DAYS[:3])
        sheet.write_column(3, 3, [1.234, "<5", 987])
    assert_array_equal(read(content.getvalue()).panel.select(["North"]).target, [[1.234, 2, 987]])


def test_months_dated_by_their_first_day_and_no_region_column():
    table = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=3, freq="MS"), "cases": [3, 1, 2]})
    panel = epivane.read(table).panel
    assert (panel.regions, panel.last_date) == (("All",), pd.Timestamp("2024-03-31"))


def test_mmwr_weeks_agree_with_the_calendar_library_over_thirty_years():
    weeks = [Week(2000, 1) + n for n in range(1560)]
    panel = read(lines("MMWR year,MMWR week,new cases", *((week.year, week.week, 1) for week in weeks))).panel
    assert list(panel.dates.date) == [week.enddate() for week in weeks]
