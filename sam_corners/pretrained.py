"""Builds segment-anything's model from the hub's weights, whose keys are those of transformers."""

import re

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from segment_anything import sam_model_registry
from segment_anything.modeling import Sam

from comicnet.hub import pretrained_file
from comicpage.errors import KomawariError, first_line
from sam_corners.config import ENCODERS

RENAMES = (
    (r"^vision_encoder\.layers", "image_encoder.blocks"),
    (r"^vision_encoder", "image_encoder"),
    (r"patch_embed\.projection", "patch_embed.proj"),
    (r"neck\.conv1", "neck.0"),
    (r"neck\.layer_norm1", "neck.1"),
    (r"neck\.conv2", "neck.2"),
    (r"neck\.layer_norm2", "neck.3"),
    (r"mask_embed\.conv1", "mask_downscaling.0"),
    (r"mask_embed\.layer_norm1", "mask_downscaling.1"),
    (r"mask_embed\.conv2", "mask_downscaling.3"),
    (r"mask_embed\.layer_norm2", "mask_downscaling.4"),
    (r"mask_embed\.conv3", "mask_downscaling.6"),
    (r"\.point_embed\.", ".point_embeddings."),
    (
        r"^(shared_image|prompt_encoder\.shared)_embedding.*",
        "prompt_encoder.pe_layer.positional_encoding_gaussian_matrix",
    ),
    (r"upscale_conv1", "output_upscaling.0"),
    (r"upscale_layer_norm", "output_upscaling.1"),
    (r"upscale_conv2", "output_upscaling.3"),
    (r"layer_norm", "norm"),
    (r"(prediction_head|mlps\.\d)\.layers\.0", r"\1.layers.1"),
    (r"proj_in", "layers.0"),
    (r"proj_out", "layers.2"),
)


def _renamed(key: str) -> str:
    for pattern, replacement in RENAMES:
        key = re.sub(pattern, replacement, key)
    return key


def load_sam(encoder: str) -> Sam:
    path = pretrained_file(ENCODERS[encoder])
    with torch.device("meta"):  # spares the time and memory of weights that would be replaced at once
        sam = sam_model_registry[encoder]()
    try:
        sam.load_state_dict({_renamed(key): value for key, value in load_file(path).items()}, assign=True)
    except (SafetensorError, RuntimeError) as error:
        raise KomawariError(
            f"{path}: is not SAM {encoder} ({first_line(error)}); delete it and fetch it again"
        ) from error
    return sam.requires_grad_(False)
