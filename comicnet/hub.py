"""Pretrained weights, from the Hugging Face hub or from a folder that the user names."""

import logging
import os
from pathlib import Path

from comicpage.errors import KomawariError, first_line

FOLDER_VARIABLE = "KOMAWARI_MODELS"


def pretrained_file(repository: str, name: str = "model.safetensors") -> Path:
    """Look in $KOMAWARI_MODELS/<repository>/, then in the hub's cache, and only then download."""
    if (folder := os.environ.get(FOLDER_VARIABLE)) and (local := Path(folder, repository, name)).is_file():
        return local
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(repository, name), str):
        return Path(cached)
    logging.getLogger("huggingface_hub.utils._http").setLevel(logging.ERROR)  # it would report each of its retries
    try:
        return Path(hf_hub_download(repository, name))
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        raise KomawariError(
            f"cannot download {repository} ({first_line(error.__cause__ or error)[:80]}); fetch "
            f"https://huggingface.co/{repository}/resolve/main/{name}, save it as DIR/{repository}/{name} "
            f"and set {FOLDER_VARIABLE}=DIR"
        ) from error
