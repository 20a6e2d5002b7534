"""Each row's region, and what is known of each."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from epivane.core.arrays import Floats
from epivane.sources.dataset import Place
from epivane.sources.reading.choices import Reading
from epivane.sources.reading.columns import Codes, Column, as_words, folded, in_order
from epivane.sources.reading.gazetteer import Match, find_atlas

ONLY_REGION = "All"
_WHOLES = {"us", "usa", "united states", "india", "world", "global", "national", "total", "all"}


def with_one_spelling(regions: Column, periods: Codes | None) -> tuple[Column, list[str]]:
    """Names that differ only in letter case or accents are one region, unless they share `periods`."""
    names, keys, notes = (
        regions.texts.to_numpy(object, copy=True),
        pd.Index([folded(name).rstrip(".,;:") for name in regions.texts]),
        list[str](),
    )
    for key in keys[keys.duplicated()].unique():
        alike = np.flatnonzero(keys == key)
        if periods is not None and len(alike) > 1 and len(notes) < 1000:
            first, *others = (set(periods[regions.codes == each]) for each in alike)
            if any(len(first & each) > min(len(first), len(each), 4) / 2 + 1 for each in others):
                continue
        usual = names[alike[regions.counts[alike].argmax()]]
        notes += [f"{name!r} as {usual!r}" for name in names[alike] if name != usual]
        names[alike] = usual
    if not notes:
        return regions, []
    return in_order(regions.renamed(pd.Index(names, dtype="str"))), [
        f"Spellings read as one region: {len(notes)}, such as {notes[0]}."
    ]


def find_places(
    names: pd.Index, words: str, counts: Floats, populations: Mapping[str, float], reading: Reading
) -> tuple[dict[str, Place], Match | None]:
    """`counts` is (regions, dates), and `words` the name of the regions' column."""
    match = None if reading.places else find_atlas(names, words)
    places = {name: (match.places.get(name) if match else None) or Place() for name in names}
    places = {name: replace(place, population=populations.get(name)) for name, place in places.items()}
    sums = np.nansum(counts, axis=1)
    whole = names[largest := int(sums.argmax())]
    others = [row for row, name in enumerate(names) if row != largest and (not match or name in match.places)]
    if len(others) > 1 and sums[largest] > 0:
        gap = np.nansum(np.abs(counts[largest] - np.nansum(counts[others], axis=0))) / sums[largest]
        if gap < (0.1 if as_words(whole) in _WHOLES else 0.005):
            places[whole] = replace(places[whole], is_total=True, code=None)
    return places, match
