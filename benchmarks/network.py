"""Processor time of `fast`'s network alone, on one thread.

python benchmarks/network.py PAGES MODEL.onnx...

PAGES is a folder of images. The models take turns page by page, and the first one's time is the unit.
"""

import sys
import time
from pathlib import Path

import numpy as np

from comicnet.fast.predictor import input_tiles
from comicnet.runtime import limit_threads
from comicpage.io.images import list_images, read_rgb
from komawari.models.table import Checkpoint


def seconds(model: Checkpoint, pixels: np.ndarray, boxes: bool) -> float:
    tiles, start = input_tiles(pixels, model.config.pixels)[1], time.process_time()
    for tile in tiles:
        model.session.run(None, {"pages": tile, "with_boxes": np.array(boxes)})
    return time.process_time() - start


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    limit_threads(1)
    models = [Checkpoint.read(Path(name)) for name in sys.argv[2:]]
    pages = map(read_rgb, list_images(Path(sys.argv[1])))
    times = np.mean([[[seconds(m, pixels, boxes) for boxes in (False, True)] for m in models] for pixels in pages], 0)
    for name, (frames, four), ratios in zip(sys.argv[2:], 1000 * times, times / times[0], strict=True):
        print(f"{name}: frames {frames:.1f} ms ({ratios[0]:.2f}), all four {four:.1f} ms ({ratios[1]:.2f})")
