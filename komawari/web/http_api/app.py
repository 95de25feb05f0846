"""The routes of the HTTP API."""

import io
import mimetypes
import secrets
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from importlib.metadata import version
from typing import Annotated, Any, BinaryIO

import numpy as np
from cachetools import LRUCache
from fastapi import FastAPI, Query, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.exceptions import HTTPException

from comicnet.devices import usable_cores
from comicnet.predictor import Predictor, PreparedPage
from comicpage.books.book import Book
from comicpage.devices import device_of
from comicpage.errors import require
from comicpage.formats.registry import function_named
from comicpage.formats.results import frame_to_json
from comicpage.io.images import opened, seek_only_page, upright_rgb
from komawari.models.loader import Loader
from komawari.models.ocr import OcrPage
from komawari.pipeline.completion import default_text_finder, with_balloons
from komawari.pipeline.page_finder import FindOptions
from komawari.web.embeddings import BINARY, STATIC, decoder_response, embedding_response, static_files, tiles_to_json
from komawari.web.http_api import schemas
from komawari.web.http_api.refusals import explain_refusals
from komawari.web.http_api.schemas import TEXT_FORMATS, DetectOptions, ModelOptions, PageOptions, PointOptions
from komawari.web.http_api.work_queue import WorkQueue

MOST_THREADS = 8
LARGE_FROM = 16_000_000  # pixels: such pages are read one at a time
CACHE_BYTES = 600_000_000  # which holds the largest image that is read
NETWORK_BYTES = 8_000_000  # allowed for what a model keeps of a page or of each tile, besides its pixels

BYTES = {"content": {BINARY: {"schema": {"type": "string", "format": "binary"}}}}
IMAGE_BODY = {
    "requestBody": {
        "required": True,
        "description": "An image file's bytes, as they are: no form, and no base64.",
        **BYTES,
    }
}
REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": schemas.Refusal, "description": "The request is refused."},
    "5XX": {"model": schemas.Refusal, "description": "501: an extra is not installed. 503: try again shortly."},
}


def build_app(defaults: FindOptions, direction: str) -> FastAPI:
    """The server's own model is loaded at once, and any other when it is first asked for."""
    loader = Loader()
    loader.checkpoint(defaults.model)
    loader.check_detector(defaults.detector)
    app = FastAPI(
        title="Komawari",
        summary="Finds the frames of comic pages.",
        version=version("komawari"),
        docs_url=None,  # these two pages would load scripts from other hosts
        redoc_url=None,
        responses=REFUSALS,
        generate_unique_id_function=lambda route: route.name,
    )
    explain_refusals(app)
    threads, one_large = min(usable_cores(), MOST_THREADS), threading.Lock()
    images, questions = WorkQueue(threads), WorkQueue(threads)  # so that a click does not wait behind whole pages
    # Only the event loop touches the cache.
    cache: LRUCache[str, PreparedPage] = LRUCache(CACHE_BYTES, _cost)

    def predictor(options: ModelOptions, for_views: bool = False) -> Predictor:
        models = options.model or defaults.model, options.detector or defaults.detector
        return (
            FindOptions(*models, options.categories, read_text=options.read_text, for_views=for_views)
            .load(loader)
            .model
        )

    def answer(prepared: PreparedPage, options: PageOptions) -> Response:
        row, file = TEXT_FORMATS[options.format], io.BytesIO()
        page = prepared.page(options.direction or direction, options.order or defaults.order, options.min_score)
        require(
            not row.needs_strings or isinstance(prepared, OcrPage),
            f"{row.title} needs the texts' strings; prepare the page with v1/pages?read_text=true",
        )
        if options.needs_views and "text" not in page.labelled:
            page = with_balloons(page, default_text_finder().detect(prepared.pixels))
        book = Book(options.name, [], device=device_of(options.screen) if options.screen else None)
        function_named(row.writer)(file, [replace(page, name=options.name)], book)
        return Response(file.getvalue(), media_type=mimetypes.types_map.get(row.suffixes[0], "application/json"))

    def cached(page: str) -> PreparedPage:
        if page not in cache:
            raise HTTPException(404, "no such page: it may have left the cache; send its image to v1/pages again")
        return cache[page]

    @app.get("/", include_in_schema=False)
    async def root() -> Response:
        return RedirectResponse("openapi.json")

    @app.get("/health")
    async def health() -> schemas.Health:
        """Answers at once, however many requests wait."""
        return schemas.Health(status="ok", version=app.version, requests=images.requests, pages=len(cache))

    @app.post("/v1/detect", response_model=schemas.Results, openapi_extra=IMAGE_BODY)
    async def detect(request: Request, options: Annotated[DetectOptions, Query()]) -> Response:
        """Find a page's frames in reading order, and its boxes."""
        options.read_text |= TEXT_FORMATS[options.format].needs_strings

        def work(body: BinaryIO) -> Response:
            model = predictor(options, options.needs_views)
            with _decoded(body, one_large) as pixels:
                return answer(model.prepare(pixels), options)

        return await images.run(request, work)

    @app.post("/v1/pages", status_code=201, response_model=schemas.Prepared, openapi_extra=IMAGE_BODY)
    async def prepare(request: Request, options: Annotated[ModelOptions, Query()]) -> dict[str, Any]:
        """Run the network on a page once, to ask about it often. The pages used least recently leave the cache."""

        def work(body: BinaryIO) -> PreparedPage:
            model = predictor(options)
            with _decoded(body, one_large) as pixels:
                return model.prepare(pixels)

        prepared = await images.run(request, work)
        cache[page := secrets.token_hex(16)] = prepared
        return {"id": page, "width": prepared.width, "height": prepared.height, "tiles": tiles_to_json(prepared)}

    @app.get("/v1/pages/{page}/query", response_model=schemas.Frame | None)
    async def query(request: Request, page: str, point: Annotated[PointOptions, Query()]) -> Response:
        """The topmost frame under a point of a prepared page, or null in a gutter or a margin."""
        prepared = cached(page)
        frame = await questions.run(request, lambda _: prepared.query(point.x, point.y))
        return JSONResponse(frame and frame_to_json(frame))

    @app.get("/v1/pages/{page}", response_model=schemas.Results)
    async def layout(request: Request, page: str, options: Annotated[PageOptions, Query()]) -> Response:
        """All of a prepared page, as `detect` gives it."""
        prepared = cached(page)
        return await questions.run(request, lambda _: answer(prepared, options))

    @app.delete("/v1/pages/{page}", status_code=204)
    async def forget(page: str) -> None:
        """Free a prepared page's place in the cache."""
        cached(page)
        del cache[page]

    @app.get("/v1/pages/{page}/embedding", response_class=Response, responses={200: BYTES})
    async def embedding(request: Request, page: str, tile: int = 0) -> Response:
        """A tile's embedding, for the decoder: little-endian float16, in the shape that `Tensor-Shape` gives."""
        prepared = cached(page)
        return await questions.run(request, lambda _: embedding_response(prepared, tile))

    @app.get("/v1/decoder/decoder.onnx", response_class=Response, responses={200: BYTES})
    async def decoder(request: Request, model: str | None = None) -> Response:
        """A model's point decoder. Beside it lies `decoder.js`, which runs it in a browser."""
        name = schemas.listed_model(model, "model") or defaults.model
        return await questions.run(request, lambda _: decoder_response(loader.checkpoint(name), request))

    app.mount("/v1/decoder", static_files(STATIC / "decoder"))
    return app


def _cost(page: PreparedPage) -> float:
    return min(page.pixels.nbytes + NETWORK_BYTES * max(len(tiles_to_json(page) or ()), 1), CACHE_BYTES)


@contextmanager
def _decoded(body: BinaryIO, one_large: threading.Lock) -> Iterator[np.ndarray]:
    """The pixels of a request's image. If it is large, no other large one is decoded until the block ends."""
    start = body.read(8)
    body.seek(0)
    if not start or start.startswith((b"--", b"PK", b"Rar!", b"7z", b"%PDF")):
        advice = "send one image's bytes as the body, as `curl --data-binary @page.jpg` does"
        raise HTTPException(415 if start else 400, f"the body is {'a form or a book' if start else 'empty'}; {advice}")
    with ExitStack() as turn:
        with opened(body, "the body") as image:
            seek_only_page(image, "the body")
            if image.width * image.height > LARGE_FROM:
                turn.enter_context(one_large)
            pixels = upright_rgb(image)
        del image  # it holds a larger copy
        yield pixels
