"""Tables of every shape, from samples, from publishers and at random."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import epivane
from epivane.cli import main
from epivane.core.export import unguarded
from epivane.core.steps import Step
from tests.invented import frame, waves
from tests.reading.writing import DAYS, NAN, UPLOADS, lines, read, workbook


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
