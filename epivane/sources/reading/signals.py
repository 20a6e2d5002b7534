"""Which of a table's signals are read, and as what."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from epivane.core.arrays import Floats
from epivane.sources.reading import vocabulary
from epivane.sources.reading.choices import KINDS
from epivane.sources.reading.columns import Column, as_words, determines, folded, key_of
from epivane.sources.reading.context import Context, quoted
from epivane.sources.reading.kinds import adds_up, find_kinds, with_proven_zeros
from epivane.sources.reading.numbers import is_numeric

MOST_SIGNALS = 12


def rank(context: Context, name: str) -> tuple[bool, ...]:
    """Lowest for the signal that is most wanted."""
    words = as_words(name)
    is_wanted = folded(name) == folded(context.reading.signal or "")
    is_derived = bool(vocabulary.DERIVED.search(words))
    return (
        not is_wanted,
        name not in context.roles,
        not vocabulary.OBVIOUS.fullmatch(words),
        is_derived,
        not vocabulary.is_count(words),
    )


def chosen_values(context: Context) -> list[Column]:
    layout = context.layout
    values = sorted(layout.values, key=lambda each: rank(context, each.name))
    if layout.regions and len(values) > 1:  # a figure that a region always has counts nothing
        key = key_of(layout.regions)
        values = values[:1] + [
            each for each in values[1:] if vocabulary.is_count(each.words) or not determines(key, each.codes)
        ]
    if layout.signals:
        plain = [
            each
            for each in values
            if not (vocabulary.DERIVED.search(each.words) or vocabulary.CUMULATIVE.search(each.words))
        ]
        values = [each for each in values if each.name in context.roles] or plain or values
    return [each for each in layout.values if each in values[:MOST_SIGNALS]]


def fewer(context: Context, signals: dict[str, tuple[int, int]], room: int) -> dict[str, tuple[int, int]]:
    wanted = [name for name in signals if context.roles.get(name) != "ignore"] or list(signals)
    kept = sorted(wanted, key=partial(rank, context))[: min(MOST_SIGNALS, room)]
    if others := [name for name in wanted if name not in kept]:
        context.notes.append(f"Signals left out for room, unless one is asked for by name: {quoted(others)}.")
    return {name: place for name, place in signals.items() if name in kept}


def kinds_of(context: Context, grids: Mapping[str, Floats], main: str) -> dict[str, str]:
    given = {folded(name): role for name, role in context.roles.items() if role in KINDS}
    of_column = (
        next((given.get(folded(each.name)) for each in context.layout.values), None) if context.layout.signals else None
    )
    if context.layout.is_line_list:
        of_column = "new"
    roles = {name: role for name in grids if (role := given.get(folded(name), of_column))}
    is_plain = context.table.is_frame and all(
        each.words in ("date", "region") or is_numeric(each) for each in context.columns
    )
    is_plain = is_plain and context.dating.date.words == "date"
    kinds = find_kinds(grids, roles, main, is_plain)
    for kind, words in (
        ("cumulative", "running totals, whose first is an opening balance"),
        ("level", "levels, which are never summed over time"),
    ):
        if names := [name for name in grids if kinds[name] == kind]:
            context.notes.append(f"Read as {words}: {quoted(names)}.")
    return kinds


def with_zeros(context: Context, grids: Mapping[str, Floats], totals: Mapping[str, Floats]) -> dict[str, Floats]:
    found = dict(grids)
    for name, counts in grids.items():
        for total in [each for each in totals if name not in totals and adds_up(totals[each], counts)][:1]:
            found[name] = with_proven_zeros(counts, totals[total])
            context.note(
                f"Blanks in {name!r} read as zero, since {total!r} did not move",
                (np.isnan(counts) & (found[name] == 0)).sum(),
            )
    return found


def obvious_signal(context: Context, names: list[str]) -> str | None:
    """The one that was asked for, the cases, or the only count."""
    counts = [name for name in names if not vocabulary.DERIVED.search(as_words(name))]
    found = (
        [name for name in names if folded(name) == folded(context.reading.signal or "")]
        or [name for name in names if len(names) == 1 or as_words(name) == "cases"]
        or [name for name in names if vocabulary.OBVIOUS.fullmatch(as_words(name))]
        or counts * (len(counts) == 1)
    )
    return found[0] if found else None
