"""Pages without end, rendered as PyTorch asks for them."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import cv2
import numpy as np

from comicpage.extras import missing_extra
from comicpage.page import Page
from procgen.generator import Generator

try:
    import torch
    from torch.utils.data import IterableDataset, get_worker_info
except ModuleNotFoundError as error:
    raise missing_extra("torch", "procgen.stream") from error


class EndlessPages(IterableDataset):
    """An endless PyTorch dataset of generated pages. No two loader workers or distributed ranks yield the same page.

    Args:
        generator: What draws the pages, from `komawari.generating.load_generator`.
        transform: Called with each page's pixels and labels; its result is yielded. Without it, the pair itself is:
            an RGB array (height, width, 3) of uint8, and a `Page` in pixels of that array.
        start: The number of the first page. A page depends only on the generator and its number.

    Example:
        >>> pages = EndlessPages(load_generator("style=manga", "seed=1"))
        >>> loader = DataLoader(pages, batch_size=None, num_workers=2)  # pages differ in size
        >>> pixels, page = next(iter(loader))
    """

    def __init__(
        self, generator: Generator, transform: Callable[[np.ndarray, Page], Any] | None = None, start: int = 0
    ) -> None:
        self.generator, self.transform, self.start = generator, transform, start
        # Read here, since a spawned loader process is no member of the group.
        distributed = torch.distributed.is_available() and torch.distributed.is_initialized()
        self.rank, self.ranks = (
            (torch.distributed.get_rank(), torch.distributed.get_world_size()) if distributed else (0, 1)
        )

    def __iter__(self) -> Iterator[Any]:
        worker, workers = 0, 1
        if info := get_worker_info():
            worker, workers = info.id, info.num_workers
            cv2.setNumThreads(0)  # OpenCV's thread pool does not survive a fork
        for number in count(self.start + worker * self.ranks + self.rank, workers * self.ranks):
            pixels, page = self.generator.page(number)
            yield self.transform(pixels, page) if self.transform else (pixels, page)
