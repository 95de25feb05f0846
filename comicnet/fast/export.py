"""Writes the network as ONNX: in INT8 where it is slowest, and with boxes only when a run asks for them."""

import copy
import io
import re
import tempfile
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper

from comicnet.fast.network import FrameNet

FRAME_OUTPUTS, BOX_OUTPUTS = ["maps", "votes"], ["detections", "balloons"]
# The nodes that run in INT8. The last layers stay in floats, since they place things to a part of a pixel.
QUANTISED = re.compile(
    r"/(conv1|MaxPool|layer|context/context\.0|.*/(mix|merge)/|at_4|merged_|from_|down_to|boxes/(trunk|extras|across|mixes))"
)


def to_onnx(network: FrameNet, calibration: Sequence[np.ndarray] = ()) -> onnx.ModelProto:
    """`calibration` holds inputs (1, 3, h, w), from which the ranges of INT8 are set. Without any, all is float."""
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # The newer exporter unrolls an LSTM for one length, and pages differ in shape.
        torch.onnx.export(
            copy.deepcopy(network).cpu().eval(), (torch.zeros(1, 3, 64, 48),), file,  # type: ignore[arg-type]
            input_names=["pages"], output_names=FRAME_OUTPUTS + BOX_OUTPUTS * bool(network.boxes),
            opset_version=17, dynamo=False, dynamic_axes={"pages": {2: "height", 3: "width"}},
        )  # fmt: skip
    model = onnx.load_from_string(file.getvalue())
    if calibration:
        model = _quantised(model, calibration)
    if network.boxes:
        _make_boxes_optional(model.graph)
    return model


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
        onnx.save(_with_own_lstm_weights(onnx.load(path)), path)
        quantization.quantize_dynamic(path, path, ["LSTM"], per_channel=True, reduce_range=True)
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
        return onnx.load(path)


def _with_own_lstm_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    """The exporter stores equal tensors once, and the quantiser breaks a weight that two LSTMs share."""
    weights, taken = {weight.name: weight for weight in model.graph.initializer}, set()
    for node in (node for node in model.graph.node if node.op_type == "LSTM"):
        for place in (1, 2):
            if (name := node.input[place]) in taken:
                (own := model.graph.initializer.add()).CopyFrom(weights[name])
                own.name = node.input[place] = f"{node.name}/weight_{place}"
            taken.add(name)
    return model


def _needed_for(names: Iterable[str], nodes: Sequence[onnx.NodeProto]) -> set[str]:
    """The tensors from which these are computed."""
    needed = set(names)
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
    return needed


def _make_boxes_optional(graph: onnx.GraphProto) -> None:
    """Move what only the boxes need under an `If`, since onnxruntime runs a whole graph whatever is asked of it."""
    nodes = list(graph.node)
    for_frames = _needed_for(FRAME_OUTPUTS, nodes)
    shared = [node for node in nodes if for_frames.intersection(node.output)]
    own = [node for node in nodes if not for_frames.intersection(node.output)]
    weights = [[w for w in graph.initializer if (w.name in for_frames) == side] for side in (True, False)]

    def branch(name: str, body: list[onnx.NodeProto], initial: list[TensorProto]) -> onnx.GraphProto:
        outputs = [helper.make_tensor_value_info(f"{name}_{output}", TensorProto.FLOAT, None) for output in BOX_OUTPUTS]
        return helper.make_graph(body, name, [], outputs, initial)

    for node in own:
        node.output[:] = [f"found_{name}" if name in BOX_OUTPUTS else name for name in node.output]
    nothing = [helper.make_node("Constant", [], [f"skipped_{name}"], value_floats=[0.0]) for name in BOX_OUTPUTS]
    branches = {"then_branch": branch("found", own, weights[1]), "else_branch": branch("skipped", nothing, [])}
    inputs = [*graph.input, helper.make_tensor_value_info("with_boxes", TensorProto.BOOL, [])]
    outputs = [helper.make_tensor_value_info(output.name, TensorProto.FLOAT, None) for output in graph.output]
    choice = helper.make_node("If", ["with_boxes"], BOX_OUTPUTS, **branches)
    graph.CopyFrom(helper.make_graph([*shared, choice], graph.name, inputs, outputs, weights[0]))
