"""Writes the model's two halves as ONNX."""

import copy
import hashlib
import io
import tempfile
import threading
import warnings
from dataclasses import asdict
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import quant_utils, quantize_dynamic
from torch import Tensor, nn

from comicnet.checkpoints import describe
from sam_corners.config import NAME, SamConfig
from sam_corners.decoder import CornerDecoder
from sam_corners.encoder import ImageEncoder
from sam_corners.halves import CHANNELS, PageHalf, PointHalf

Shapes = dict[str, list[int | str]]  # by tensor, with a name for each length that varies

_EXPORTING = threading.Lock()  # torch's exporter keeps its state in globals


def encoder_onnx(decoder: CornerDecoder, config: SamConfig) -> bytes:
    """SAM's encoder and the neck."""
    half = PageHalf(ImageEncoder(config), copy.deepcopy(decoder))
    for norm in half.modules():
        if isinstance(norm, nn.BatchNorm2d) and not norm.affine:  # the exporter counts channels by the weights
            norm.weight, norm.bias = (nn.Parameter(torch.full((norm.num_features,), value)) for value in (1.0, 0.0))
    inputs = {"pixels": torch.zeros(1, 80, 64, 3, dtype=torch.uint8)}
    shapes: Shapes = {"pixels": [1, "height", "width", 3]}
    shapes |= {"embedding": [1, "rows", "columns", CHANNELS], "maps": [1, 5, "map_height", "map_width"]}
    return _labelled(_traced(half, inputs, shapes), decoder, config)


def quantised(encoder: bytes) -> bytes:
    """With the linear layers of SAM's blocks in INT8. The neck stays in floats, since it places things finely."""
    model = onnx.load_from_string(encoder)
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    quant_utils.add_pre_process_metadata(model)  # or it warns that a step was left out, which only convolutions need
    with tempfile.TemporaryDirectory() as folder:
        quantize_dynamic(
            model,
            path := Path(folder, "encoder.onnx"),
            ["MatMul"],
            per_channel=True,
            reduce_range=True,  # processors without VNNI overflow on weights of eight bits
            nodes_to_quantize=[node.name for node in model.graph.node if "/blocks." in node.name],
        )
        model = onnx.load(path)
    onnx.helper.set_model_props(model, metadata)
    return model.SerializeToString()


def decoder_onnx(decoder: CornerDecoder, config: SamConfig) -> bytes:
    inputs = {"embedding": torch.zeros(1, 5, 4, CHANNELS, dtype=torch.half), "points": torch.zeros(3, 2)}
    shapes: Shapes = {"embedding": [1, "rows", "columns", CHANNELS], "points": ["n", 2]}
    shapes |= {"corners": ["n", 4, 2], "inside": ["n"], "score": ["n"]}
    return _labelled(_traced(PointHalf(copy.deepcopy(decoder)), inputs, shapes), decoder, config)


def _labelled(model: onnx.ModelProto, decoder: CornerDecoder, config: SamConfig) -> bytes:
    """A hash of the weights tells whether two halves belong together."""
    weights = hashlib.sha256(b"".join(weight.cpu().numpy().tobytes() for weight in decoder.state_dict().values()))
    onnx.helper.set_model_props(model, describe(NAME, asdict(config)) | {"weights": weights.hexdigest()[:16]})
    return model.SerializeToString()


def _traced(half: nn.Module, inputs: dict[str, Tensor], shapes: Shapes) -> onnx.ModelProto:
    """`shapes` are those of the inputs and then the outputs."""
    varying = {name: {axis: n for axis, n in enumerate(shape) if isinstance(n, str)} for name, shape in shapes.items()}
    file = io.BytesIO()
    with _EXPORTING, warnings.catch_warnings(action="ignore"):
        # The newer exporter unrolls an LSTM for one length, and pages differ in shape.
        torch.onnx.export(
            half.cpu().eval().requires_grad_(False), tuple(inputs.values()), file,  # type: ignore[arg-type]
            input_names=list(inputs), output_names=list(shapes)[len(inputs) :], dynamic_axes=varying,
            opset_version=17, dynamo=False,
        )  # fmt: skip
    model = onnx.load_from_string(file.getvalue())
    for output in model.graph.output:
        output.type.CopyFrom(onnx.helper.make_tensor_type_proto(output.type.tensor_type.elem_type, shapes[output.name]))
    return model
