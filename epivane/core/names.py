"""Matching what a user typed to a known name, and listing names."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches

from epivane.core.errors import InputError

_MOST_LISTED = 8


def match_name(typed: str, names: Iterable[str], noun: str, aliases: Mapping[str, str] | None = None) -> str:
    """The name or alias that `typed` spells in any letter case; otherwise an error with the nearest."""
    known = names if isinstance(names, Mapping) else list(names)  # so that an exact key is found at once
    if isinstance(typed, str) and typed in known:
        return typed
    spellings = {alias.casefold(): name for alias, name in (aliases or {}).items()}
    spellings |= {name.casefold(): name for name in known}
    key = str(typed).strip().casefold()
    if key in spellings:
        return spellings[key]
    if len(known) <= _MOST_LISTED:
        raise InputError(f"Unknown {noun} {typed!r}. Choose from: {', '.join(known)}.")
    containing = [spelling for spelling in spellings if key and key in spelling]
    similar = get_close_matches(key, spellings, 3) or get_close_matches(key, spellings, 3, cutoff=0)
    nearest = list(dict.fromkeys(spellings[spelling] for spelling in containing[:2] + similar))
    raise InputError(f"Unknown {noun} {typed!r}. Nearest names: {'; '.join(nearest)}.")


def listed(items: Iterable[object]) -> str:
    """As in a sentence: a, b and c."""
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last
