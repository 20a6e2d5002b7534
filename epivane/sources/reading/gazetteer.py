"""Matching a table's regions to countries, US states or Indian states, by name or code."""

import csv
import gettext
import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import pycountry

from epivane.core.paths import SHIPPED_DATA
from epivane.sources.dataset import Place
from epivane.sources.reading.columns import as_words

_LANGUAGES = ("fr", "es", "pt", "de", "it", "nl", "ru", "ar", "zh_CN")
_NOUNS = {"countries": "countries", "us-states": "US states", "india-map": "Indian states"}
_SHARE_OF_NAMES, _SHARE_OF_CODES = 0.6, 0.85  # that must match; short codes often do so by chance
_EVERYDAY = {
    "GBR": "UK|Great Britain",
    "USA": "United States of America",
    "RUS": "Russia",
    "KOR": "Korea, South|Republic of Korea",
    "PRK": "Korea, North",
    "TUR": "Turkey",
    "CIV": "Ivory Coast",
    "COD": "DRC|DR Congo|Democratic Republic of Congo|Democratic Republic of the Congo|Congo (Kinshasa)",
    "COG": "Congo (Brazzaville)",
    "MMR": "Burma",
    "CPV": "Cape Verde",
    "SWZ": "Swaziland",
    "BRN": "Brunei",
    "PSE": "Palestine|West Bank and Gaza|occupied Palestinian territory",
    "TLS": "East Timor",
    "VAT": "Vatican|Holy See",
    "FSM": "Micronesia",
    "US-DC": "Washington DC|Washington, D.C.",
    "US-NY": "New York State",
    "US-VI": "Virgin Islands|US Virgin Islands",
    "IN-OD": "Orissa|OR",
    "IN-CG": "CT",
    "IN-TS": "TG",
    "IN-UK": "UT",
    "IN-DL": "NCT of Delhi",
    "IN-PY": "Pondicherry",
}
_TERRITORIES = {"Puerto Rico": "72", "Guam": "66", "American Samoa": "60", "Northern Mariana Islands": "69"}


class Match(NamedTuple):
    atlas: str
    places: dict[str, Place]  # by the table's own names
    note: str


def find_atlas(names: Iterable[str], header: str) -> Match | None:
    """The one kind of place that most of the names are. A number is a FIPS code only under a `header` that says so."""
    names = list(names)
    if len(names) > 1000 or not names:
        return None
    keys = {name: _key(name) for name in names if not name.isdecimal() or re.search("fips|location", header)}
    found = {
        atlas: {name: known[key] for name, key in keys.items() if key in known} for atlas, known in _atlases().items()
    }
    best, second, _ = sorted(found, key=lambda atlas: -len(found[atlas]))
    are_codes = all(len(name) <= 3 for name in found[best])
    is_enough = len(found[best]) >= len(names) * (_SHARE_OF_CODES if are_codes else _SHARE_OF_NAMES)
    is_guess = are_codes and len(names) < 5 and not re.search("countr|state|iso|fips|location", header)
    if not is_enough or is_guess or len(found[best]) == len(found[second]):
        return None
    others = [name for name in names if name not in found[best]]
    rest = f" The others have no map or policies: {', '.join(others[:8])}{'…' if others[8:] else '.'}" * bool(others)
    return Match(best, found[best], f"Regions matched to {_NOUNS[best]}: {len(found[best])} of {len(names)}.{rest}")


def _key(name: str) -> str:
    if name.isdecimal():
        return name.zfill(2)
    return "".join(word for word in as_words(name.lower()).split() if word not in ("the", "and"))


@cache
def _atlases() -> dict[str, dict[str, Place]]:
    """Every spelling of every place. Its first alias is its code in a country's case, and its name in a state's."""
    translations = [
        gettext.translation("iso3166-1", pycountry.LOCALES_DIR, [each], fallback=True) for each in _LANGUAGES
    ]
    atlases: dict[str, dict[str, Place]] = {atlas: {} for atlas in _NOUNS}

    def add(atlas: str, key: str, place: Place, *names: str) -> None:
        for name in filter(None, (*place.aliases, *names, *_EVERYDAY.get(key, "").split("|"))):
            atlases[atlas].setdefault(_key(name), place)

    for country in pycountry.countries:
        names = [getattr(country, kind, "") for kind in ("name", "common_name", "official_name")]
        foreign = (each.gettext(name) for name in filter(None, names[:2]) for each in translations)
        place = Place(country.numeric, aliases=(country.alpha_3, country.alpha_2, names[1] or names[0]))
        add("countries", country.alpha_3, place, *names, *foreign)
    add("countries", "XKS", Place("383", aliases=("XKS", "XK", "Kosovo")), "XKX")
    with (SHIPPED_DATA / "sample_states.csv").open(encoding="utf-8") as file:
        fips = {row["state"]: row["fips"] for row in csv.DictReader(file)} | _TERRITORIES
    for state in pycountry.subdivisions.get(country_code="US"):
        code = fips.get(state.name)
        add("us-states", state.code, Place(code, aliases=(state.name, state.code[3:])), state.code, code or "")
    for state in pycountry.subdivisions.get(country_code="IN"):
        name = as_words(state.name).title().replace(" And ", " and ")
        add("india-map", state.code, Place(name, aliases=(name, state.code[3:])), state.code)
    return atlases
