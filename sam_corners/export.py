"""Writes the model's two halves as ONNX."""

import copy
import gc
import hashlib
import io
import math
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

Shapes = dict[str, list[int | str]]  # of inputs and then outputs, with a name for each length that varies

EMBEDDING: Shapes = {"embedding": [1, "rows", "columns", CHANNELS]}
ENCODER_SHAPES: Shapes = {"pixels": [1, "height", "width", 3], **EMBEDDING, "maps": [1, 5, "map_height", "map_width"]}
DECODER_SHAPES: Shapes = {**EMBEDDING, "points": ["n", 2], "corners": ["n", 4, 2], "inside": ["n"], "score": ["n"]}
LARGEST_FILE = 2_000_000_000  # bytes; protobuf cannot hold 2 GiB

_EXPORTING = threading.Lock()  # torch's exporter keeps its state in globals


def write_encoder(path: Path, decoder: CornerDecoder, config: SamConfig) -> None:
    """SAM's encoder and the neck, in floats. Weights that no one ONNX file can hold go beside it, in PATH.data."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:  # the system's own may be memory
        _trace_encoder(traced := Path(folder, path.name), decoder, config)
        gc.collect()  # torch's copy of the weights goes before ONNX's comes
        large = sum(file.stat().st_size for file in Path(folder).iterdir()) > LARGEST_FILE
        model = _labelled(onnx.load(traced), ENCODER_SHAPES, decoder, config)
    if large:
        path.with_name(name := f"{path.name}.data").write_bytes(b"")  # ONNX would make it private to this user
        for weight in model.graph.initializer:
            if math.prod(weight.dims) > 1000:  # shape inference reads the small ones
                onnx.external_data_helper.set_external_data(weight, name)
    onnx.save(model, path)


def _trace_encoder(path: Path, decoder: CornerDecoder, config: SamConfig) -> None:
    half = PageHalf(ImageEncoder(config), copy.deepcopy(decoder))
    for norm in half.modules():
        if isinstance(norm, nn.BatchNorm2d) and not norm.affine:  # the exporter counts channels by the weights
            norm.weight, norm.bias = (nn.Parameter(torch.full((norm.num_features,), value)) for value in (1.0, 0.0))
    _trace(half, {"pixels": torch.zeros(1, 80, 64, 3, dtype=torch.uint8)}, ENCODER_SHAPES, str(path))


def write_quantised(path: Path, encoder: Path) -> None:
    """With the linear layers of SAM's blocks in INT8. The neck stays in floats, since it places things finely."""
    model = onnx.load(encoder, load_external_data=False)
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    blocks = [node.name for node in model.graph.node if "/blocks." in node.name]
    quant_utils.add_pre_process_metadata(model)  # or it warns that a step was left out, which only convolutions need
    with tempfile.NamedTemporaryFile(dir=encoder.parent, suffix=".onnx", delete=False) as marked:  # beside its weights
        marked.write(model.SerializeToString())
    try:
        quantize_dynamic(
            marked.name,
            path,
            ["MatMul"],
            per_channel=True,
            reduce_range=True,  # processors without VNNI overflow on weights of eight bits
            nodes_to_quantize=blocks,
        )
    finally:
        Path(marked.name).unlink()
    onnx.helper.set_model_props(model := onnx.load(path), metadata)
    onnx.save(model, path)


def decoder_onnx(decoder: CornerDecoder, config: SamConfig) -> bytes:
    inputs = {"embedding": torch.zeros(1, 5, 4, CHANNELS, dtype=torch.half), "points": torch.zeros(3, 2)}
    _trace(PointHalf(copy.deepcopy(decoder)), inputs, DECODER_SHAPES, file := io.BytesIO())
    return _labelled(onnx.load_from_string(file.getvalue()), DECODER_SHAPES, decoder, config).SerializeToString()


def _labelled(model: onnx.ModelProto, shapes: Shapes, decoder: CornerDecoder, config: SamConfig) -> onnx.ModelProto:
    """A hash of the weights tells whether two halves belong together."""
    for output in model.graph.output:
        output.type.CopyFrom(onnx.helper.make_tensor_type_proto(output.type.tensor_type.elem_type, shapes[output.name]))
    weights = hashlib.sha256(b"".join(weight.cpu().numpy().tobytes() for weight in decoder.state_dict().values()))
    onnx.helper.set_model_props(model, describe(NAME, asdict(config)) | {"weights": weights.hexdigest()[:16]})
    return model


def _trace(half: nn.Module, inputs: dict[str, Tensor], shapes: Shapes, file: str | io.BytesIO) -> None:
    """Of a model over 2 GB, torch writes each weight to a file beside the named one."""
    varying = {name: {axis: n for axis, n in enumerate(shape) if isinstance(n, str)} for name, shape in shapes.items()}
    with _EXPORTING, warnings.catch_warnings(action="ignore"):
        # The newer exporter unrolls an LSTM for one length, and pages differ in shape.
        torch.onnx.export(
            half.cpu().eval().requires_grad_(False), tuple(inputs.values()), file,  # type: ignore[arg-type]
            input_names=list(inputs), output_names=list(shapes)[len(inputs) :], dynamic_axes=varying,
            opset_version=17, dynamo=False,
        )  # fmt: skip
