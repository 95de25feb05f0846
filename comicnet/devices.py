"""What the hardware offers: bfloat16, and cores."""

from functools import cache
from pathlib import Path


@cache
def cpu_has_bfloat16() -> bool:
    """Native bfloat16 is about three times faster than float32. Emulated, it is far slower."""
    info = Path("/proc/cpuinfo")
    return info.exists() and "avx512_bf16" in info.read_text()


def usable_cores() -> int:
    """The cores that this process may use, within its CPU affinity and its container's quota."""
    from loky import cpu_count

    return cpu_count()
