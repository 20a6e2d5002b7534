"""Keeping a long-lived process small. With glibc it would otherwise stay near its peak."""

import ctypes
import gc
import platform
import time

import psutil
import pyarrow

from epivane.core.paths import is_for_one_person

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
# M_TRIM_THRESHOLD, M_MMAP_THRESHOLD and M_ARENA_MAX. Left alone, each thread gets a heap that keeps up to 64 MB spare.
_OPTIONS = {-1: 6_000_000, -3: 1_500_000, -8: 1}
_PAGE_OUT = 21  # MADV_PAGEOUT, after which a page is read again if it is needed
_TIDY_EVERY = 2.0  # seconds
_tidied_at = 0.0


def settle() -> None:
    """Call once the libraries are loaded, so that the collector need not look at them again."""
    gc.freeze()
    pyarrow.set_memory_pool(pyarrow.system_memory_pool())
    if _GLIBC and not is_for_one_person():  # who would rather have the speed
        for option in _OPTIONS.items():
            _GLIBC.mallopt(*option)


def hand_back_gpu_code() -> None:
    """torch's CUDA build reads 150 MB of its GPU libraries as it loads, which a processor never runs."""
    if not _GLIBC or is_for_one_person():  # whose next start would have to read them from disk
        return
    for mapped in psutil.Process().memory_maps(grouped=False):
        if "/nvidia/" in mapped.path or "libtorch_cuda" in mapped.path:
            start = int(mapped.addr.partition("-")[0], 16)
            _GLIBC.madvise(ctypes.c_void_p(start), ctypes.c_size_t(mapped.size), _PAGE_OUT)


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
