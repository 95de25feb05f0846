"""Writes the model as one ONNX graph: resizing, the network with its slow layers in INT8, and the layout head."""

import copy
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from comicnet.fast.centres import anchor_shapes
from comicnet.fast.config import OUTPUTS, FastConfig
from comicnet.fast.network import FrameNet
from comicnet.layout.interface import DETAIL, TABLE_COLUMNS
from comicnet.layout.ops import width_and_height
from comicnet.layout.session import without_boxes
from comicnet.onnx_files import compacted, make_optional, model_of, traced
from comicnet.tiling import input_size

# The nodes that run in INT8. The last layers stay in floats, since they place things to a part of a pixel. So do the
# LSTMs: onnxruntime finds their INT8 range anew for each thread's rows, so results would depend on the thread count.
QUANTISED = re.compile(
    r"/(trunk/|context/context\.0|.*/(mix|merge)/|at_4|merged_|from_|down_to|vote_head/vote_head\.0/"
    r"|boxes/(trunk|extras|across|mixes|down|from_|balloon_head/balloon_head\.0/|centres/.*\.0/Conv))"
)
FLOAT, INT = TensorProto.FLOAT, TensorProto.INT32
INPUTS = {
    "image": (TensorProto.UINT8, ["height", "width", 3]),
    "rtl": (TensorProto.BOOL, []),
    "with_boxes": (TensorProto.BOOL, []),
}
OF_FRAMES: dict[str, tuple[int, list[Any]]] = {
    "frames": (FLOAT, ["n", "points", 2]),
    "frame_scores": (FLOAT, ["n"]),
    "confidence": (FLOAT, []),
    "frame_ranks": (INT, [2, "n"]),
    "maps": (FLOAT, [1, 5, None, None]),
    "votes": (FLOAT, [1, 9, None, None]),
}
OF_BOXES: dict[str, tuple[int, list[Any]]] = {
    "boxes": (FLOAT, ["m", 4]),
    "box_scores": (FLOAT, ["m"]),
    **{f"box_{name}": (INT, ["m"]) for name in ("classes", "frames", "kinds", "characters")},
    "box_table": (FLOAT, ["rows", TABLE_COLUMNS]),
    "balloons": (FLOAT, [1, 1, None, None]),
}


class _Resize(torch.autograd.Function):
    @staticmethod
    def forward(_: Any, image: Tensor, shape: Tensor, antialias: int) -> Tensor:
        return image.new_zeros(shape.tolist())  # only ever traced

    @staticmethod
    def symbolic(graph: Any, image: Any, shape: Any, antialias: int) -> Any:
        absent = graph.op("Constant", value_t=torch.zeros(0))
        resized = graph.op("Resize", image, absent, absent, shape, mode_s="linear", antialias_i=antialias)
        return resized.setType(image.type().with_sizes([1, None, None, 3]))


class _Resizing(nn.Module):
    """What `detail_of` and `input_of` do, for a graph."""

    def __init__(self, area: int) -> None:
        super().__init__()
        self.area = area

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        size = width_and_height(image, 0)
        shape = torch.cat([torch.ones(1), input_size(self.area, size).flip(0), torch.tensor([3.0])]).long()
        detail = _Resize.apply(image[None], shape * torch.tensor([1, DETAIL, DETAIL, 1]), 1)
        return detail.squeeze(0), size, _Resize.apply(detail, shape, 0).permute(0, 3, 1, 2).float()


def network_to_onnx(network: FrameNet, calibration: Sequence[np.ndarray] = ()) -> onnx.ModelProto:
    """`calibration` holds inputs (1, 3, h, w), from which the ranges of INT8 are set. Without any, all is float."""
    outputs = OUTPUTS[: 2 if not network.boxes else 5 if network.boxes.centres else 4]
    model = traced(
        copy.deepcopy(network).cpu().eval(), {"pages": torch.zeros(1, 3, 64, 48)}, outputs, {"pages": (2, 3)}
    )
    return compacted(_quantised(model, calibration) if calibration else model, "n")


def to_onnx(network: FrameNet, config: FastConfig, calibration: Sequence[np.ndarray], head: Path) -> onnx.ModelProto:
    """The whole graph, whose interface is in docs/graph.md."""
    image = {"image": torch.zeros(5, 7, 3, dtype=torch.uint8)}
    resizing = compacted(traced(_Resizing(config.pixels), image, ["pixels", "size", "pages"], {"image": (0, 1)}), "r")
    parts = [model.graph for model in (resizing, network_to_onnx(network, calibration), onnx.load(head))]
    nodes, weights = [n for part in parts for n in part.node], [w for part in parts for w in part.initializer]
    constants = without_boxes() | {
        "anchor_shapes": anchor_shapes(config.box_head),
        "balloons": np.zeros((1, 1, 0, 0), "f"),
    }
    for name in sorted(constants.keys() - {output.name for output in parts[1].output}):
        nodes.insert(0, helper.make_node("Constant", [], [name], value=numpy_helper.from_array(constants[name])))
    inputs, outputs = (
        [helper.make_tensor_value_info(name, *kind) for name, kind in table.items()]
        for table in (INPUTS, OF_FRAMES | OF_BOXES)
    )
    graph = helper.make_graph(nodes, "komawari", inputs, outputs, weights)
    empty = {
        name: np.zeros([side if isinstance(side, int) else 0 for side in shape], helper.tensor_dtype_to_np_dtype(kind))
        for name, (kind, shape) in OF_BOXES.items()
    }
    make_optional(graph, "with_boxes", empty)
    return model_of(graph)


def _quantised(model: onnx.ModelProto, calibration: Sequence[np.ndarray]) -> onnx.ModelProto:
    from onnxruntime import quantization

    class Reader(quantization.CalibrationDataReader):
        feeds = ({"pages": pages} for pages in calibration)

        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(self.feeds, None)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        onnx.save(model, path)
        quantization.quant_pre_process(path, path, skip_symbolic_shape=True)
        quantization.quantize_static(
            path,
            path,
            Reader(),
            quantization.QuantFormat.QOperator,
            per_channel=True,
            reduce_range=True,  # processors without VNNI overflow on weights of eight bits
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_quantize=[node.name for node in model.graph.node if QUANTISED.match(node.name)],
        )
        model = onnx.load(path)
    nodes = [part for node in model.graph.node for part in _standard(node)]
    model.graph.CopyFrom(
        helper.make_graph(nodes, "network", model.graph.input, model.graph.output, model.graph.initializer)
    )
    return model


def _standard(node: onnx.NodeProto) -> list[onnx.NodeProto]:
    """QLinearAdd is onnxruntime's own. It makes one of these four standard operators again as it loads them."""
    if node.op_type != "QLinearAdd":
        return [node]
    first, second, total = (f"{node.output[0]}_{part}" for part in ("first", "second", "total"))
    return [
        helper.make_node("DequantizeLinear", node.input[:3], [first]),
        helper.make_node("DequantizeLinear", node.input[3:6], [second]),
        helper.make_node("Add", [first, second], [total]),
        helper.make_node("QuantizeLinear", [total, *node.input[6:]], node.output),
    ]
