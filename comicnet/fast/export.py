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

FRAME_OUTPUTS, BOX_OUTPUTS = ["maps", "votes"], ["detections", "balloons", "scripts"]
# The nodes that run in INT8. The last layers stay in floats, since they place things to a part of a pixel. So do the
# LSTMs: onnxruntime finds their INT8 range anew for each thread's rows, so results would depend on the thread count.
QUANTISED = re.compile(
    r"/(trunk/|context/context\.0|.*/(mix|merge)/|at_4|merged_|from_|down_to|vote_head/vote_head\.0/"
    r"|boxes/(trunk|extras|across|mixes|down|from_|balloon_head/balloon_head\.0/|centres/\d/\d\.0/))"
)


def to_onnx(network: FrameNet, calibration: Sequence[np.ndarray] = ()) -> onnx.ModelProto:
    """`calibration` holds inputs (1, 3, h, w), from which the ranges of INT8 are set. Without any, all is float."""
    file = io.BytesIO()
    box_outputs = BOX_OUTPUTS[: 3 if network.boxes.centres else 2] if network.boxes else []
    with warnings.catch_warnings(action="ignore"):
        # The newer exporter unrolls an LSTM for one length, and pages differ in shape.
        torch.onnx.export(
            copy.deepcopy(network).cpu().eval(), (torch.zeros(1, 3, 64, 48),), file,  # type: ignore[arg-type]
            input_names=["pages"], output_names=FRAME_OUTPUTS + box_outputs,
            opset_version=17, dynamo=False, dynamic_axes={"pages": {2: "height", 3: "width"}},
        )  # fmt: skip
    model = onnx.load_from_string(file.getvalue())
    if calibration:
        model = _quantised(model, calibration)
    if network.boxes:
        _make_boxes_optional(model.graph, box_outputs)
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


def _needed_for(names: Iterable[str], nodes: Sequence[onnx.NodeProto]) -> set[str]:
    """The tensors from which these are computed."""
    needed = set(names)
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
    return needed


def _make_boxes_optional(graph: onnx.GraphProto, box_outputs: list[str]) -> None:
    """Move what only the boxes need under an `If`, since onnxruntime runs a whole graph whatever is asked of it."""
    nodes = list(graph.node)
    for_frames = _needed_for(FRAME_OUTPUTS, nodes)
    shared = [node for node in nodes if for_frames.intersection(node.output)]
    own = [node for node in nodes if not for_frames.intersection(node.output)]
    weights = [[w for w in graph.initializer if (w.name in for_frames) == side] for side in (True, False)]

    def branch(name: str, body: list[onnx.NodeProto], initial: list[TensorProto]) -> onnx.GraphProto:
        outputs = [helper.make_tensor_value_info(f"{name}_{output}", TensorProto.FLOAT, None) for output in box_outputs]
        return helper.make_graph(body, name, [], outputs, initial)

    for node in own:
        node.output[:] = [f"found_{name}" if name in box_outputs else name for name in node.output]
    nothing = [helper.make_node("Constant", [], [f"skipped_{name}"], value_floats=[0.0]) for name in box_outputs]
    branches = {"then_branch": branch("found", own, weights[1]), "else_branch": branch("skipped", nothing, [])}
    inputs = [*graph.input, helper.make_tensor_value_info("with_boxes", TensorProto.BOOL, [])]
    outputs = [helper.make_tensor_value_info(output.name, TensorProto.FLOAT, None) for output in graph.output]
    choice = helper.make_node("If", ["with_boxes"], box_outputs, **branches)
    graph.CopyFrom(helper.make_graph([*shared, choice], graph.name, inputs, outputs, weights[0]))
