"""An optional interface, for a model whose decoder can answer points elsewhere, such as in a browser.

The decoder is an ONNX model. It takes a tile's embedding and `points` (n, 2), and returns `corners` (n, 4, 2),
`inside` (n) and `score` (n). Points and corners are shares of the tile's width and height. See docs/sam.md.
"""

from typing import Protocol, runtime_checkable

import numpy as np

from comicnet.tiling import Tile


@runtime_checkable
class HasDecoder(Protocol):
    """A `Predictor` whose prepared pages are `HasEmbeddings`."""

    def decoder_onnx(self) -> bytes: ...


@runtime_checkable
class HasEmbeddings(Protocol):
    """A `PreparedPage` of such a predictor."""

    tiles: list[Tile]

    def embedding(self, tile: int) -> dict[str, np.ndarray]:
        """The decoder's inputs other than `points`, by name. The tile is encoded now, unless it has been."""
