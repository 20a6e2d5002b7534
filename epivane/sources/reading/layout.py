"""What each column other than the date is for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np

from epivane.core.errors import InputError
from epivane.core.names import listed
from epivane.sources.reading import vocabulary
from epivane.sources.reading.choices import KINDS, Question, Reading
from epivane.sources.reading.columns import Codes, Column, as_words, combined, determines, folded, key_of
from epivane.sources.reading.dating import DATE, VALUE
from epivane.sources.reading.gazetteer import find_atlas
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


def find_layout(columns: list[Column], date: Column, key: Codes, roles: Mapping[str, str], reading: Reading) -> Layout:
    """`key` is each row's date and version."""

    def given(*names: str) -> list[Column]:
        return [column for column in columns if roles.get(column.name) in names]

    free, wanted = [column for column in columns if column.name not in roles], folded(reading.signal or "")
    numeric = [each for each in free if is_numeric(each) and (folded(each.name) == wanted or not _is_label(each))]
    if len(numeric) > 1 or key.max() + 1 < len(key):
        numeric = [each for each in numeric if folded(each.name) == wanted or not _numbers_the_rows(each)]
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
    is_personal = any(vocabulary.PERSON.search(each.words) for each in (date, *columns))
    is_listed = not layout.values
    if not (is_listed or reading.layout or given(*KINDS) or wanted in (folded(each.name) for each in values)):
        is_listed = _has_a_row_for_each_case(layout, labels, key, is_personal)
    if date.name == DATE and is_listed:
        example = next(each for each in columns if each.name == VALUE).sample[0]
        raise InputError(f"The cells under the header's dates hold no numbers, but such as {example!r}.")
    layout.is_line_list = reading.layout == "line-list" or (not reading.layout and is_listed)
    if not layout.regions:
        _find_regions(layout, labels)

    labels = [each for each in labels if each.name not in (place.name for place in layout.regions)]
    if layout.is_line_list:
        if not (reading.layout or is_personal):
            _check_line_list(layout, columns, key)
        layout.values, layout.strata, layout.population = [], [], None
    elif not layout.values:
        raise InputError("The table has no column of numbers.")
    else:
        _find_splits(layout, labels, key)
        layout.has_regions_across = _has_regions_across(layout, reading)
    return layout


def _is_label(column: Column) -> bool:
    is_padded = any(len(text) > 1 and text[0] == "0" and text.isdecimal() for text in column.sample)
    if column.name.startswith("Column "):  # with no name, it may be anything
        return is_padded
    return bool(vocabulary.LABEL.fullmatch(column.words)) or (is_padded and not vocabulary.is_count(column.words))


def _numbers_the_rows(column: Column) -> bool:
    numbers, rows = [int(text) for text in column.sample if text.isdecimal()], len(column.codes)
    is_ramp = (
        numbers[:1] in ([0], [1]) and rows - 1 <= numbers[-1] - numbers[0] < 1.1 * rows and len(column.values) == rows
    )
    return is_ramp and numbers == sorted(numbers) and not vocabulary.OUTCOME.search(column.words)


def _has_a_row_for_each_case(layout: Layout, labels: list[Column], key: Codes, is_personal: bool) -> bool:
    """Despite its numbers, such as ages. A table of counts has about as many rows for one place and date as another."""
    if any(vocabulary.TALLY.fullmatch(each.words) for each in layout.values):
        return False
    sizes = np.bincount(combined(key, (each.codes for each in labels if _is_place(each) and _holds_several(each, key))))
    by_date = np.bincount(key)
    if by_date.std() < 0.15 * by_date.mean() or (sizes.mean() < 1.2 and not any(map(_is_stratum, labels))):
        return False
    is_told_apart = combined(key, (each.codes for each in labels)).max() + 1 > 0.97 * len(key)
    is_counted = any(vocabulary.is_count(each.words) for each in layout.values)
    if is_personal and (layout.identifier or not is_told_apart):
        return True
    if is_counted if layout.identifier else not is_counted and any(map(_is_stratum, labels)):
        answers = LINE_LIST | {"the numbers are counts": {"layout": "signals"}}
        raise Question(f"The rows look like cases, but {layout.values[0].name!r} may be counts.", answers)
    return bool(layout.identifier)


def _is_place(column: Column) -> bool:
    return bool(vocabulary.PLACE.search(column.words) and not vocabulary.NO_PLACE.search(column.words))


def _holds_several(place: Column, key: Codes) -> bool:
    """A line list's villages may be nearly as many as its cases."""
    return not vocabulary.VAGUE_PLACE.search(place.words) or len(place.values) < len(key) / 10


def _is_code(column: Column) -> bool:
    return bool(vocabulary.CODE.search(column.words)) or fmean([text.isdecimal() for text in column.sample]) > 0.8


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
            places,
            key=lambda each: (
                len(each.values) == 1,
                (each.codes < 0).mean() > 0.5,
                bool(vocabulary.VAGUE_PLACE.search(each.words)),
                each.words != "region",
                len(each.values),
            ),
        )[:1]
        return
    # Rows that name a province for only some countries are parts of those countries.
    if full := [each for each in places if (each.codes < 0).mean() < 0.05 and len(each.values) > 1]:
        layout.strata += [
            each for each in places if (each.codes < 0).mean() >= 0.4 and not determines(full[0].codes, each.codes)
        ]
        places = [each for each in places if each not in layout.strata]
    places.sort(
        key=lambda each: (
            -len(each.values),
            each.words != "region",
            "name" not in each.words,
            -fmean(list(map(len, each.sample))),
        )
    )
    layout.regions = places[:1]
    for place in places[1:]:
        is_named = np.logical_or.reduce([each.codes >= 0 for each in layout.regions])
        key = key_of(layout.regions)
        if not determines(key[is_named], place.codes[is_named]):
            layout.regions.append(place)
        elif not is_named.all():  # a row with no finer place is named by this one
            layout.regions.append(replace(place, codes=np.where(is_named, -1, place.codes)))


def _check_line_list(layout: Layout, columns: list[Column], key: Codes) -> None:
    """A table of counts that cannot be read also has no numbers."""
    for column in columns:
        is_named = vocabulary.is_count(column.words) and not (_is_label(column) or is_numeric(column))
        if is_named and fmean([text[0].isdigit() for text in column.sample]) > 0.5:
            raise Question(f"The column {column.name!r} holds {column.sample[0]!r}, which is no number.", LINE_LIST)
    if combined(key, (each.codes for each in layout.regions)).max() + 1 == len(key):
        raise Question("The table has no column of numbers, and one row for each date.", LINE_LIST)


def _find_splits(layout: Layout, labels: list[Column], key: Codes) -> None:
    """The labels that tell apart the rows of one region and date."""
    dates = key.max() + 1
    key = combined(key, (each.codes for each in (*layout.regions, *layout.signals, *layout.strata)))
    numbered = [  # regions or strata may be numbers, under any name
        each
        for each in layout.values[: len(layout.values) - (len(layout.values) < 2 or not _is_stratum(layout.values[-1]))]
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
