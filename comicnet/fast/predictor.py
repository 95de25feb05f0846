"""Finds frames, text, faces, bodies and balloons with one graph. Nothing here imports torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from comicnet.fast.balloons import with_balloons
from comicnet.fast.centres import anchor_shapes
from comicnet.fast.config import OUTPUTS, FastConfig
from comicnet.fast.zoom import zoom_for
from comicnet.layout.findings import Findings, boxes_of
from comicnet.layout.joining import joined
from comicnet.layout.looks import detail_of, input_of
from comicnet.layout.session import Arrays, run, run_head
from comicnet.predictor import FoundPage, Predictor
from comicnet.tiling import Tiling
from comicpage.geometry import whole_bounds
from comicpage.page import CATEGORIES

Graph = Callable[[np.ndarray, bool], Arrays]  # an image, and whether boxes are wanted -> the outputs of docs/graph.md
Network = Callable[[np.ndarray, bool], Sequence[np.ndarray]]  # its input, and the same -> what FrameNet returns


def with_head(network: Network, config: FastConfig) -> Graph:
    """For a network in torch, or in an ONNX file from before the graph held the head."""

    def graph(detail: np.ndarray, boxes: bool) -> Arrays:
        outputs = dict(zip(OUTPUTS if boxes else OUTPUTS[:2], network(input_of(detail), boxes), strict=False))
        balloons = {"balloons": outputs.pop("balloons")} if boxes else {}
        return run_head(detail, **outputs, anchor_shapes=anchor_shapes(config.box_head)) | balloons

    return graph


@dataclass
class FastPredictor(Predictor):
    graph: Graph
    config: FastConfig
    categories: tuple[str, ...] = ("frame",)

    @classmethod
    def from_session(cls, session: Any, config: FastConfig) -> "FastPredictor":
        def graph(detail: np.ndarray, boxes: bool) -> Arrays:
            return run(session, {"image": detail, "rtl": np.array(False), "with_boxes": np.array(boxes)})

        def network(pages: np.ndarray, boxes: bool) -> list[np.ndarray]:
            return session.run(None, {"pages": pages} | ({"with_boxes": np.array(boxes)} if config.has_boxes else {}))

        return cls(graph if session.get_inputs()[0].name == "image" else with_head(network, config), config)

    @property
    def known_categories(self) -> Sequence[str]:
        return self.config.categories

    def for_categories(self, categories: tuple[str, ...]) -> "FastPredictor":
        return replace(self, categories=categories)

    def _prepare(self, pixels: np.ndarray) -> FoundPage:
        """A page that turns out to be dense is read again, in shorter tiles."""
        height, width = pixels.shape[:2]
        tiling = Tiling.of(self.config.pixels, width, height)
        findings = self._tiled(pixels, tiling)
        if (zoom := zoom_for(len(findings.frames), width, height)) > 1:
            findings = self._tiled(pixels, tiling.shortened(zoom))
        return FoundPage(pixels, findings, self.categories, 0)

    def _tiled(self, pixels: np.ndarray, tiling: Tiling) -> Findings:
        tiles = tiling.tiles(pixels.shape[1], pixels.shape[0])
        crops = (pixels[y0:y1, x0:x1] for x0, y0, x1, y1 in (whole_bounds(tile.bounds) for tile in tiles))
        return joined([self._look_at(crop) for crop in crops], tiles, tiling.axis)

    def _look_at(self, pixels: np.ndarray) -> Findings:
        detail, wanted = detail_of(pixels, self.config.pixels), [CATEGORIES.index(name) for name in self.categories]
        outputs = self.graph(detail, any(wanted))
        table = outputs["box_table"][np.isin(outputs["box_table"][:, 5], wanted)]
        boxes = boxes_of(table, detail, pixels)
        if "text" in self.categories:
            boxes = with_balloons(boxes, outputs["balloons"][0, 0], pixels.shape[1::-1])
        findings = Findings.of(outputs, detail, pixels)
        findings.add_boxes(boxes, table)
        return findings
