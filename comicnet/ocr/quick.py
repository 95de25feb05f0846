"""Makes a quick copy of the recogniser in RapidOCR's wheel as it is loaded, so that no more weights are shipped."""

from pathlib import Path

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper

LARGEST_WEIGHT = 63  # processors without VNNI overflow on weights of eight bits
VOCABULARY_FROM = 1000  # outputs of a matrix product; the attention layers have fewer, and stay in floats


def quickened(path: Path) -> bytes:
    """The ONNX graph with its pointwise layers in INT8, for lines of any height."""
    model = onnx.load(path)
    graph = model.graph
    weights = {weight.name: numpy_helper.to_array(weight) for weight in graph.initializer}
    nodes = _in_int8(_of_any_height(_without_identities(graph)), weights)
    used = {name for node in nodes for name in node.input}
    graph.input[0].type.tensor_type.shape.dim[2].dim_param = "height"
    kept = [numpy_helper.from_array(weight, name) for name, weight in weights.items() if name in used]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, kept))
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return model.SerializeToString()


def _without_identities(graph: onnx.GraphProto) -> list[NodeProto]:
    sources: dict[str, str] = {}
    for node in graph.node:
        node.input[:] = [sources.get(name, name) for name in node.input]
        if node.op_type == "Identity" and node.output[0] != graph.output[0].name:
            sources[node.output[0]] = node.input[0]
    return [node for node in graph.node if node.output[0] not in sources]


def _of_any_height(nodes: list[NodeProto]) -> list[NodeProto]:
    """The recogniser's one pooling layer averages three rows. Let it average as many as there are."""
    changed = []
    for node in nodes:
        if node.op_type == "AveragePool":
            changed.append(helper.make_node("ReduceMean", node.input, ["row"], axes=[2]))
            node = helper.make_node("AveragePool", ["row"], node.output, kernel_shape=[1, 2], strides=[1, 2])
        changed.append(node)
    return changed


def _in_int8(nodes: list[NodeProto], weights: dict[str, np.ndarray]) -> list[NodeProto]:
    """Replace each pointwise layer and its bias, and add the new weights. Inputs are scaled as they come."""
    changed: list[NodeProto] = []
    pooled = set(weights)  # and what is computed from a map's mean, which costs nothing
    for node in nodes:
        if node.op_type == "ReduceMean" or pooled.issuperset(node.input):
            pooled.update(node.output)
        elif node.op_type == "Add" and node.input[1] in weights and node.input[0] in changed[-1].output:
            layer = changed[-1]
            shape = weights[layer.input[-1]].shape if layer.input[-1] in weights else ()
            if shape[2:] == (1, 1) or (layer.op_type == "MatMul" and shape[1] >= VOCABULARY_FROM):
                changed[-1:] = _product(layer, node, weights)
                continue
        changed.append(node)
    return changed


def _product(layer: NodeProto, addition: NodeProto, weights: dict[str, np.ndarray]) -> list[NodeProto]:
    (source, weight), (result,) = layer.input, addition.output
    matrix = weights[weight][:, :, 0, 0].T if layer.op_type == "Conv" else weights[weight]
    scales = np.abs(matrix).max(0).clip(1e-12) / LARGEST_WEIGHT
    whole, scale, bias, before, after = (f"{result}/{part}" for part in ("whole", "scale", "bias", "in", "out"))
    weights[whole], weights[scale] = np.round(matrix / scales).astype(np.int8), scales
    weights[bias] = weights[addition.input[1]].ravel()

    def product(source: str, result: str) -> NodeProto:
        inputs = [source, whole, scale, "", bias]
        return helper.make_node("DynamicQuantizeMatMul", inputs, [result], domain="com.microsoft")

    if layer.op_type == "MatMul":
        return [product(source, result)]
    return [  # onnxruntime cancels the transpositions between two such layers
        helper.make_node("Transpose", [source], [before], perm=[0, 2, 3, 1]),
        product(before, after),
        helper.make_node("Transpose", [after], [result], perm=[0, 3, 1, 2]),
    ]
