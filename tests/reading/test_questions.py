"""What is refused, asked or never guessed."""

import datetime
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import epivane
from epivane.cli import main
from epivane.core.errors import InputError
from epivane.core.steps import Step
from epivane.sources.reading.choices import Question
from tests.invented import frame, waves
from tests.reading.writing import CLEAN, DAYS, NAN, UPLOADS, lines, read, workbook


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
