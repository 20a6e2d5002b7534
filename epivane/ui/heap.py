"""Keeping a long-lived process small. With glibc it would otherwise stay near its peak."""

import ctypes
import gc
import platform
import time
from functools import cache

import psutil
import pyarrow

from epivane.core.paths import is_for_one_person

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
# M_TRIM_THRESHOLD, M_MMAP_THRESHOLD and M_ARENA_MAX. Left alone, each thread gets a heap that keeps up to 64 MB spare.
_OPTIONS = {-1: 6_000_000, -3: 1_500_000, -8: 1}
_PAGE_OUT = 21  # MADV_PAGEOUT
_TIDY_EVERY = 2.0  # seconds
_tidied_at = 0.0


def settle() -> None:
    """Call once the libraries are loaded, so that the collector need not look at them again."""
    gc.freeze()
    pyarrow.set_memory_pool(pyarrow.system_memory_pool())
    if _GLIBC and not is_for_one_person():  # who would rather have the speed
        for option in _OPTIONS.items():
            _GLIBC.mallopt(*option)


def hand_back_code(*libraries: str) -> None:
    """On a shared server, drop the pages of the libraries whose paths hold these. Those still in use are read again."""
    if _GLIBC and not is_for_one_person():
        for start, size in _mapped(libraries):
            _GLIBC.madvise(ctypes.c_void_p(start), ctypes.c_size_t(size), _PAGE_OUT)


@cache
def _mapped(libraries: tuple[str, ...]) -> list[tuple[int, int]]:
    return [
        (int(each.addr.partition("-")[0], 16), each.size)
        for each in psutil.Process().memory_maps(grouped=False)
        if any(library in each.path for library in libraries)
    ]


def hand_back() -> None:
    gc.collect()
    if _GLIBC:
        _GLIBC.malloc_trim(0)


def tidy() -> None:
    """On a shared server, `hand_back`, unless that was done just now."""
    global _tidied_at
    if not is_for_one_person() and time.monotonic() - _tidied_at > _TIDY_EVERY:
        _tidied_at = time.monotonic()
        hand_back()
        hand_back_code("_duckdb")  # 40 MB, which only the first reading of a source needs
