"""What a worker of `generate` does with a page's number. The engines that run it are in `comicpage.runtime.engines`."""

import io
from dataclasses import dataclass
from itertools import chain

import cv2
from PIL import Image

from comicpage.page import Page
from comicpage.runtime.memory import keep_freed_memory, return_freed_memory
from procgen.generator import Generator

TRIM_HEAP_EVERY = 23  # pages; a prime, so that each of several workers has its turn


@dataclass
class EncodedPage:
    jpeg: bytes
    page: Page
    style: str
    art: set[str]  # the files that it shows, each as OPTION/NAME: "characters/alice_001.png"


class PageEncoder:
    """Renders a page and encodes it as JPEG."""

    def __init__(self, generator: Generator, quality: int) -> None:
        self.generator, self.quality = generator, quality

    def __call__(self, number: int) -> EncodedPage:
        keep_freed_memory()
        if number % TRIM_HEAP_EVERY == 0:
            return_freed_memory()
        cv2.setNumThreads(1)  # pages are too small for OpenCV's threads to pay
        plan = self.generator.plan(number)
        pixels, page = self.generator.render(plan, f"{number:08d}.jpg")
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, "JPEG", quality=self.quality)
        backdrops = [plan.reprint] if plan.reprint else [frame.backdrop for frame in plan.frames]
        figures = chain(*(frame.figures for frame in plan.frames), (overhang.figure for overhang in plan.overhangs))
        art = {backdrop.source for backdrop in backdrops if backdrop.source}
        art |= {f"characters/{f.character}" for f in figures if f.character in self.generator.characters.faces}
        return EncodedPage(file.getvalue(), page, plan.style, art)

    def page(self, number: int) -> tuple[bytes, Page]:
        encoded = self(number)
        return encoded.jpeg, encoded.page
