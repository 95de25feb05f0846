"""Pretrained weights, from the Hugging Face hub or from a folder that the user names."""

import logging
import os
from pathlib import Path

from comicpage.errors import KomawariError, first_line

FOLDER_VARIABLE = "KOMAWARI_MODELS"
# Our checkpoints were trained on top of these very files, so a change upstream must not reach them.
REVISIONS = {
    "facebook/sam-vit-base": "70c1a07f894ebb5b307fd9eaaee97b9dfc16068f",
    "facebook/sam-vit-large": "6851e0441005b0fb96f2cc4dfac472f3d1b14af1",
    "facebook/sam-vit-huge": "87aecf0df4ce6b30cd7de76e87673c49644bdf67",
    "timm/mobilenetv4_conv_small.e2400_r224_in1k": "331fb803779522b685cf942e15f914fb6741c1eb",
    "timm/resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "timm/vgg16.tv_in1k": "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    "timm/vit_base_patch32_clip_224.openai": "a6f597a30f7b82c51704746581f9a4e41421e878",
    "timm/vit_large_patch14_clip_224.openai": "18d0535469bb561bf468d76c1d73aa35156c922b",
}


def pretrained_file(repository: str, name: str = "model.safetensors") -> Path:
    """Look in $KOMAWARI_MODELS/<repository>/, then in the hub's cache, and only then download."""
    if (folder := os.environ.get(FOLDER_VARIABLE)) and (local := Path(folder, repository, name)).is_file():
        return local
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    revision = REVISIONS.get(repository, "main")  # a user may name another CLIP model
    if isinstance(cached := try_to_load_from_cache(repository, name, revision=revision), str):
        return Path(cached)
    logging.getLogger("huggingface_hub.utils._http").setLevel(logging.ERROR)  # it would report each of its retries
    try:
        return Path(hf_hub_download(repository, name, revision=revision))
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        raise KomawariError(
            f"cannot download {repository} ({first_line(error.__cause__ or error)[:80]}); fetch "
            f"https://huggingface.co/{repository}/resolve/{revision}/{name}, save it as DIR/{repository}/{name} "
            f"and set {FOLDER_VARIABLE}=DIR"
        ) from error
