"""What the web page may ask. A page is known by its number and a model by its place in a list, never by a path."""

import mimetypes
import uuid
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Body, Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from comicpage.assignment import order_boxes
from comicpage.books.book import PageImage
from comicpage.datasets.corrections import Corrections, StaleRevision, revision_of
from comicpage.errors import KomawariError, require
from comicpage.formats.results import box_to_json, frame_to_json, page_from_json, page_to_json
from comicpage.geometry import clip_to_page
from comicpage.io.files import read_as
from comicpage.order import reading_order
from comicpage.page import Page
from komawari.web.page_cache import PageCache

MAX_SHAPES = 2000  # on one page


@dataclass
class Settings:
    models: list[str]
    detector: str
    order: str


def build_app(cache: PageCache, corrections: Corrections, settings: Settings) -> FastAPI:
    app, images = FastAPI(openapi_url=None), cache.book.images
    # In every address, so that a tab left open cannot save its page into the next book served on this port.
    identity = uuid.uuid5(uuid.NAMESPACE_URL, ascii([corrections.folder.resolve(), [i.name for i in images]])).hex
    pages = APIRouter(prefix=f"/api/{identity}/pages/{{number}}")

    async def image_of(number: int) -> PageImage:
        if not 0 <= number < len(images):
            raise HTTPException(404, "no such page")
        return images[number]

    async def model_of(model: Annotated[int, Query(ge=0, lt=len(settings.models))] = 0) -> str:
        return settings.models[model]

    one_image, one_model = Depends(image_of), Depends(model_of)

    @app.exception_handler(KomawariError)
    def report(_: Request, error: KomawariError) -> Response:
        return JSONResponse({"error": _shown(str(error))}, 409 if isinstance(error, StaleRevision) else 422)

    @app.get("/api/book")
    def book() -> dict[str, Any]:
        saved = [corrections.peek(image) for image in images]
        return {
            "id": identity,
            "title": _shown(cache.book.title),
            "labels": _shown(str(corrections.folder)),
            "models": [_shown(model) for model in settings.models],
            "pages": [
                {"name": _shown(image.name), "saved": bool(page), "checked": bool(page and page.checked)}
                for image, page in zip(images, saved, strict=True)
            ],
        }

    @pages.get("/image")
    def picture(image: PageImage = one_image) -> Response:
        content, suffix = image.portable()
        return Response(content, media_type=mimetypes.types_map[suffix])

    @pages.get("/ready")
    def ready(number: int, _: PageImage = one_image, model: str = one_model) -> dict[str, int]:
        prepared = cache.prepared(model, number)
        prepared.query(0, 0)  # whatever a model puts off until the first click
        cache.look_ahead(model, number, whole=False)
        return {"width": prepared.width, "height": prepared.height}

    @pages.get("/query")
    def query(number: int, x: float, y: float, _: PageImage = one_image, model: str = one_model) -> Response:
        frame = cache.prepared(model, number).query(x, y)
        return JSONResponse(frame and frame_to_json(frame))

    @pages.get("/boxes")
    def boxes(image: PageImage = one_image) -> list[dict[str, Any]]:
        detector = cache.model(settings.detector)
        prepared = detector.for_categories(tuple(detector.known_categories)).prepare(image.pixels())
        return [box_to_json(box) for box in prepared.found().boxes]

    @pages.get("/labels")
    def labels(number: int, fresh: bool = False, image: PageImage = one_image, model: str = one_model) -> Response:
        """The saved corrections if there are any, unless a `fresh` detection is asked for."""
        page = saved = corrections.get(image)
        if fresh or not page:
            found = cache.prepared(model, number).page(image.direction, settings.order)
            page = replace(found, boxes=[], labelled=("frame",))
        cache.look_ahead(model, number, whole=True)
        return JSONResponse({"page": page_to_json(replace(page, name="")), "revision": revision_of(saved)})

    @pages.put("/labels")
    def save(page: Annotated[dict, Body()], revision: Annotated[str, Body()], image: PageImage = one_image) -> dict:
        return {"revision": corrections.put(image, _checked(page, image), revision)}

    @pages.post("/order")
    def order(page: Annotated[dict, Body(embed=True)], image: PageImage = one_image) -> list[int]:
        given = _checked(page, image)
        ordered = reading_order(given.frames, given.width, given.height, given.direction, settings.order)
        return [given.frames.index(frame) for frame in ordered]

    app.include_router(pages)
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _shown(text: str) -> str:
    """A file's name need not be valid Unicode."""
    return text.encode(errors="replace").decode()


def _checked(record: dict[str, Any], image: PageImage) -> Page:
    """The page as it will be stored: all on the image, corners in canonical order, and each box with its frame."""
    with read_as("a page", image.name):
        page = page_from_json(record | {"name": image.name})
    size = image.size()
    require(size == (page.width, page.height), f"{image.name}: these labels are for a page of another size")
    require(len(page.frames) + len(page.boxes) <= MAX_SHAPES, f"{image.name}: has more than {MAX_SHAPES} shapes")
    for number, frame in enumerate(page.frames, 1):
        require(frame.shape.area > 0, f"{image.name}: frame {number} has no area")
        frame.corners = clip_to_page(frame.corners, *size)
        require(len(frame.corners) > 2, f"{image.name}: frame {number} is off the page")
    page.boxes = [replace(box, bounds=tuple(np.clip(box.bounds, 0, size * 2).tolist())) for box in page.boxes]
    return replace(page, boxes=order_boxes(page))
