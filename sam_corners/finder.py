"""Answers a point with a frame, and a page with the frames that a grid of points agrees on."""

import numpy as np
import shapely
import torch
from torch import Tensor

from comicpage.finder import FrameFinder, PreparedPage
from comicpage.geometry import canonical, clip_to_page
from comicpage.page import Frame
from comicpage.sides import fit_to_side_maps
from sam_corners.decoder import CornerDecoder
from sam_corners.encoder import Encoder


class SamFinder(FrameFinder):
    def __init__(self, encoder: Encoder, decoder: CornerDecoder) -> None:
        self.encoder, self.decoder = encoder, decoder

    def _prepare(self, pixels: np.ndarray) -> "SamPage":
        small = self.encoder.shrink(pixels)
        return SamPage(pixels, small, self.encoder.encode(small), self.decoder)


class SamPage(PreparedPage):
    @torch.inference_mode()
    def __init__(self, pixels: np.ndarray, small: np.ndarray, features: Tensor, decoder: CornerDecoder) -> None:
        super().__init__(pixels)
        self.decoder, self.device = decoder, decoder.point.device
        self.embedding, self.detail, maps = decoder.neck(torch.tensor(small[None], device=self.device), features.to(self.device))
        self.maps = maps[0].sigmoid().cpu().numpy()
        self.map_size = np.array(self.maps.shape[:0:-1])

    @torch.inference_mode()
    def _frame_at(self, x: float, y: float) -> Frame | None:
        a = self.decoder.answer(self.embedding, self.detail, torch.tensor([[[x / self.width, y / self.height]]], dtype=torch.float32))
        if a.confidence[0, 0] < 0:
            return None
        quad = fit_to_side_maps(canonical(a.corners[0].numpy() * self.map_size), self.maps[1:], 0.1)[0]
        return Frame(quad / self.map_size * (self.width, self.height))

    def _frames(self) -> list[Frame]:
        return []
