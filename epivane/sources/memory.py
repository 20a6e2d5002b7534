"""Remembering what was worked out from a dataset."""

import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cached_property
from weakref import WeakKeyDictionary

from cachetools import LRUCache

from epivane.core.paths import is_for_one_person
from epivane.sources.dataset import Dataset


class Memory[Value]:
    """What comes of public sources is shared by the whole process. What comes of a user's table goes with it.

    Where one person has the process, all is shared, since each job brings a new copy of their table.
    """

    def __init__(self, most_bytes: int, size: Callable[[Value], int]) -> None:
        self._most_bytes, self._size = most_bytes, size
        self._private: WeakKeyDictionary[Dataset, LRUCache[Hashable, Value]] = WeakKeyDictionary()
        self._lock = threading.Lock()

    def recall(self, dataset: Dataset, donors: Dataset | None, key: Hashable, work: Callable[[], Value]) -> Value:
        used = [dataset, donors] if donors else [dataset]
        owner = next((each for each in used if each.is_private and not is_for_one_person()), None)
        key = (key, *(each.fingerprint for each in used))
        with self._lock:
            cache = self._cache_of(owner)
            if key in cache:
                return cache[key]
        value = work()
        with self._lock, suppress(ValueError):  # too large to keep
            cache[key] = value
        return value

    @cached_property
    def _public(self) -> LRUCache[Hashable, Value]:
        """Made on first use, since `epivane app` says that it serves one person only after its imports."""
        return LRUCache(self._most_bytes * (8 if is_for_one_person() else 1), self._size)

    def _cache_of(self, owner: Dataset | None) -> LRUCache[Hashable, Value]:
        if owner is None:
            return self._public
        room = max(self._most_bytes, 4 * sum(values.nbytes for values in owner.panel.values.values()))
        return self._private.setdefault(owner, LRUCache(room, self._size))
