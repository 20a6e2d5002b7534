"""What a network is trained on when regions lend each other their past."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from epivane.core.arrays import Floats
from epivane.core.errors import InputError
from epivane.core.panel import Panel
from epivane.evaluation.rounds import Rounds


def possible_donors(rounds: Rounds, targets: Sequence[str]) -> list[str]:
    """The regions of the rounds' donor source, or else the other regions. A total holds the target's own counts."""
    if rounds.donors:
        return rounds.donors.parts
    if not (others := [region for region in rounds.dataset.parts if region not in targets]):
        raise InputError(
            "Every region is a target, so none is left to borrow from. Choose the donors, or fewer targets."
        )
    return others


def lent(past: Panel, donors: Sequence[str]) -> Panel:
    """The donors' history. Another source's is laid out as the targets' signals are, as a fitted network expects."""
    if past.donors is None:
        return replace(past.select(donors), is_lent=True)
    theirs = past.donors.select(donors)
    blank = np.full(theirs.target.shape, np.nan)
    others = {name: values for name, values in theirs.values.items() if name != theirs.signal}
    values = {name: others.get(name, blank) for name in past.values} | {past.signal: theirs.target}
    return replace(theirs, values=values, signal=past.signal, levels=past.levels, is_lent=True)


def local(past: Panel, targets: Sequence[str], length: int | None) -> Panel:
    """The targets' last `length` weeks or months, or all of them. With none, they have had no case yet."""
    own = replace(past.select(targets), donors=None)
    return replace(own, values=_forgetting(own, targets, length))


def pooled(past: Panel, targets: Sequence[str], donors: Sequence[str], length: int | None) -> Panel:
    """Both together. Another source's donors join as they do in `epivane.forecast`."""
    if past.donors:
        return replace(local(past, targets, length), donors=past.donors.select(donors))
    both = past.select([region for region in past.regions if region in {*targets, *donors}])
    return replace(both, values=_forgetting(both, targets, length), is_lent=True)


def _forgetting(panel: Panel, regions: Sequence[str], length: int | None) -> dict[str, Floats]:
    values = {name: array.copy() for name, array in panel.values.items()}
    if length is not None:
        forgotten = max(len(panel.dates) - length * panel.step.per_week, 0)
        for array in values.values():
            array[np.isin(panel.regions, regions), :forgotten] = np.nan if length else 0
    return values
