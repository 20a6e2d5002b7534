import datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import epivane
from benchmarks.events import studied
from benchmarks.outbreaks import FIRST_DAY, as_table, simulate
from epivane.analysis.policy.annotations import annotation_table, read_annotations
from epivane.analysis.policy.event_study import SIGNIFICANT
from epivane.analysis.policy.events import tracked_events
from epivane.analysis.renewal import reproduction_number, spread_over_days
from epivane.core.errors import InputError, NotEnoughDataError, SourceError
from epivane.core.export import to_csv
from epivane.core.steps import Step
from epivane.sources import policies
from epivane.ui import data
from tests.invented import briefly, frame, waves

TIMING = epivane.Timing(serial_interval=5, serial_deviation=3, delay=7)


def stretches(*rows):
    table = pd.DataFrame(rows, columns=policies.STRETCH_COLUMNS)
    return table.astype(policies.no_stretches().dtypes)


@pytest.mark.parametrize("step", ["day", "week"])
def test_r_is_recovered_from_a_simulation_and_dated_by_infection(step):
    truth = np.repeat([1.3, 0.8, 1.0], 70)
    situation = epivane.situation(as_table(simulate(truth[None])), step=step)
    found = epivane.timeline(situation, timing=TIMING).reproduction.set_index("date")["median"]
    by_day = found.set_axis((found.index - FIRST_DAY).days)
    for first, last in ((25, 55), (90, 125), (160, 190)):
        assert_allclose(by_day.loc[first:last], truth[first], atol=0.035)
    halfway = by_day.loc[50:].lt(1.05).idxmax()
    assert abs(halfway - 70) <= 2


def test_the_interval_of_r_holds_its_truth_as_often_as_it_says():
    timing, random = TIMING.changed(delay=0), np.random.default_rng(0)
    serial = timing.infectiousness[::-1]
    counts = np.full((400, 120), 30.0)
    for day in range(len(serial), 120):
        counts[:, day] = random.poisson(1.05 * counts[:, day - len(serial) + 1 : day + 1] @ serial)
    lower, _, upper = np.array([reproduction_number(row, timing)[:, -1] for row in counts]).T
    assert np.mean((lower < 1.05) & (upper > 1.05)) == pytest.approx(0.95, abs=0.03)


def test_r_and_growth_of_a_curve_that_doubles_each_week():
    counts = 1000 * 2 ** (np.arange(70) / 7)
    situation = epivane.situation(as_table(np.rint(counts)[None]))
    found = epivane.timeline(situation, timing=TIMING)
    assert_allclose(found.growth["growth"].dropna(), 1, atol=0.01)
    # Wallinga and Lipsitch's formula, for one day plus a gamma of mean 4 and deviation 3.
    rate = np.log(2) / 7
    assert found.reproduction["median"].iloc[-1] == pytest.approx(np.exp(rate) * (1 + rate * 9 / 4) ** (16 / 9), 0.01)


def test_spreading_keeps_each_weeks_total_and_its_gaps():
    weekly = np.random.default_rng(0).poisson(np.geomspace(0.2, 5000, 40), (20, 40)).astype(float)
    weekly[:, 7] = np.nan
    daily = spread_over_days(weekly)
    assert_allclose(daily.reshape(20, 40, 7).sum(axis=-1), weekly)
    assert np.nanmin(daily) >= 0


@pytest.mark.parametrize(
    ("signal", "has_r"), [("deaths", True), ("admissions", True), ("doses", False), ("active_cases", False)]
)
def test_r_is_only_for_cases_admissions_and_deaths(signal, has_r):
    situation = epivane.situation(frame(waves(1, 30)).rename(columns={"cases": signal}))
    assert epivane.timeline(situation).reproduction.empty != has_r


def test_a_days_changes_become_events_in_words():
    found = tracked_events(
        stretches(
            ("A", "c1", "2020-03-01", "2020-03-09", 0, None),
            ("A", "c1", "2020-03-10", "2020-04-30", 3, 0),
            ("A", "c3", "2020-03-10", "2020-04-30", 1, 0),
            ("A", "c8", "2020-03-10", "2020-04-30", 1, 2),
            ("A", "stringency", "2020-03-10", "2020-04-30", 50, 10),
        )
    )
    assert found[["kind", "text"]].to_numpy().tolist() == [
        ["tightening", "All schools closed; public events discouraged"],
        ["easing", "Arrivals screened"],
    ]
    state = stretches(
        ("A", "stringency", "2020-03-10", "2020-03-11", 12, 10), ("A", "stringency", "2020-03-12", "2020-04-01", 4, 12)
    )
    assert list(tracked_events(state)["text"]) == ["The stringency index moves from 12 to 4"]


def test_countries_have_measures_and_states_the_index(real_data):
    france = epivane.timeline(epivane.situation("jhu", region="France"))
    lockdown = france.events[france.events["date"] == "2020-03-17"]
    assert "staying at home ordered" in lockdown["text"].iloc[0] and lockdown["source"].iloc[1].startswith("Hong")
    assert france.measures["measure"].nunique() == 9
    for source, state in (("india", "Kerala"), ("nyt", "District of Columbia"), ("flu", "Texas")):
        found = epivane.timeline(epivane.situation(source, region=state))
        assert found.measures.empty and found.stringency["level"].between(0, 100).all() and len(found.stringency)


def test_regions_are_aligned_on_their_own_days():
    starts, reproduction = [50, 70, 90], np.full((4, 170), 1.15)
    for row, start in enumerate(starts):
        reproduction[row, start:] = 0.8
    taken = [
        (f"R{row}", "c6", FIRST_DAY + pd.Timedelta(days=start), "2021-12-31", 2, 0) for row, start in enumerate(starts)
    ]
    situation = epivane.situation(as_table(simulate(reproduction)), region="R3", step="day")
    result = epivane.align(situation, "c6-2", lag=10, stretches=stretches(*taken))
    middle = result.middle.set_index("day")["median"]
    assert middle[-14] > 0.15 and middle[28] < -0.2
    assert (result.table["before"] > 0.15).all() and (result.table["after"] < -0.2).all()
    assert "R3 is not among them." in result.answer.details


@pytest.fixture(scope="module")
def aftermaths():
    results = studied([0.5] * 10 + [0] * 100, 80, 300, seed=100)
    return results[:10], results[10:]


def test_a_planted_effect_is_found(aftermaths):
    planted, _ = aftermaths
    assert sum(result.is_unusual for result in planted) >= 9
    assert all(
        result.growth[1] < result.growth[0] and "below the forecast" in result.answer.headline for result in planted
    )
    assert str(planted[0].answer).count("association") == 1


def test_no_effect_is_found_no_more_often_than_chance(aftermaths):
    chances = np.array([result.chance for result in aftermaths[1]])
    assert np.mean([result.is_unusual for result in aftermaths[1]]) <= SIGNIFICANT
    assert 0.42 < chances.mean() < 0.62


def test_the_eves_forecast_is_the_one_that_could_have_been_made_and_few_dates_give_no_verdict():
    table, model = frame(waves(2, 30)), briefly(epivane.MODELS["quantile-network"])
    result = epivane.EventStudy(epivane.situation(table, region="R1"), "2021-04-10", 7, model).run()
    alone = epivane.forecast(table[table["date"] <= "2021-04-03"], regions=["R1"], horizon=5, model=model)
    assert_allclose(result.fans["median"][1:], alone.median[0])
    assert np.isnan(result.chance) and "too few other dates" in result.answer.headline


def test_an_event_in_the_first_weeks_is_not_ranked():
    situation = epivane.situation(frame(waves(1, 120)))
    early, later = (
        epivane.EventStudy(situation, date, model="baseline").run() for date in ("2021-03-21", "2021-03-28")
    )
    assert np.isnan(early.chance) and "only 12 weeks" in early.answer.headline
    assert later.chance > 0


@pytest.mark.parametrize(("date", "words"), [("2021-01-10", "four weeks of data"), ("2021-07-10", "The data ends")])
def test_an_event_near_an_end_is_refused(date, words):
    with pytest.raises(NotEnoughDataError, match=words):
        epivane.EventStudy(epivane.situation(frame(waves(1, 30))), date).run()


def test_monthly_data_is_refused():
    situation = epivane.situation(frame(waves(1, 30), Step.MONTH, pd.Timestamp("2021-01-31")))
    for ask in (lambda: epivane.timeline(situation), epivane.EventStudy(situation, "2022-01-01").run):
        with pytest.raises(InputError, match="monthly"):
            ask()


NOTES = [
    epivane.Annotation(date="2020-11-02", until="2020-11-15", region="Ohio", kind="reporting change", text="Lab down"),
    epivane.Annotation(date="2020-12-24", text="Noël"),
]


@pytest.mark.parametrize(
    "text",
    [
        "date,until,region,kind,text\n2020-11-02,2020-11-15,Ohio,reporting change,Lab down\n2020-12-24,,,,Noël\n",
        "\ufeffMy notes\r\n\r\nText;DATE; Until;Region;Kind;\r\n"
        "Lab down;02.11.2020;15.11.2020;Ohio ;Reporting Change;\r\n;;;;;\r\nNoël;24.12.2020;;;;\r\n",
        "date\tuntil\tregion\tkind\ttext\n"
        "11/2/2020\t11/15/2020\tOhio\treporting change\tLab down\n12/24/2020\t\t\tother\tNoël",
    ],
)
def test_annotations_as_people_save_them(text):
    assert read_annotations(text.encode()) == (NOTES, [])


def test_a_column_that_is_not_read_is_named():
    assert read_annotations("date,text,Remarks\n2020-12-24,Noël,x".encode()) == (NOTES[1:], ["remarks"])


@pytest.mark.parametrize(
    "text", ["=1+1", "'=1+1", "'quoted'", "-5% beds", 'a "b", c; d', "NA", "None", "<b>x</b>", "007"]
)
def test_an_annotations_text_survives_export_and_is_no_formula(text):
    notes = [epivane.Annotation(date=datetime.date(2021, 1, 2), text=text), *NOTES]
    exported = to_csv(annotation_table(notes))
    assert read_annotations(exported.encode())[0] == notes
    assert not any(f",{sign}" in exported for sign in "=-")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("date,note\n2021-01-02,x", "no text column"),
        ("date,text,Text\n2021-01-02,x,y", "twice"),
        ("date,text\n01/02/2021,x", "day"),
        ("date,text\n2021-01-02,", "It has no text"),
        ("date,text\n,x", "date"),
        ("date,text,kind\n2021-01-02,x,lockdown", "lockdown"),
        ("date,text,until\n2021-01-02,x,2021-01-01", "before it starts"),
        ("date,text\n2021-01-02," + "x" * 301, "300"),
        ("date,text\n" + "2021-01-02,x\n" * 1001, "limit is 1,000"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_annotations_file_names_its_cause(text, words):
    with pytest.raises(InputError, match=words):
        read_annotations(text.encode())


def test_a_page_asks_again_for_policies_that_could_not_be_had_but_never_for_those_it_has(monkeypatch):
    dataset, outcomes = epivane.situation("sample").dataset, [SourceError("No network."), stretches()]

    def read(dataset):
        if isinstance(outcome := outcomes.pop(0), SourceError):
            raise outcome
        return outcome

    def left_after_asking_twice():
        for _ in range(2):
            data.stretches(dataset.source, dataset, copy=-1)
        return len(outcomes)

    monkeypatch.setattr(policies, "stretches", read)
    assert left_after_asking_twice() == 1
    monkeypatch.setattr(data, "_RETRY_AFTER", 0)
    assert left_after_asking_twice() == 0
