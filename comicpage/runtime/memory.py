"""Tuning of glibc's allocator, for long runs."""

import ctypes
import platform
from functools import cache


@cache
def keep_freed_memory() -> None:
    """Have glibc reuse large blocks. Mapping them anew for every tensor costs a quarter of a training step."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, most_mappings = -1, -4
        libc = ctypes.CDLL(None)
        libc.mallopt(most_mappings, 0)
        libc.mallopt(trim_threshold, 2**31 - 1)


def return_freed_memory() -> None:
    """Give back the holes in glibc's heap, which spreads as small lasting blocks settle between large ones."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
