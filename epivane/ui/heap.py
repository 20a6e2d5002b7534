"""Handing freed memory back to the system. With glibc, a long-lived process otherwise stays near its peak."""

import ctypes
import platform

import pyarrow

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8


def use_one_heap() -> None:
    """Each thread, and Arrow, would keep a heap of its own."""
    pyarrow.set_memory_pool(pyarrow.system_memory_pool())
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def hand_back() -> None:
    if _GLIBC:
        _GLIBC.malloc_trim(0)
