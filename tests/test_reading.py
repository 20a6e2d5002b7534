"""Users' files: each kind of fault, and any table written in any shape."""

import datetime
import io
import json
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from epiweeks import Week
from numpy.testing import assert_array_equal

import epivane
from epivane.cli import main
from epivane.core.errors import InputError
from epivane.core.export import unguarded
from epivane.core.steps import Step
from epivane.sources.reading.choices import LOCAL, SHARED, Question, Reading
from epivane.sources.reading.files import from_file
from epivane.sources.reading.reader import read_table
from tests.invented import frame, waves

UPLOADS = Path(__file__).parent / "uploads"
CLEAN = "date,region,cases\n2021-01-04,NA,48\n2021-01-05,NA,52\n2021-01-07,NA,7\n2021-01-04,04,1\n"
NAN = np.nan


def read(content, limits=LOCAL, **options):
    content, reading = content if isinstance(content, bytes) else content.encode(), Reading(**options)
    return read_table(from_file(content, "counts", reading.sheet, limits), reading, limits).dataset


def workbook(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "dd/mm/yyyy", "strings_to_formulas": False}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for place, row in enumerate(rows):
                sheet.write_row(place, 0, row)
    return content.getvalue()


def lines(header, *rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])


@pytest.mark.parametrize("case", json.loads((UPLOADS / "cases.json").read_text()), ids=lambda case: case["file"])
def test_each_sample_file(case, capsys):
    status = main(["inspect", str(UPLOADS / case["file"]), "--csv", *case["arguments"]])
    out, error = capsys.readouterr()
    if "expected" not in case:
        assert status and all(name in error for name in (*case["refusal_names"], "--read"))
        return
    found, expected = (
        pd.read_csv(each, keep_default_na=False, na_values={"value": ""}, converters={"region": unguarded}).sort_values(
            ["region", "date"], ignore_index=True
        )
        for each in (io.StringIO(out), UPLOADS / case["expected"])
    )
    pd.testing.assert_frame_equal(found, expected)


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
    ("text", "cause"),
    [
        (CLEAN.replace("52", "5O"), "'5O', which is not a number"),
        (CLEAN.replace("52", "1,052"), "more cells than its header"),
        (CLEAN.replace("2021-01-07", "2201-01-07"), "year mistyped"),
        (CLEAN.replace("2021-01-05", "2021-02-30"), "no such date as '2021-02-30'"),
        (CLEAN.replace("2021-01-05", "soon"), "Cannot read the date 'soon'"),
        (CLEAN.replace("2021-01-05", ""), "has no date"),
        (CLEAN.replace("05,NA", "05,"), "has no region"),
        (CLEAN.replace("region", "cases"), "Two columns are named"),
        (re.sub(r"2021-01-0(\d)", r"Q\1", CLEAN), "Cannot read the date 'Q4'"),
        ("", "empty"),
        ("date,cases\n", "no rows"),
        ("region,2021-01-01,2021-01-02,2021-01-03\n", "no counts"),
        ("date,cases\n2021-01-02,1\n2021-01-16,2\n2021-01-30,3\n", "14 days apart"),
        ("date,cases\n2021-01-02,1\n2021-01-09,2\n2021-01-17,3\n", "2021-01-09 is followed by 2021-01-17"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81", "not text"),
        (b"PK\x03\x04 cut off", "damaged"),
        (b"PAR1 cut off", "damaged"),
        (b"\xd0\xcf\x11\xe0", "Save it as a plain .xlsx"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


DAYS = [f"2021-01-{day:02}" for day in range(4, 18)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (re.sub(r"2021-01-(\d\d)", r"\1/01/2021", CLEAN), "either the day or the month"),
        (CLEAN + "2021-01-05,NA,53\n", "NA has two different rows for 2021-01-05"),
        (CLEAN.replace("52", "1.052"), "thousands or decimals"),
        (lines("date,cases", *((day.replace("2021-01-09", "2012-01-09"), 5) for day in DAYS)), "2012-01-09 lies far"),
        (lines("year,week,cases", *((2022, week, 5) for week in range(10, 20))), "ISO weeks or MMWR weeks"),
        (lines("period,cases", *((f"2022-0{month}", 5) for month in range(1, 9))), "months or weeks"),
        (lines("onset,reported,id", *((DAYS[n % 5], DAYS[n % 7 + 5], f"c{n}") for n in range(30))), "'onset' and 'rep"),
        (lines("date,cases", *((day, 10 + n) for n, day in enumerate(DAYS))), "may be a running total"),
        (lines("date,region,lab,cases", *((day, "A", lab, 5) for day in DAYS for lab in "XY")), "differ in 'lab'"),
        (lines("date,seen,cases", *((day, DAYS[n], 5 + n) for day in DAYS for n in (12, 13))), "two different rows"),
        (lines("date,region,cases", *((day, "A", f"{n} ill") for n, day in enumerate(DAYS))), "which is no number"),
        (lines("date,Total cases", *zip(DAYS, (2, 7, 18, 38, 52, 60), strict=False)), "may be a running total"),
        (
            lines("date,region,cases", *(("" if name == "B" else day, name, 5) for day in DAYS for name in "AB")),
            "has no date",
        ),
        (lines("date,sex,positivity", *((day, sex, 5.5) for day in DAYS for sex in "MF")), "look like rates"),
        (
            lines("date,sex,cases", *((day, *row) for day in DAYS for row in (("M", 40), ("F", 50), ("T", 95)))),
            "nearly the sum",
        ),
        (lines("date,region,cases", *((day, "A", "") for day in DAYS)), "no column of numbers"),
        (
            workbook(a=[["date", "n"], *([day, 1] for day in DAYS)], b=[["date", "n"], *([day, 2] for day in DAYS)]),
            "sheets",
        ),
        (
            workbook(
                a=[["date", "n"], *([datetime.date(2021, d, 1) if d < 13 else f"{d}/01/2021", 1] for d in range(9, 20))]
            ),
            "swapped day and month",
        ),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "workbook",
)
def test_real_ambiguity_is_a_question_that_its_first_answer_settles(text, cause):
    with pytest.raises(Question, match=cause) as raised:
        read(text)
    question = raised.value
    assert re.search("--(read|column) ", str(question))
    assert read(text, **next(iter(question.answers.values()))).panel.regions


def test_the_command_line_takes_the_options_that_it_names(tmp_path, capsys):
    for answer, second in (("day-first", "2021-02-28"), ("month-first", "2021-01-02")):
        options = ["--csv", "--read", f"dates={answer}", "--column", "cases=new"]
        assert not main(["inspect", str(UPLOADS / "ambiguous-dates.csv"), *options])
        assert capsys.readouterr().out.split()[2] == f"All,{second},31"
    for options in (["--read", "dates=soon"], ["--read", "x"], ["--column", "kases=new"], ["--only", "region=West"]):
        assert main(["inspect", str(UPLOADS / "clean.csv"), *options])
        assert capsys.readouterr().err.count("\n") == 1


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


COUNTS = waves(2, 20, size=60).astype(int)
SATURDAYS = pd.date_range("2021-01-09", periods=20, freq="7D")
CELLS = [
    (name, code, date, COUNTS[row, week], COUNTS[row, : week + 1].sum(), *date.isocalendar()[:2])
    for row, (name, code) in enumerate((("Austria", "AT"), ("Namibia", "NA")))
    for week, date in enumerate(SATURDAYS)
]
PUBLISHERS = {
    "New_cases": lines(
        "Date_reported,Country_code,Country,WHO_region,New_cases,Cumulative_cases,New_deaths,Cumulative_deaths",
        *((date.date(), code, name, code + "RO", new, total, "", 0) for name, code, date, new, total, *_ in CELLS),
    ),
    "cases": lines(
        "dateRep,day,month,year,cases,deaths,countriesAndTerritories,geoId,popData2019,continentExp",
        *(
            (f"{date:%d/%m/%Y,%d,%m,%Y}", new, new // 9, name, code, 9000, "X")
            for name, code, date, new, *_ in CELLS[::-1]
        ),
    ),
    "Cases": lines(
        "country,country_code,continent,population,indicator,weekly_count,year_week,rate_14_day,cumulative_count,source",
        *(
            (
                name,
                code,
                "X",
                9000,
                signal,
                new // part,
                f"{year}-{week:02}",
                new / 7,
                total // part,
                "Epidemic intelligence",
            )
            for name, code, _, new, total, year, week in CELLS
            for signal, part in (("Cases", 1), ("deaths", 9))
        ),
    ),
    "Influenza detections": lines(
        "survtype,countryname,yearweek,pathogen,indicator,age,value",
        *(
            ("primary care", name, f"{year}-W{week:02}", pathogen, indicator, age, value + extra)
            for name, _, _, new, _, year, week in CELLS
            for pathogen, indicator, extra in (
                ("Influenza", "detections", 0),
                ("Influenza", "tests", 50),
                ("RSV", "tests", 9),
            )
            for age, value in (("0-4", 3), ("65+", new - 5), ("total", new))
        ),
    ),
    "new_cases": lines(
        "iso_code,continent,location,date,total_cases,new_cases,new_cases_smoothed,gdp_per_capita,population",
        *(
            (code, "X", name, date.date(), float(total), float(new), new / 3, 1.5, 9000.0)
            for name, code, date, new, total, *_ in CELLS
        ),
    ),
    "Total Influenza Admissions": lines(
        "Week Ending Date,Geographic aggregation,Number of Inpatient Beds,Total Influenza Admissions",
        *((f"{date:%m/%d/%Y}", name, 900 - new, new) for name, _, date, new, *_ in CELLS),
    ),
    "metric_value": lines(
        "theme,geography_type,geography,metric,sex,age,year,month,epiweek,date,metric_value,in_reporting_delay_period",
        *(
            ("x", "Nation", name, "casesByDay", sex, age, year, date.month, week, date.date(), value, False)
            for name, _, date, new, _, year, week in CELLS
            for sex, age, value in (("all", "all", new), ("f", "all", 4), ("m", "all", new - 6), ("all", "00-04", 2))
        ),
    ),
    "Malaria confirmed": lines(
        "periodid,periodname,organisationunitid,organisationunitname,lastupdated,Malaria confirmed",
        *(
            (f"{year}W{week}", f"W{week} {year}", f"x{code}", name, f"2022-01-{1 + new % 28:02}", new)
            for name, code, _, new, _, year, week in CELLS
        ),
    ),
}


@pytest.mark.parametrize("signal", PUBLISHERS)
def test_the_shapes_that_publishers_use(signal):
    dataset = read(PUBLISHERS[signal])
    assert (dataset.panel.regions, dataset.atlas) == (("Austria", "Namibia"), "countries")
    assert (dataset.panel.last_date - SATURDAYS[-1]).days in (0, 1)  # an ISO week ends on Sunday
    assert_array_equal(dataset.panel.values[signal], COUNTS)
    assert dataset.places["Austria"].population == (9000 if "9000" in PUBLISHERS[signal] else None)


@pytest.mark.parametrize(
    ("source", "path", "signals"),
    [
        ("nyt", "nytimes/covid-19-data/us-states.csv", {"cases": "cases", "deaths": "deaths"}),
        ("jhu", "CSSE*/*/*/*/time_series_covid19_deaths_global.csv", {"value": "deaths"}),
        ("india", "incovid19/data/csv/latest/states.csv", {"Confirmed": "cases", "Recovered": "recovered"}),
        ("flu", "cdcepi/*/target-data/*.csv", {"value": "admissions"}),
        ("vaccinations", "owid/*/*/*/*/us_state_vaccinations.csv", {"total_vaccinations": "vaccinations"}),
    ],
)
def test_a_publishers_own_file_gives_its_sources_counts(real_data, mirror, source, path, signals):
    own, public = epivane.read(next(mirror.glob(path))), epivane.read(source)
    regions = [region for region in own.panel.regions if region in public.places]
    assert len(regions) >= len(public.places) - 1 and own.atlas == public.atlas
    dates = public.panel.dates[-100:]
    for name, signal in signals.items():
        assert_array_equal(
            own.panel.select(regions).values[name][:, own.panel.dates.isin(dates)],
            public.panel.select(regions).values[signal][:, -100:],
        )
    matched = [region for region in regions if own.places[region].code and public.places[region].code]
    assert all(own.places[region].code == public.places[region].code for region in matched)
    assert len(matched) > 0.85 * len(regions)


def written(values, names, dates, step, random):
    """One table, in a shape, spelling and kind of file drawn at random; and the options that it needs."""
    shape = random.choice(["long", "dates across", "regions across", "stacked", "strata", "strata and total", "totals"])
    spellings = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%B %d, %Y", "%Y%m%d"]
    spellings += {Step.DAY: [], Step.WEEK: ["%G-W%V"], Step.MONTH: ["%b %Y", "%Y-%m"]}[step]
    spelling = random.choice(spellings)
    if shape == "totals":
        values = 1000 + values.cumsum(axis=1)
    wide = pd.DataFrame(values, pd.Index(names, name="Région"), pd.Index(dates.strftime(str(spelling)), name="Jour"))
    table = wide.stack().rename("Cas").reset_index()
    if shape in ("dates across", "regions across"):
        table = (wide if shape == "dates across" else wide.T).reset_index()
    elif shape == "stacked":
        table = pd.concat([table.assign(Quoi="cas"), table.assign(Quoi="décès", Cas=table["Cas"] // 7)])
        table = table.rename(columns={"Cas": "Nombre"})
    elif shape.startswith("strata"):
        parts = [
            table.assign(Sexe="F", Cas=table["Cas"] // 3),
            table.assign(Sexe="M", Cas=table["Cas"] - table["Cas"] // 3),
        ]
        table = pd.concat(parts + [table.assign(Sexe="Ensemble")] * (shape != "strata"))
    table = table.sample(frac=1, random_state=random)
    kind = random.choice(["text", "text", "workbook", "parquet"])
    if kind == "parquet":
        return shape, table.to_parquet(index=False)
    title = [["Bulletin de surveillance"], []] * random.integers(2)
    if kind == "workbook":
        return shape, workbook(Données=[*title, list(table), *table.to_numpy().tolist()], Notes=[["Rien"]])
    separator, mark = [(",", ""), (",", ","), (";", " "), (";", "."), ("\t", ",")][random.integers(5)]
    table = table.map(lambda cell: cell if isinstance(cell, str) else f"{cell:,}".replace(",", mark))
    text = "".join(f"{''.join(line)}\n" for line in title) + table.to_csv(index=False, sep=separator)
    return shape, text.replace("\n", random.choice(["\n", "\r\n"])).encode(
        random.choice(["utf-8", "utf-8-sig", "cp1252", "utf-16"])
    )


@pytest.mark.parametrize("seed", range(150))
def test_any_table_in_any_shape_reads_back_the_same(seed):
    random = np.random.default_rng(seed)
    step = list(Step)[seed % 3]
    names = sorted(
        random.choice(["Béja", "NA", "O'Hara", "Kef, Nord", "Île 2", "Gabès", "Zaghouan"], random.integers(2, 6), False)
    )
    dates = step.dates(pd.Timestamp("2019-11-03") + pd.Timedelta(weeks=random.integers(60)), random.integers(20, 70))
    values = waves(len(names), len(dates), 14, random.choice([8, 90, 700]), seed).astype(int)
    shape, content = written(values, names, dates, step, random)
    panel = read(content).panel
    assert (list(panel.regions), list(panel.dates)) == (names, list(dates))
    first = int(shape == "totals")  # the opening balance is no period's count
    assert_array_equal(panel.target[:, first:], values[:, first:])
    assert np.isnan(panel.target[:, :first]).all()


@pytest.mark.parametrize("seed", range(40))
def test_a_growing_outbreaks_new_counts_are_never_silently_taken_for_totals(seed):
    random = np.random.default_rng(seed)
    periods, rate = random.integers(8, 60), random.uniform(0.05, 0.25)
    counts = random.poisson(
        random.choice([5, 300]) * np.exp(rate * np.arange(periods)), (random.integers(1, 6), periods)
    )
    try:
        assert_array_equal(read(frame(counts).to_csv(index=False)).panel.target, counts)
    except Question as question:
        assert "running total" in question.text


def test_a_line_list_keeps_only_counts():
    rows = [
        (f"P{n}", f"Name {n}", 20 + n, "FM"[n % 2], DAYS[n * n % 9], ["North", "South", ""][n % 3]) for n in range(30)
    ]
    dataset = read(
        lines("case id,name,age,sex,onset,district", *rows, rows[0], ("P99", "Name 99", 1, "F", "unknown", "North"))
    )
    assert dataset.panel.regions == ("North", "South", "Unknown")
    assert_array_equal(dataset.panel.target[:, [0, 1, 2]], [[10, 0, 0], [0, 4, 0], [0, 3, 0]])
    assert {"Cases left out for having no date: 1.", "Rows left out as exact repeats: 1."} <= set(dataset.notes)
    assert "Name " not in repr(dataset)


CASES = [(day, district) for n, day in enumerate(DAYS) for district in "AB" for _ in range(1 + n * n % 5)]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("S/N,Age,Sex", lambda n: (n + 1, 20 + n % 53, "MF"[n % 2])),
        ("N°,Temp", lambda n: (n + 1, 37 + n % 7)),
        ("Case ID,hospitalised,Number of contacts", lambda n: (f"C{n}", n % 2, n % 11)),
        ("id,travel country,Place of treatment", lambda n: (f"C{n}", "" if n % 7 else "Peru", "Home")),
    ],
)
def test_a_line_lists_other_columns_are_neither_counts_nor_regions(header, cells):
    panel = read(lines(f"Date of onset,District,{header}", *((*case, *cells(n)) for n, case in enumerate(CASES)))).panel
    assert (panel.regions, panel.target.tolist()) == (("A", "B"), [[1 + n * n % 5 for n in range(len(DAYS))]] * 2)


def test_counts_by_date_of_onset_are_no_line_list():
    rows = [(day, district, 7 + n % 3) for n, day in enumerate(DAYS) for district in "AB"]
    assert read(lines("Date of onset,District,Cholera", *rows)).panel.target[0, :3].tolist() == [7, 8, 9]


@pytest.mark.parametrize(
    "strata",
    [
        {"m": 1, "w": 2, "alle": 3},
        {"M": 1, "F": 2, "T": 3},
        {"00-14": 1, "15-59": 1, "00+": 3},
        {"00_29": 1, "30_59": 1, "00_59": 2, "60+": 1},
        {"Male": 1, "Female": 2, "0-17": 1, "18+": 2},
        {"0-17": 1, "18+": 2, "Unknown": ""},
        {"Male": 1.49, "Female": 1.5, "Unknown": 0.01},
    ],
    ids=",".join,
)
def test_nobody_is_counted_twice_or_lost_among_strata(strata):
    rows = [(day, "A", name, share and round(100 * share)) for day in DAYS for name, share in strata.items()]
    assert (read(lines("date,region,stratum,cases", *rows)).panel.target == 300).all()


def test_a_blank_province_is_one_countrys_total_and_anothers_mainland():
    parts = [("Spain", "", 30), ("Spain", "Madrid", 20), ("Spain", "Ceuta", 10), ("Malta", "", 5)]
    parts += [("France", "", 90), ("France", "Mayotte", 2), ("France", "Réunion", 3)]
    panel = read(lines("date,country,province,cases", *((day, *part) for day in DAYS for part in parts))).panel
    assert dict(zip(panel.regions, panel.target[:, 0], strict=True)) == {"France": 95, "Malta": 5, "Spain": 30}


def test_years_down_and_months_across_the_reverse_and_totals_for_the_year_to_date():
    months, values = pd.date_range("2020-01-01", periods=36, freq="MS"), waves(1, 36)[0].astype(int)
    names, by_year = months[:12].strftime("%b"), values.reshape(3, 12)
    for text in (
        lines(
            f"District,Year,{','.join(names)},Total",
            *(("A", 2020 + n, *row, sum(row)) for n, row in enumerate(by_year)),
        ),
        lines("Month,2020,2021,2022", *zip(names, *by_year, strict=True)),
        lines(
            "Year,Month,Cases",
            *(
                (month.year if month.month == 1 else "", f"{month:%B}", n)
                for month, n in zip(months, values, strict=True)
            ),
        ),
        lines(
            "Month,Cases year to date", *zip(months.strftime("%d/%m/%Y"), by_year.cumsum(axis=1).ravel(), strict=True)
        ),
    ):
        panel = read(text).panel
        assert (panel.last_date, panel.target[0, 1:].tolist()) == (pd.Timestamp("2022-12-31"), values[1:].tolist())


def test_namesakes_stay_apart_and_numbers_can_be_regions():
    rows = [
        (day, "Lake", state, fips, n) for day in DAYS for state, fips, n in (("Ohio", 39085, 1), ("Utah", 49001, 2))
    ]
    rows += [(day, "Erie", "Ohio", 39043, 3) for day in DAYS] + [(day, "Iron", "Utah", "", 3) for day in DAYS]
    assert read(lines("date,county,state,fips,cases", *rows)).panel.regions[2:] == ("Lake, Ohio", "Lake, Utah")
    panel = read(lines("jour,dep,hosp", *((day, code, code % 7) for day in DAYS for code in (13, 75, 93)))).panel
    assert (panel.regions, list(panel.values)) == (("13", "75", "93"), ["hosp"])


def test_strata_are_not_counted_twice_nor_rates_added_nor_a_missing_one_taken_for_a_fall():
    rows = [(day, "A", age, n, n / 10) for day in DAYS for age, n in (("young", 10), ("old", 30), ("everyone", 40))]
    dataset = read(lines("date,region,age,cases,rate", *rows))
    assert (dataset.panel.values["cases"] == 40).all() and (dataset.panel.values["rate"] == 4).all()
    assert list(read(lines("date,region,age,cases,rate", *(row for row in rows if row[3] < 40))).panel.values) == [
        "cases"
    ]
    assert (read(lines("date,region,age,cases,rate", *rows), only={"age": "OLD"}).panel.target == 30).all()
    rows = [(day, sex, 100 + 5 * n) for n, day in enumerate(DAYS[:4]) for sex in "FM" if (n, sex) != (2, "M")]
    assert_array_equal(read(lines("date,sex,cumulative cases", *rows)).panel.target, [[NAN, 10, NAN, 20]])


def test_a_workbooks_merged_cells_hold_for_their_rows():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write_row(2, 1, ["District", "Date", "Rate"])
        sheet.merge_range(3, 1, 5, 1, "North")
        sheet.write_column(3, 2, DAYS[:3])
        sheet.write_column(3, 3, [1.234, "<5", 987])
    assert_array_equal(read(content.getvalue()).panel.select(["North"]).target, [[1.234, 2, 987]])


@pytest.mark.parametrize(
    ("names", "header", "atlas"),
    [
        (["Allemagne", "Espagne", "Tunisie", "Europe"], "pays", "countries"),
        (["CA", "GA", "TX", "USA"][:3], "state", "us-states"),
        (["01", "06", "48"], "location", "us-states"),
        (["Tamil Nādu", "Orissa", "Jammu & Kashmir"], "state", "india-map"),
        (["01", "06", "48"], "departement", None),
        (["Georgia"], "region", None),
        (["BE", "FR", "GE", "ZH", "VD", "VS", "LU"], "region", None),
    ],
)
def test_regions_are_matched_to_places_only_when_that_is_plain(names, header, atlas):
    dataset = read(lines(f"date,{header},cases", *((day, name, 5) for day in DAYS for name in names)))
    assert (dataset.atlas, sorted(dataset.places)) == (atlas, sorted(names))


def test_a_matched_table_gets_policies_and_can_borrow(real_data):
    table = frame(waves(2, 40), first=pd.Timestamp("2020-03-07")).replace({"R0": "Allemagne", "R1": "Tunisie"})
    assert len(epivane.timeline(epivane.situation(table, region="TUN")).measures)
    assert len(epivane.load(table, donors="jhu").donors.regions) == 197


def stray_cell():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "date")
        sheet.write("XFD1048576", 1)
    return content.getvalue()


def blown_up(member, size):
    content = io.BytesIO(workbook(a=[["date", "n"]]))
    with zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(member, b" " * size)
    return content.getvalue()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (stray_cell, "limit of 1,000,000 cells"),
        (lambda: blown_up("xl/worksheets/sheet2.xml", 51_000_000), "Once unpacked.*limit of 50 MB"),
        (lambda: workbook(a=[["x" * 32_000]] * 2000), "Once unpacked.*limit of 50 MB"),
        (lambda: pd.DataFrame({"n": np.zeros(600_000)}).to_parquet(), "limit of 500,000 rows"),
        (lambda: "date,n\n" + "2021-01-02,1\n" * 500_001, "limit of 500,000 rows.*your own computer"),
        (lambda: "a," * 20_000 + "\n" + "1," * 20_000, "limit of 10,000 columns"),
        (
            lambda: lines("date,region,n", *((day, f"R{n}", 1) for day in DAYS[:2] for n in range(4001))),
            "4,000 regions",
        ),
        (
            lambda: lines("date,region,n", *((pd.Timestamp(2 * n, unit="D").date(), f"R{n}", 1) for n in range(999))),
            "1,000,000 values",
        ),
    ],
)
def test_past_a_limit_is_refused(make, words):
    with pytest.raises(InputError, match=words):
        read(make(), SHARED)


def test_signals_past_the_room_are_named_and_can_be_asked_for():
    text = lines("date," + ",".join(f"deaths {n}" for n in range(14)), *((day, *range(14)) for day in DAYS))
    assert "'deaths 12' and 'deaths 13'" in " ".join(read(text).notes)
    assert (read(text, signal="Deaths 13").panel.target == 13).all()
    assert len(read(text, replace(LOCAL, values=30)).panel.values) == 2


def test_the_signal_is_not_guessed_and_active_cases_are_not_summed():
    table = frame(np.full((1, 30), 50), Step.DAY).rename(columns={"cases": "tests"}).assign(active=9)
    with pytest.raises(InputError, match="Name one of: tests, active"):
        epivane.load(table)
    weeks = epivane.load(table, signal="active")
    assert (weeks.target == 9).all()
    assert (epivane.forecast(weeks, model="last-value").median == 9).all()


def test_running_totals_in_a_plain_frame_are_seen_and_a_formulas_curve_is_left_as_it_is():
    counts, periods = waves(1, 30), np.arange(60)
    assert_array_equal(epivane.read(frame(counts.cumsum(axis=1))).panel.target[0], [NAN, *counts[0, 1:]])
    for curve in (100 + 30 * periods, 1000 + 30 * periods + waves(1, 60, size=3)[0], np.rint(900 * 1.1**periods)):
        assert_array_equal(epivane.read(frame(curve)).panel.target[0], curve)
        with pytest.raises(Question, match="running total"):
            read(frame(curve).to_csv(index=False))


@pytest.mark.parametrize("step", list(Step))
def test_a_shuffled_or_indexed_frame_reads_back_whole(step):
    table = frame(values := waves(3, 12), step).sample(frac=1, random_state=0)
    for each in (
        table,
        table.set_index(["region", "date"]),
        table.pivot(index="date", columns="region", values="cases"),
    ):
        panel = epivane.read(each).panel
        assert panel.step is step
        assert_array_equal(panel.target, values)


def test_months_dated_by_their_first_day_and_no_region_column():
    table = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=3, freq="MS"), "cases": [3, 1, 2]})
    panel = epivane.read(table).panel
    assert (panel.regions, panel.last_date) == (("All",), pd.Timestamp("2024-03-31"))


def test_mmwr_weeks_agree_with_the_calendar_library_over_thirty_years():
    weeks = [Week(2000, 1) + n for n in range(1560)]
    panel = read(lines("MMWR year,MMWR week,new cases", *((week.year, week.week, 1) for week in weeks))).panel
    assert list(panel.dates.date) == [week.enddate() for week in weeks]
