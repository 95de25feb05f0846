"""Pages without end, rendered as PyTorch asks for them."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import cv2
import numpy as np
import torch
from torch.utils.data import IterableDataset, get_worker_info

from comicpage.page import Page
from procgen.generator import Generator


class EndlessPages(IterableDataset):
    """Yields `(pixels, page)`, or what `transform` makes of them. No two workers or ranks yield the same page."""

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
