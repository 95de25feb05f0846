"""Writes the layout head as ONNX."""

import numpy as np
import torch

from comicnet.layout.head import LayoutHead, Outputs
from comicnet.layout.session import without_boxes
from comicnet.onnx_files import compacted, folded, traced

VARYING = {
    "pixels": (0, 1),
    "maps": (2, 3),
    "votes": (0, 2, 3),
    "detections": (2,),
    "scripts": (1,),
    "anchor_shapes": (1,),
}


def to_onnx(head: LayoutHead) -> bytes:
    """No step branches on a value, so any inputs will do for the trace."""
    rng = np.random.default_rng(0)
    inputs = {
        "pixels": np.zeros((96, 128, 3), np.uint8),
        "size": np.array([128, 96], np.float32),
        "rtl": np.array(False),
        "maps": rng.normal(size=(1, 5, 24, 32)).astype(np.float32),
        "votes": rng.normal(size=(3, 9, 6, 8)).astype(np.float32),
    }
    tensors = {name: torch.from_numpy(value) for name, value in (inputs | without_boxes()).items()}
    return compacted(folded(traced(head.eval(), tensors, Outputs._fields, VARYING)), "h").SerializeToString()
