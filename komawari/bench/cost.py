"""What a model costs to run."""

import io
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from comicpage.io.images import DECODERS


@dataclass
class Cost:
    """Seconds, one entry for each page. Those of the processor are summed over its threads."""

    processor: list[float] = field(default_factory=list)  # from the file to its frames in order
    decoding: list[float] = field(default_factory=list)
    preparing: list[float] = field(default_factory=list)  # by the clock
    querying: list[float] = field(default_factory=list)  # by the clock, for one point

    def time_decoding(self, content: bytes) -> None:
        start = time.process_time()
        with Image.open(io.BytesIO(content), formats=DECODERS) as image:
            image.load()
        self.decoding.append(time.process_time() - start)

    def metrics(self) -> dict[str, float | None]:
        return {
            "cpu_ms": 1000 * float(np.mean(self.processor)),
            "x_decode": sum(self.processor) / max(sum(self.decoding), 1e-9),
            "prepare_ms": 1000 * float(np.median(self.preparing)),
            "query_ms": 1000 * float(np.median(self.querying)) if self.querying else None,
            "peak_MB": peak_megabytes(),
        }


def peak_megabytes() -> float | None:
    """This process's greatest resident memory, on Linux. `getrusage` would count its parent's too."""
    status = Path("/proc/self/status")
    if not status.exists():
        return None
    return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024
