"""What each column other than the date is for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import numpy as np

from epivane.core.errors import InputError
from epivane.core.names import listed
from epivane.sources.gazetteer import find_atlas
from epivane.sources.reading import vocabulary
from epivane.sources.reading.choices import KINDS, Question, Reading
from epivane.sources.reading.columns import Codes, Column, as_words, combined, determines, folded
from epivane.sources.reading.dating import DATE, VALUE
from epivane.sources.reading.numbers import is_numeric

LINE_LIST: dict[str, dict[str, Any]] = {"each row is one case": {"layout": "line-list"}}
_FEW = 0.1  # of the rows; a label that tells fewer apart is a remark on repeated rows


@dataclass
class Layout:
    values: list[Column]
    regions: list[Column]  # the finest first
    signals: list[Column]  # which say what each row counts
    strata: list[Column]
    population: Column | None
    incomplete: Column | None
    identifier: Column | None = None  # of a line list's cases
    is_line_list: bool = False
    has_regions_across: bool = False
    wider: list[Column] = field(default_factory=list)  # places that the regions lie in


def find_layout(columns: list[Column], date: Column, key: Codes, roles: Mapping[str, str], reading: Reading) -> Layout:
    """`key` is each row's date and version."""

    def given(*names: str) -> list[Column]:
        return [column for column in columns if roles.get(column.name) in names]

    free, wanted = [column for column in columns if column.name not in roles], folded(reading.signal or "")
    numeric = [each for each in free if is_numeric(each) and (folded(each.name) == wanted or not _is_label(each))]
    populations = [
        each for each in numeric if vocabulary.POPULATION.fullmatch(each.words) and folded(each.name) != wanted
    ]
    flags = [each for each in free if vocabulary.INCOMPLETE.search(each.words) and len(each.values) <= 2]
    values = [each for each in numeric if each not in populations + flags and (date.name != DATE or each.name == VALUE)]
    labels = [each for each in free if each not in numeric + flags]
    layout = Layout(
        given(*KINDS) + values,
        given("region"),
        given("signals"),
        given("strata"),
        next(iter(given("population") + populations), None),
        next(iter(given("incomplete") + flags), None),
    )
    rows = len(key)
    layout.identifier = next((each for each in labels if len(each.values) > max(0.9 * rows, 3)), None)
    labels = [each for each in labels if each is not layout.identifier or vocabulary.PLACE.search(each.words)]
    is_counted = bool(given(*KINDS)) or any(vocabulary.is_count(each.words) for each in values)
    is_personal = any(vocabulary.PERSON.search(each.words) for each in (date, *columns))
    by_date = np.bincount(key)
    is_uneven = bool(layout.identifier) and by_date.std() > 0.2 * by_date.mean()
    is_listed = not layout.values or (not is_counted and by_date.max() > 1 and (is_personal or is_uneven))
    layout.is_line_list = reading.layout == "line-list" or (not reading.layout and is_listed)
    if not layout.regions:
        _find_regions(layout, labels)

    labels = [each for each in labels if each not in layout.regions]
    if layout.is_line_list:
        _complete_line_list(layout, labels, key, is_sure=bool(reading.layout or layout.identifier or is_personal))
    elif not layout.values:
        raise InputError("The table has no column of numbers.")
    else:
        _find_splits(layout, labels, key)
        layout.has_regions_across = _has_regions_across(layout, reading)
    return layout


def _is_label(column: Column) -> bool:
    is_padded = any(len(text) > 1 and text[0] == "0" and text.isdecimal() for text in column.sample)
    if column.name.startswith("Column ") and not is_padded:  # with no name, only an index is no count
        numbers = [int(text) for text in column.sample if text.isdecimal()]
        return (
            numbers[:1] in ([0], [1])
            and numbers[-1] - numbers[0] >= len(column.codes) - 1
            and numbers == sorted(set(numbers))
        )
    return bool(vocabulary.LABEL.fullmatch(column.words)) or (is_padded and not vocabulary.is_count(column.words))


def _is_place(column: Column) -> bool:
    return bool(vocabulary.PLACE.search(column.words) and not vocabulary.NO_PLACE.search(column.words))


def _is_code(column: Column) -> bool:
    return bool(vocabulary.CODE.search(column.words)) or all(text.isdecimal() for text in column.sample)


def _is_stratum(column: Column) -> bool:
    if vocabulary.STRATUM.search(column.words):
        return True
    words = [as_words(text) for text in column.sample]
    return not _is_code(column) and fmean([bool(vocabulary.STRATUM_VALUE.fullmatch(each)) for each in words]) > 0.6


def _find_regions(layout: Layout, labels: list[Column]) -> None:
    """The finest place's name, with that of any wider one that is needed to tell namesakes apart."""
    places = [each for each in labels if _is_place(each)] or [
        each
        for each in labels
        if len(each.values) < 400 and not _is_stratum(each) and find_atlas(each.texts, each.words)
    ]
    places = [each for each in places if not _is_code(each)] or places
    if layout.is_line_list:  # where a finer place would soon be one person's
        layout.regions = sorted(
            places, key=lambda each: (len(each.values) == 1, each.words != "region", len(each.values))
        )[:1]
        return
    # Rows that name a province for only some countries are parts of those countries.
    if full := [each for each in places if (each.codes < 0).mean() < 0.05 and len(each.values) > 1]:
        layout.strata += [
            each for each in places if (each.codes < 0).mean() >= 0.05 and not determines(full[0].codes, each.codes)
        ]
        places = [each for each in places if each not in layout.strata]
    places.sort(key=lambda each: (-len(each.values), each.words != "region", -fmean(list(map(len, each.sample)))))
    for place in places:
        is_implied = layout.regions and determines(
            combined(layout.regions[0].codes, (each.codes for each in layout.regions[1:])), place.codes
        )
        (layout.wider if is_implied else layout.regions).append(place)


def _complete_line_list(layout: Layout, labels: list[Column], key: Codes, is_sure: bool) -> None:
    cells = combined(key, (each.codes for each in layout.regions))
    if not is_sure and cells.max() + 1 == len(key):
        raise Question("The table has no column of numbers, and one row for each date.", LINE_LIST)
    broken = [
        each
        for each in labels
        if vocabulary.OBVIOUS.fullmatch(each.words) and any(map(str.isdigit, "".join(each.sample)))
    ]
    if not is_sure and broken:
        raise Question(f"The column {broken[0].name!r} holds {broken[0].sample[0]!r}, which is no number.", LINE_LIST)
    layout.values, layout.strata, layout.population = [], [], None


def _find_splits(layout: Layout, labels: list[Column], key: Codes) -> None:
    """The labels that tell apart the rows of one region and date."""
    dates = key.max() + 1
    key = combined(key, (each.codes for each in (*layout.regions, *layout.signals, *layout.strata)))
    numbered = [  # regions or strata may be numbers, under any name
        each
        for each in layout.values[:-1]
        if not vocabulary.is_count(each.words) and len(each.values) <= 2 * len(key) / dates
    ]
    known = [each for each in labels if _is_stratum(each) or _names_signals(each)]
    others = sorted(
        (each for each in labels if each not in known), key=lambda each: (_is_code(each), -len(each.values))
    )
    for column in (*known, *others, *numbered):
        if column in layout.strata or len(column.values) + (column.codes < 0).any() < 2:
            continue
        finer = combined(key, [column.codes])
        gain = 1 - (key.max() + 1) / (finer.max() + 1)
        if vocabulary.SIGNALS.search(column.words) and not any(
            determines(each.codes, column.codes) for each in layout.signals
        ):
            layout.signals.append(column)
        elif gain == 0 or (gain < _FEW and column not in known and not _is_code(column)):
            continue
        elif _is_stratum(column):
            layout.strata.append(column)
        elif column in known:
            layout.signals.append(column)
        elif not layout.regions or _is_place(column) or vocabulary.CODE.search(column.words):
            layout.regions.append(column)
        elif gain < _FEW:
            continue
        elif column.matching(vocabulary.TOTAL).any():
            layout.strata.append(column)
        else:
            roles = {"add them up": "strata", "each is a signal": "signals"}
            answers = {title: {"columns": {column.name: role}} for title, role in roles.items()}
            answers["each is a region"] = {"columns": {each.name: "region" for each in (*layout.regions, column)}}
            examples = listed(map(repr, column.texts[:3]))
            raise Question(
                f"A region has several rows for one date, which differ in {column.name!r}: {examples}.",
                answers | LINE_LIST,
            )
        key, layout.values = finer, [each for each in layout.values if each is not column]


def _names_signals(column: Column) -> bool:
    outcomes = [bool(vocabulary.OUTCOME.search(as_words(text))) for text in set(column.sample)]
    return bool(vocabulary.SIGNALS.search(column.words)) or (
        len(outcomes) < 30 and fmean(outcomes) > 0.5 and not _is_place(column)
    )


def _has_regions_across(layout: Layout, reading: Reading) -> bool:
    names = [each for each in layout.values if not vocabulary.PLAIN_TOTAL.fullmatch(each.words)]
    if layout.regions or reading.layout:
        return reading.layout == "regions" and not layout.regions
    if len(names) < 2 or folded(reading.signal or "") in (folded(each.name) for each in names):
        return False
    if any(vocabulary.OBVIOUS.fullmatch(each.words) for each in names):
        return False
    return (
        bool(find_atlas([each.name for each in names], ""))
        or fmean([vocabulary.is_count(each.words) for each in names]) < 0.25
    )
