"""What a browser needs to answer points by itself: a model's decoder, and a page's embeddings."""

import hashlib
import mimetypes
from pathlib import Path
from typing import Any

from fastapi import Request, Response
from fastapi.staticfiles import StaticFiles

from comicnet.embeddings import HasDecoder, HasEmbeddings
from comicnet.predictor import Predictor, PreparedPage
from comicpage.errors import KomawariError, require
from komawari.models.combined import CombinedPage

STATIC = Path(__file__).with_name("static")
RUNTIME = STATIC / "decoder/onnxruntime/version.txt"  # tools/web_runtime.py writes this last
BINARY = "application/octet-stream"
NO_DECODER = "this model has no decoder for a browser; sam has one"


def static_files(folder: Path) -> StaticFiles:
    for kind, suffix in (("text/javascript", ".js"), ("text/javascript", ".mjs"), ("application/wasm", ".wasm")):
        mimetypes.add_type(kind, suffix)  # Windows' registry may say otherwise
    return StaticFiles(directory=folder, html=True)


def tiles_to_json(page: PreparedPage) -> list[dict[str, Any]] | None:
    """None if the page's model has no decoder."""
    tiled = _tiled(page)
    return [{"bounds": tile.bounds, "owns": tile.owns} for tile in tiled.tiles] if tiled else None


def embedding_response(page: PreparedPage, tile: int) -> Response:
    if not (tiled := _tiled(page)):
        raise KomawariError(NO_DECODER)
    require(0 <= tile < len(tiled.tiles), f"tile must be from 0 to {len(tiled.tiles) - 1}")
    values = tiled.embedding(tile)["embedding"]
    shape = ",".join(map(str, values.shape))
    return Response(values.astype("<f2").tobytes(), media_type=BINARY, headers={"Tensor-Shape": shape})


def decoder_response(model: Predictor, request: Request) -> Response:
    if not isinstance(model, HasDecoder):
        raise KomawariError(NO_DECODER)
    content = model.decoder_onnx()
    tag = {"ETag": f'"{hashlib.sha256(content).hexdigest()}"'}
    if request.headers.get("if-none-match") == tag["ETag"]:
        return Response(status_code=304, headers=tag)
    return Response(content, media_type=BINARY, headers=tag)


def _tiled(page: PreparedPage) -> HasEmbeddings | None:
    while isinstance(page, CombinedPage):
        page = page.frames
    return page if isinstance(page, HasEmbeddings) else None
