"""The whole `detect` command on one page, against importing torch. On Linux.

python benchmarks/start_up.py PAGE
"""

import os
import statistics
import subprocess
import sys
import time


def measure(*arguments: str) -> tuple[float, float]:
    """Seconds by the clock, and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-P", *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"python {' '.join(arguments)} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    commands = {
        "import torch, torchvision": ("-c", "import torch, torchvision"),
        "detect --model fast": ("-m", "komawari", "detect", sys.argv[1]),
        "detect --model sam": ("-m", "komawari", "detect", sys.argv[1], "--model", "sam"),
    }
    for name, command in commands.items():
        seconds, megabytes = zip(*(measure(*command) for _ in range(3)), strict=True)
        print(f"{name}: {statistics.median(seconds):.2f} s, {max(megabytes):.0f} MB")
