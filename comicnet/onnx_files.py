"""What the ONNX exports of `fast` and of the layout head share: tracing, folding, halving weights, optional parts."""

import io
import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper

OPSET = 18  # the first whose Resize can antialias
HALVED_FROM = 500  # values in a tensor


def traced(
    module: torch.nn.Module,
    inputs: Mapping[str, torch.Tensor],
    outputs: Sequence[str],
    axes: Mapping[str, Sequence[int]],
) -> onnx.ModelProto:
    """`axes` are those of each input whose length may vary."""
    file, dynamic = io.BytesIO(), {name: {axis: f"{name}_{axis}" for axis in own} for name, own in axes.items()}
    with warnings.catch_warnings(action="ignore"):
        # The newer exporter unrolls an LSTM for one length, and pages differ in shape.
        torch.onnx.export(
            module, tuple(inputs.values()), file,  # type: ignore[arg-type]
            input_names=list(inputs), output_names=list(outputs), dynamic_axes=dynamic,
            opset_version=OPSET, dynamo=False,
        )  # fmt: skip
    return onnx.load_from_string(file.getvalue())


def folded(model: onnx.ModelProto) -> onnx.ModelProto:
    """With its constants worked out, which spares every start that work. The operators stay standard ones."""
    with tempfile.TemporaryDirectory() as folder:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath, options.log_severity_level = str(Path(folder, "model.onnx")), 3
        onnxruntime.InferenceSession(model.SerializeToString(), options)
        return onnx.load(options.optimized_model_filepath)


def compacted(model: onnx.ModelProto, prefix: str) -> onnx.ModelProto:
    """With large float tensors stored in half precision, and short names for all but the inputs and outputs."""
    graph, casts = model.graph, []
    for weight in graph.initializer:
        if weight.data_type == TensorProto.FLOAT and np.prod(weight.dims) >= HALVED_FROM:
            casts.append(helper.make_node("Cast", [f"{weight.name}_16"], [weight.name], to=TensorProto.FLOAT))
            weight.CopyFrom(
                numpy_helper.from_array(numpy_helper.to_array(weight).astype(np.float16), casts[-1].input[0])
            )
    nodes = [*casts, *graph.node]
    names = {"": ""} | {value.name: value.name for value in (*graph.input, *graph.output)}
    for node in nodes:
        node.name = ""
        for side in (node.input, node.output):
            side[:] = [names.setdefault(name, f"{prefix}{len(names)}") for name in side]
    weights = [weight for weight in graph.initializer if weight.name in names]
    for weight in weights:
        weight.name = names[weight.name]
    return model_of(helper.make_graph(nodes, graph.name, graph.input, graph.output, weights))


def model_of(graph: onnx.GraphProto) -> onnx.ModelProto:
    return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", OPSET)])


def needed_for(names: Iterable[str], nodes: Sequence[onnx.NodeProto]) -> set[str]:
    """The tensors from which these are computed."""
    needed = set(names)
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
    return needed


def make_optional(graph: onnx.GraphProto, switch: str, skipped: Mapping[str, np.ndarray]) -> None:
    """Move what only some outputs need under an `If`, since onnxruntime runs a whole graph whatever is asked of it.

    `switch` is a boolean input. Where it is false, those outputs have the values in `skipped`.
    """
    always = needed_for({output.name for output in graph.output} - set(skipped), graph.node)
    optional = needed_for(skipped, graph.node) - always
    shared, own = ([node for node in graph.node if part.intersection(node.output)] for part in (always, optional))
    weights = [[weight for weight in graph.initializer if weight.name in part] for part in (always, optional)]

    def branch(name: str, body: list[onnx.NodeProto], initial: list[TensorProto]) -> onnx.GraphProto:
        types = {output: helper.np_dtype_to_tensor_dtype(value.dtype) for output, value in skipped.items()}
        outputs = [helper.make_tensor_value_info(f"{name}_{output}", kind, None) for output, kind in types.items()]
        return helper.make_graph(body, name, [], outputs, initial)

    for side in (side for node in own for side in (node.input, node.output)):
        side[:] = [f"found_{name}" if name in skipped else name for name in side]
    nothing = [
        helper.make_node("Constant", [], [f"skipped_{name}"], value=numpy_helper.from_array(value))
        for name, value in skipped.items()
    ]
    branches = {"then_branch": branch("found", own, weights[1]), "else_branch": branch("skipped", nothing, [])}
    choice = helper.make_node("If", [switch], list(skipped), **branches)
    graph.CopyFrom(helper.make_graph([*shared, choice], graph.name, graph.input, graph.output, weights[0]))
