"""The public sources: where each is published, on what terms, and what is odd about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from epivane.core.names import match_name
from epivane.core.steps import Step


@dataclass(frozen=True)
class PublishedFile:
    repository: str  # owner/name on GitHub
    reference: str
    path: str

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def address(self) -> str:
        return f"https://raw.githubusercontent.com/{self.repository}/{self.reference}/{self.path}"

    @property
    def mirror_path(self) -> str:
        return f"{self.repository}/{self.path}"


@dataclass(frozen=True)
class Source:
    name: str
    title: str
    credit: str
    licence: str
    files: tuple[PublishedFile, ...]  # none if it ships with the product
    import_scripts: tuple[str, ...]  # in sql/import: from the files to the store's tables
    read_scripts: tuple[str, ...] = ("as_published",)  # in sql/read; each may select from the `earlier` one
    signals: Mapping[str, str] = field(default_factory=dict)  # name -> what is counted; the first is default
    step: Step = Step.DAY
    running_totals: bool = True  # counts are published as cumulative
    levels: frozenset[str] = frozenset()
    is_percentage: bool = False
    regions: int = 0  # how many a whole download reports on
    atlas: str | None = None  # the map that its regions are on
    live: bool = False
    donors: str | None = None  # the source that its forecasts also learn from, unless told otherwise
    notes: tuple[str, ...] = ()

    @property
    def attribution(self) -> str:
        return f"From {self.credit}." + f" Licence: {self.licence}." * bool(self.licence)


def _jhu_file(path: str) -> PublishedFile:
    return PublishedFile("CSSEGISandData/COVID-19", "master", f"csse_covid_19_data/{path}")


def _india_file(name: str) -> PublishedFile:
    return PublishedFile("incovid19/data", "17414fbb5a90f87fab10dcc48cab1cb2b0691753", f"csv/latest/{name}")


def _flu_file(path: str) -> PublishedFile:
    return PublishedFile("cdcepi/FluSight-forecast-hub", "main", path)


_POPULATIONS = _jhu_file("UID_ISO_FIPS_LookUp_Table.csv")
# Its terms ask for this name and this address.
_JHU_CREDIT = "Johns Hopkins University (JHU CSSE COVID-19 Data, github.com/CSSEGISandData/COVID-19)"
_COVID = {"cases": "cases", "deaths": "deaths"}

_SOURCES = (
    Source(
        name="sample",
        title="Sample: US COVID-19 deaths",
        credit=f"{_JHU_CREDIT}, as packaged in Salesforce's ai-economist",
        licence="CC BY 4.0; BSD-3-Clause",
        files=(),
        import_scripts=("sample",),
        signals={"deaths": "deaths"},
        regions=51,
        atlas="us-states",
    ),
    Source(
        name="jhu",
        title="COVID-19, countries (JHU)",
        credit=_JHU_CREDIT,
        licence="CC BY 4.0",
        files=(
            *(
                _jhu_file(f"csse_covid_19_time_series/time_series_covid19_{kind}_global.csv")
                for kind in ("confirmed", "deaths", "recovered")
            ),
            _POPULATIONS,
        ),
        import_scripts=("jhu",),
        read_scripts=("jhu",),
        signals=_COVID | {"recovered": "recoveries"},
        regions=196,
        atlas="countries",
        notes=(
            "Two ships, two Olympic Games and Antarctica count in World, but are not offered as countries.",
            "A total of 0 recoveries is read as unreported: always in Sweden, after 2020-12-13 in the US, "
            "and from 2021-08-05 everywhere.",
        ),
    ),
    Source(
        name="india",
        title="COVID-19, Indian states",
        credit="incovid19, which continues covid19india",
        licence="None stated; covid19india was CC0",
        files=(_india_file("states.csv"), _india_file("states_meta.csv")),
        import_scripts=("india",),
        read_scripts=("from_first_case", "india"),
        signals=_COVID | {"recovered": "recoveries", "active": "active cases"},
        levels=frozenset({"active"}),
        regions=37,
        atlas="india-map",
        notes=(
            "The series end on 2022-05-31, because the publisher's rows are corrupt from 2022-06-09.",
            "Active cases are confirmed cases less recoveries and deaths.",
            "India is the national total. State Unassigned counts in it, but is not offered as a state.",
        ),
    ),
    Source(
        name="nyt",
        title="COVID-19, US states (NYT)",
        credit="The New York Times, based on reports by state and local health agencies",
        licence="Non-commercial use, with credit",
        files=(PublishedFile("nytimes/covid-19-data", "master", "us-states.csv"), _POPULATIONS),
        import_scripts=("nyt", "us_places"),
        read_scripts=("from_first_case",),
        signals=_COVID,
        regions=56,
        atlas="us-states",
        notes=("Counts include probable cases and deaths where a state reports them, dated when they were announced.",),
    ),
    Source(
        name="vaccinations",
        title="Vaccine doses, US states",
        credit="Our World in Data, based on the US CDC's reports",
        licence="CC BY 4.0",
        files=(
            PublishedFile("owid/covid-19-data", "master", "public/data/vaccinations/us_state_vaccinations.csv"),
            _POPULATIONS,
        ),
        import_scripts=("vaccinations", "us_places", "vaccinations_places"),
        signals={"vaccinations": "COVID-19 vaccine doses"},
        regions=60,
        atlas="us-states",
        notes=(
            "Doses come from the running total, not from the publisher's smoothed daily figure.",
            "Federal agencies are not offered as regions. The publisher's New York State is New York.",
        ),
    ),
    Source(
        name="flu",
        title="Flu admissions, US states",
        credit="the US CDC's FluSight hub",
        licence="MIT",
        files=(
            _flu_file("target-data/target-hospital-admissions.csv"),
            _flu_file("auxiliary-data/locations.csv"),
        ),
        import_scripts=("flu",),
        signals={"admissions": "admissions"},
        step=Step.WEEK,
        running_totals=False,
        regions=53,
        atlas="us-states",
        live=True,
        donors="ili",
        notes=(
            "US is the national total. Some states have blank weeks between May and October 2024.",
            "The latest weeks are often revised after they are first published.",
        ),
    ),
    Source(
        name="ili",
        title="Flu-like illness, US states",
        credit="the US CDC's ILINet, as kept by the Reich Lab",
        licence="MIT (repository)",
        files=(
            PublishedFile(
                "reichlab/flusion",
                "ab82656e4724f1c33b4cf8b133f49befc4dc8e63",
                "data-raw/influenza-ilinet/ilinet_state.csv",
            ),
            _POPULATIONS,
        ),
        import_scripts=("ili", "us_places", "ili_places"),
        read_scripts=("ili",),
        signals={"ili": "% of visits for ILI"},
        step=Step.WEEK,
        running_totals=False,
        levels=frozenset({"ili"}),
        is_percentage=True,
        regions=54,
        atlas="us-states",
        notes=(
            "The signal is a percentage of outpatient visits, so it is never summed or divided by population.",
            "A week with no visits reported is unknown, not 0%.",
        ),
    ),
    Source(
        name="stringency",
        title="Strictness of COVID-19 policies",
        credit="the Oxford COVID-19 Government Response Tracker",
        licence="CC BY 4.0",
        files=(
            PublishedFile(
                "OxCGRT/covid-policy-dataset",
                "e7f66ee39654293b5c068efd2f195bd591dc27f6",
                "data/timeseries_indices/OxCGRT_timeseries_StringencyIndex_v1.csv",
            ),
        ),
        import_scripts=("stringency",),
        regions=185,
        notes=("An index from 0 to 100, for countries and some of their states. A blank is unknown, not no policy.",),
    ),
    Source(
        name="measures",
        title="COVID-19 measures, countries",
        credit="the Oxford COVID-19 Government Response Tracker",
        licence="CC BY 4.0",
        files=tuple(
            PublishedFile(
                "OxCGRT/covid-policy-tracker-legacy",
                "73d422987c9d5b7e10275b884330f18a0a5aa107",
                f"legacy_data_202207/timeseries/{name}.csv",
            )
            for name in (
                "c1_school_closing",
                "c2_workplace_closing",
                "c3_cancel_public_events",
                "c4_restrictions_on_gatherings",
                "c5_close_public_transport",
                "c6_stay_at_home_requirements",
                "c7_movementrestrictions",
                "c8_internationaltravel",
                "h6_facial_coverings",
            )
        ),
        import_scripts=("measures",),
        regions=187,
        notes=("Nine measures, to 2022-12-31. A country has the strictest level that was in force anywhere in it.",),
    ),
    Source(
        name="india-map",
        title="Map of Indian states",
        credit="covid19india",
        licence="MIT",
        files=(
            PublishedFile(
                "covid19india/covid19india-react",
                "c6686eec727e1c715e4e24d99906bc5e4313e8f9",
                "public/maps/india.json",
            ),
        ),
        import_scripts=("india_map",),
    ),
)

SOURCES = {source.name: source for source in _SOURCES}
SERIES_SOURCES = {name: source for name, source in SOURCES.items() if source.signals}


def find_source(name: str) -> Source:
    return SOURCES[match_name(name, SOURCES, "source")]
