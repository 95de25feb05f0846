"""What the web page may ask. A page is known by its number and a model by its place in a list, never by a path."""

import mimetypes
import uuid
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse

from comicpage.books.book import PageImage
from comicpage.books.direction import main_direction, turned
from comicpage.datasets.corrections import Corrections, StaleRevision, revision_of
from comicpage.errors import KomawariError, require
from comicpage.formats.results import box_to_json, frame_to_json, page_from_json, page_to_json
from comicpage.io.files import read_as
from comicpage.order import reading_order
from comicpage.page import Page, plan_views, uncut_views
from comicpage.views import View
from komawari.pipeline.completion import lacks_balloons, with_balloons
from komawari.web.embeddings import RUNTIME, STATIC, decoder_response, embedding_response, static_files, tiles_to_json
from komawari.web.reader.editing import Line, merge_frames, split_frames, storable, untangled
from komawari.web.reader.page_cache import PageCache
from komawari.web.reader.pictures import picture_of
from komawari.web.reader.strips import Strips
from komawari.web.reader.survey import Survey

MAX_SHAPES = 2000  # on one page
ScreenSide = Annotated[int, Query(ge=50, le=20_000)]


@dataclass
class Settings:
    models: list[str]
    detector: str
    order: str
    strip: bool | None = None


def build_app(cache: PageCache, corrections: Corrections, survey: Survey, settings: Settings) -> FastAPI:
    app, images = FastAPI(openapi_url=None), cache.book.images
    # In every address, so that a tab left open cannot save its page into the next book served on this port.
    identity = uuid.uuid5(uuid.NAMESPACE_URL, ascii([corrections.folder.resolve(), [i.name for i in images]])).hex
    whole, pages = APIRouter(prefix=f"/api/{identity}"), APIRouter(prefix=f"/api/{identity}/pages/{{number}}")
    strips = Strips(cache, corrections, settings.order, settings.strip)
    forced = {image for volume in cache.book.volumes if volume.forced for image in volume.images}
    forced.update(images if corrections.direction else ())

    async def image_of(number: int) -> PageImage:
        if not 0 <= number < len(images):
            raise HTTPException(404, "no such page")
        return images[number]

    async def model_of(model: Annotated[int, Query(ge=0, lt=len(settings.models))] = 0) -> str:
        return settings.models[model]

    one_image, one_model = Depends(image_of), Depends(model_of)

    def corrected(image: PageImage) -> tuple[Page | None, str]:
        """The saved page, turned if the user has chosen a direction, and its revision."""
        page = corrections.get(image)
        return turned(page, image.direction) if page and image in forced else page, revision_of(page)

    def detected(number: int, model: str, direction: str) -> Page:
        return cache.prepared(model, number).page(direction, settings.order)

    def store(image: PageImage, page: Page | None, revision: str) -> dict[str, str]:
        revision = corrections.put(image, page, revision)
        strips.forget()
        return {"revision": revision}

    @app.exception_handler(KomawariError)
    def report(_: Request, error: KomawariError) -> Response:
        return JSONResponse({"error": _shown(str(error))}, 409 if isinstance(error, StaleRevision) else 422)

    @app.get("/api/book")
    def book() -> dict[str, Any]:
        return {
            "id": identity,
            "title": _shown(cache.book.title),
            "labels": _shown(str(corrections.folder)),
            "models": [_shown(model) for model in settings.models],
            "pages": [{"name": _shown(image.name)} for image in images],
        }

    @whole.get("/progress")
    def progress(rate: bool = False) -> Response:
        """All that can change while a tab is open. With `rate`, the pages' confidences start to come in."""
        if rate:
            survey.start()
        checked = corrections.checked()
        states = [
            {"saved": image in checked, "checked": checked.get(image, False), "confidence": survey.confidences.get(n)}
            for n, image in enumerate(images)
        ]
        return JSONResponse({"direction": main_direction(images), "pages": states})

    @whole.put("/direction")
    def turn(direction: Annotated[Literal["ltr", "rtl"], Body(embed=True)]) -> dict:
        for volume in cache.book.volumes:  # first, so that a book in a read-only folder can still be read that way
            volume.turn(direction)
        forced.update(images)
        try:
            corrections.turn(direction)
        finally:
            strips.forget()
        return {}

    @pages.get("/image")
    def picture(number: int, uncut: bool = False, image: PageImage = one_image, model: str = one_model) -> Response:
        """With `uncut`, a slice's picture is the stretch of its strip that its views lie on."""
        page = strips.slice(model, number) if uncut else None
        content, suffix = strips.picture(page.uncut) if page and page.uncut else picture_of(image)
        return Response(content, media_type=mimetypes.types_map[suffix])

    @pages.get("/ready")
    def ready(number: int, _: PageImage = one_image, model: str = one_model) -> dict[str, Any]:
        prepared = cache.prepared(model, number)
        prepared.query(0, 0)  # whatever a model puts off until the first click
        cache.look_ahead(model, number, whole=False)
        tiles = tiles_to_json(prepared) if RUNTIME.is_file() else None
        return {"width": prepared.width, "height": prepared.height, "tiles": tiles}

    @whole.get("/decoder")
    def decoder(request: Request, model: str = one_model) -> Response:
        return decoder_response(cache.model(model), request)

    @pages.get("/embedding")
    def embedding(number: int, tile: int, _: PageImage = one_image, model: str = one_model) -> Response:
        return embedding_response(cache.prepared(model, number), tile)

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
        page, revision = corrected(image)
        if fresh or not page:
            found = detected(number, model, (page or image).direction)
            page = replace(found, frames=list(map(untangled, found.frames)), boxes=[], labelled=("frame",))
        cache.look_ahead(model, number, whole=True)
        return JSONResponse({"page": page_to_json(replace(page, name="")), "revision": revision})

    @pages.get("/views")
    def views(
        number: int, width: ScreenSide, height: ScreenSide, image: PageImage = one_image, model: str = one_model
    ) -> dict[str, Any]:
        """What a reader steps through, on a screen of this size."""
        page = strips.slice(model, number)
        if page and page.uncut:
            cache.ahead(number, partial(strips.slice, model))
            own = uncut_views(page, (width, height))
            # A slice on which no frame starts is passed over, and is shown only if all the others are too.
            shown = _views_to_json(page.uncut.page, own or [View((0, 0, page.width, page.uncut.page.height))])
            return shown | {"uncut": True, "skip": not own}
        page = corrected(image)[0] or detected(number, model, image.direction)
        if lacks_balloons(page):
            page = with_balloons(page, detected(number, model, page.direction))
        cache.look_ahead(model, number, whole=True)
        return _views_to_json(page, plan_views(page, (width, height)))

    @pages.put("/labels")
    def save(page: Annotated[dict, Body()], revision: Annotated[str, Body()], image: PageImage = one_image) -> dict:
        return store(image, storable(_parsed(page, image), corrections.get(image)), revision)

    @pages.delete("/labels")
    def forget(revision: Annotated[str, Body(embed=True)], image: PageImage = one_image) -> dict:
        return store(image, None, revision)

    @pages.post("/order")
    def order(page: Annotated[dict, Body(embed=True)], image: PageImage = one_image) -> list[dict]:
        given = _parsed(page, image)
        ordered = reading_order(given.frames, given.width, given.height, given.direction, settings.order)
        return list(map(frame_to_json, ordered))

    @pages.post("/split")
    def split(page: Annotated[dict, Body()], line: Annotated[Line, Body()], image: PageImage = one_image) -> list[dict]:
        return list(map(frame_to_json, split_frames(_parsed(page, image), line, settings.order)))

    @pages.post("/merge")
    def merge(page: Annotated[dict, Body()], line: Annotated[Line, Body()], image: PageImage = one_image) -> list[dict]:
        return list(map(frame_to_json, merge_frames(_parsed(page, image), line)))

    app.include_router(whole)
    app.include_router(pages)
    app.mount("/", static_files(STATIC))
    return app


def _shown(text: str) -> str:
    """A file's name need not be valid Unicode."""
    return text.encode(errors="replace").decode()


def _views_to_json(page: Page, views: list[View]) -> dict[str, Any]:
    about = {"width": page.width, "height": page.height, "direction": page.direction, "frames": len(page.frames)}
    return about | {
        "views": [{"bounds": v.bounds, "extent": v.piece_of or v.bounds, "frames": v.frames} for v in views]
    }


def _parsed(record: dict[str, Any], image: PageImage) -> Page:
    with read_as("a page", image.name):
        page = page_from_json(record | {"name": image.name})
    size = image.size()
    require(size == (page.width, page.height), f"{image.name}: these labels are for a page of another size")
    require(len(page.frames) + len(page.boxes) <= MAX_SHAPES, f"{image.name}: has more than {MAX_SHAPES} shapes")
    return page
