"""Batches of augmented pages, with their boxes given to anchors."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np
import torch
from torchvision import tv_tensors
from torchvision.transforms import v2

from comicnet.heads.matching import Truth, assign, truth_of
from comicnet.learner import collate
from comicnet.ssd.backbones import MEAN
from comicnet.ssd.config import PAPER_SIDE, SsdConfig
from comicnet.transforms import AspectBuckets, random_view, transform_labels
from comicpage.datasets.labelled import Sample
from comicpage.page import Page


class BoxBatches:
    def __init__(self, samples: Sequence[Sample], config: SsdConfig, anchors: Callable[[int, int], np.ndarray]) -> None:
        self.groups, self.config, self.anchors = AspectBuckets(samples), config, anchors

    def __call__(self, size: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        samples, input_size = self.groups.draw(size, self.config.pixels, rng)
        if self.config.backbone == "vgg16":
            input_size = (PAPER_SIDE, PAPER_SIDE)
        anchors, items = self.anchors(*input_size), []
        for sample in samples:
            if self.config.augmentation == "ssd":
                pixels, truth = published_view(sample.pixels(), sample.page, input_size, rng)
            else:
                squash = self.config.backbone == "vgg16"
                pixels, page = random_view(sample.pixels(), sample.page, input_size, rng, 0, squash)
                truth = truth_of(page)
            targets = assign(truth, anchors, self.config.fork)
            items.append({"pixels": pixels} | targets)
        return collate(items)


def published_view(
    pixels: np.ndarray, page: Page, size: tuple[int, int], rng: np.random.Generator
) -> tuple[np.ndarray, Truth]:
    """SSD's augmentation: colour, expand on ImageNet's mean, crop and flip."""
    scale = min(1, 3 * max(size) / max(page.width, page.height))  # expanding a large page is slow
    width, height = (max(1, round(side * scale)) for side in (page.width, page.height))
    truth = truth_of(transform_labels(page, np.full(2, scale), np.zeros(2), width, height))
    small = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
    steps = [
        v2.RandomPhotometricDistort(),
        v2.RandomZoomOut({tv_tensors.Image: [round(level) for level in MEAN], "others": 0}),
        *([v2.RandomIoUCrop()] if len(truth.boxes) else []),  # it empties the boxes whose centres it cuts off
        v2.RandomHorizontalFlip(),
        v2.Resize(size[::-1]),
    ]
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**62)))
        image, boxes, unboxed = v2.Compose(steps)(
            tv_tensors.Image(small.transpose(2, 0, 1)),
            tv_tensors.BoundingBoxes(truth.boxes, format="XYXY", canvas_size=(height, width)),
            tv_tensors.Mask(truth.unboxed.view(np.uint8)),
        )
    return image.permute(1, 2, 0).numpy(), replace(truth, boxes=boxes.numpy(), unboxed=unboxed.bool().numpy())
