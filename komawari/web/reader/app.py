"""What the web page may ask. A page is known by its number and a model by its place in a list, never by a path."""

import mimetypes
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse

from comicpage.books.book import Book, PageImage
from comicpage.books.covers import cover_names
from comicpage.books.direction import main_direction
from comicpage.datasets.corrections import Corrections, StaleRevision, revision_of
from comicpage.devices import DEVICES
from comicpage.errors import KomawariError, require
from comicpage.formats.results import box_to_json, frame_to_json, page_from_json, page_to_json
from comicpage.io.files import read_as
from comicpage.order import reading_order
from comicpage.page import Page, plan_views, uncut_views
from comicpage.runtime.progress import Report
from comicpage.strips.images import StripImages
from comicpage.views import View
from komawari.models.loader import Loader
from komawari.models.table import DEFAULT, MODELS
from komawari.pipeline.book_pages import BookPages
from komawari.pipeline.page_finder import FindOptions
from komawari.web.embeddings import RUNTIME, STATIC, decoder_response, embedding_response, static_files, tiles_to_json
from komawari.web.reader.downloads import KINDS, Downloads, download_routes
from komawari.web.reader.editing import Line, arrangement, merge_frames, seams_joined, split_frames, storable, untangled
from komawari.web.reader.names import shown
from komawari.web.reader.page_cache import PageCache
from komawari.web.reader.pages import ReaderPages
from komawari.web.reader.pictures import picture_from, picture_of
from komawari.web.reader.survey import Survey
from komawari.web.reader.unframed import views_with_art

MAX_SHAPES = 2000  # on one page
ScreenSide = Annotated[int, Query(ge=50, le=20_000)]
JsonPage = Annotated[dict, Body()]
Revision = Annotated[str, Body()]
Again = Annotated[bool, Body()]


@contextmanager
def reader_app(
    book: Book, corrections: Corrections, options: FindOptions, strip: bool | None = None, loader: Loader | None = None
) -> Iterator[FastAPI]:
    """The web page of an open book. Its model is loaded, and its direction settled, before the first request."""
    loader, models = loader or Loader(), list(dict.fromkeys([str(options.model or DEFAULT), *MODELS]))
    loader.check_detector(options.detector)
    frames_only = partial(replace(options, categories=["frame"]).load, loader)
    survey = Survey(BookPages(book, frames_only, Report(lambda error: None), strip=strip))
    with closing(PageCache(book, options, loader)) as cache, closing(survey):
        reader = ReaderPages(cache, corrections, strip)
        reader.pipeline(models[0]).settle_directions()
        with closing(Downloads(reader)) as downloads:
            yield _build_app(reader, survey, downloads, models)


def _build_app(reader: ReaderPages, survey: Survey, downloads: Downloads, models: list[str]) -> FastAPI:
    cache, corrections, options = reader.cache, reader.corrections, reader.cache.options
    app, images, strips = FastAPI(openapi_url=None), cache.book.images, StripImages(cache.book)
    covers = cover_names([image.name for image in images], cache.book)
    # In every address, so that a tab left open cannot save its page into the next book served on this port.
    identity = uuid.uuid5(uuid.NAMESPACE_URL, ascii([corrections.folder.resolve(), [i.name for i in images]])).hex
    whole, pages = APIRouter(prefix=f"/api/{identity}"), APIRouter(prefix=f"/api/{identity}/pages/{{number}}")

    async def image_of(number: int) -> PageImage:
        if not 0 <= number < len(images):
            raise HTTPException(404, "no such page")
        return images[number]

    async def model_of(model: Annotated[int, Query(ge=0, lt=len(models))] = 0) -> str:
        return models[model]

    one_image, one_model = Depends(image_of), Depends(model_of)

    def store(image: PageImage, page: Page | None, revision: str, again: bool) -> dict[str, str]:
        """A save that is sent `again`, since its answer was lost, is in no conflict with itself."""
        if again and _content(stored := corrections.get(image)) == _content(page):
            return {"revision": revision_of(stored)}
        revision = corrections.put(image, page, revision)
        reader.forget()
        return {"revision": revision}

    @app.exception_handler(KomawariError)
    def report(_: Request, error: KomawariError) -> Response:
        return JSONResponse({"error": shown(str(error))}, 409 if isinstance(error, StaleRevision) else 422)

    @app.get("/api/book")
    def book() -> dict[str, Any]:
        return {
            "id": identity,
            "title": shown(cache.book.title),
            "labels": shown(str(corrections.folder)),
            "models": [shown(model) for model in models],
            "pages": [{"name": shown(image.name)} for image in images],
            "downloads": KINDS,
            "devices": {name: {"title": device.title} for name, device in DEVICES.items()},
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
        names = [shown(name) for name in corrections.names()]
        return JSONResponse({"direction": main_direction(images), "pages": states, "names": names})

    @whole.put("/direction")
    def turn(direction: Annotated[Literal["ltr", "rtl"], Body(embed=True)]) -> dict:
        downloads.cancel()  # or its pages would run both ways
        for volume in cache.book.volumes:  # first, so that a book in a read-only folder can still be read that way
            volume.turn(direction)
            volume.forced = True
        try:
            corrections.turn(direction)
        finally:
            reader.forget()
        return {}

    @pages.get("/image")
    def picture(number: int, uncut: bool = False, image: PageImage = one_image, model: str = one_model) -> Response:
        """With `uncut`, a slice's picture is the stretch of its strip that its views lie on."""
        page = reader.slice(model, number) if uncut else None
        content, suffix = picture_from(strips.pixels(page.uncut)) if page and page.uncut else picture_of(image)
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
        return decoder_response(cache.loader.checkpoint(model), request)

    @pages.get("/embedding")
    def embedding(number: int, tile: int, _: PageImage = one_image, model: str = one_model) -> Response:
        return embedding_response(cache.prepared(model, number), tile)

    @pages.get("/query")
    def query(number: int, x: float, y: float, _: PageImage = one_image, model: str = one_model) -> Response:
        frame = cache.prepared(model, number).query(x, y)
        return JSONResponse(frame and frame_to_json(frame))

    @pages.get("/boxes")
    def boxes(image: PageImage = one_image) -> list[dict[str, Any]]:
        detector = cache.loader.checkpoint(options.detector)
        prepared = detector.for_categories(tuple(detector.known_categories)).prepare(image.pixels())
        return [box_to_json(box) for box in prepared.found().boxes]

    @pages.post("/boxes")
    def completed(page: JsonPage, read: Annotated[bool, Body()] = False, image: PageImage = one_image) -> list[dict]:
        """The page's boxes, with those of the categories that it has none of. With `read`, texts get their strings."""
        given, known = _parsed(page, image), cache.loader.checkpoint(options.detector).known_categories
        finder = FindOptions(options.detector, categories=known, read_text=read).load(cache.loader)
        given = replace(given, labelled=("frame", *{box.category for box in given.boxes}))
        found, _ = finder.merge(image.pixels, lambda: finder.detect(image.pixels(), given.direction), given)
        return [box_to_json(box) for box in found.boxes]

    @pages.get("/labels")
    def labels(number: int, fresh: bool = False, image: PageImage = one_image, model: str = one_model) -> Response:
        """The saved corrections if there are any, unless a `fresh` detection is asked for."""
        page, revision = reader.pipeline(models[0]).correction(image), revision_of(corrections.get(image))
        if page and not fresh:
            cache.look_ahead(model, number, whole=True)
        else:
            found = reader.uncorrected(model, number, page.direction) if page else reader.page(model, number)
            # A slice's parts are linked anew whenever its strip is read.
            frames = [untangled(replace(frame, link=None)) for frame in found.frames]
            page = replace(found, frames=frames, boxes=[], labelled=("frame",), strip_top=None)
        return JSONResponse({"page": page_to_json(replace(page, name="")), "revision": revision})

    @pages.get("/views")
    def views(
        number: int, width: ScreenSide, height: ScreenSide, image: PageImage = one_image, model: str = one_model
    ) -> dict[str, Any]:
        """What a reader steps through, on a screen of this size."""
        page, cover = reader.page(model, number), image.name in covers
        if page.uncut:
            own = uncut_views(page, (width, height))
            # A slice on which no frame starts is passed over, and is shown only if all the others are too.
            planned = _views_to_json(page.uncut.page, own or [View((0, 0, page.width, page.uncut.page.height))])
            return planned | {"uncut": True, "skip": not own}
        if page.frames and not page.checked:
            return _views_to_json(page, views_with_art(page, image.pixels(), (width, height), cover))
        return _views_to_json(page, plan_views(page, (width, height), cover))

    @pages.put("/labels")
    def save(page: JsonPage, revision: Revision, again: Again = False, image: PageImage = one_image) -> dict:
        """A box that has no `frame` at all was just drawn. The answer says how the boxes are `arranged`."""
        given = storable(_parsed(page, image), corrections.get(image))
        arranged = arrangement(given, ["frame" not in box for box in page.get("boxes", ())])
        boxes = [replace(given.boxes[place], frame=frame) for place, frame in arranged]
        return store(image, replace(given, boxes=boxes), revision, again) | {"arranged": arranged}

    @pages.delete("/labels")
    def forget(revision: Revision, again: Again = False, image: PageImage = one_image) -> dict:
        return store(image, None, revision, again)

    @pages.get("/neighbours")
    def neighbours(number: int, _: PageImage = one_image, model: str = one_model) -> dict[str, Any]:
        found = reader.neighbours(model, number)
        return {seam: page_to_json(replace(page, name="", boxes=[])) for seam, page in found.items()}

    @pages.post("/joins")
    def joins(
        page: JsonPage, above: dict | None = None, below: dict | None = None, image: PageImage = one_image
    ) -> list[list[str]]:
        """The page keeps the neighbours, since after each save the model would have to read them again."""
        with read_as("a page", image.name):
            others = [page_from_json(other) if other else None for other in (above, below)]
        return seams_joined(_parsed(page, image), *others)

    @pages.post("/order")
    def order(page: Annotated[dict, Body(embed=True)], image: PageImage = one_image) -> list[dict]:
        given = _parsed(page, image)
        ordered = reading_order(given.frames, given.width, given.height, given.direction, options.order)
        return list(map(frame_to_json, ordered))

    @pages.post("/split")
    def split(page: JsonPage, line: Annotated[Line, Body()], image: PageImage = one_image) -> list[dict]:
        return list(map(frame_to_json, split_frames(_parsed(page, image), line, options.order)))

    @pages.post("/merge")
    def merge(page: JsonPage, line: Annotated[Line, Body()], image: PageImage = one_image) -> list[dict]:
        return list(map(frame_to_json, merge_frames(_parsed(page, image), line)))

    whole.include_router(download_routes(downloads, one_model))
    app.include_router(whole)
    app.include_router(pages)
    app.mount("/", static_files(STATIC))
    return app


def _content(page: Page | None) -> object:
    """What a user can change."""
    record = page_to_json(page) if page else {}
    edited = "category", "corners", "bounds", "text", "kind", "character"
    shapes = [list(map(shape.get, edited)) for key in ("frames", "boxes") for shape in record.get(key, ())]
    return page and (shapes, set(page.labelled), page.checked)


def _views_to_json(page: Page, views: list[View]) -> dict[str, Any]:
    about = {"width": page.width, "height": page.height, "direction": page.direction, "frames": len(page.frames)}
    return about | {
        "views": [{"bounds": v.bounds, "extent": v.piece_of or v.bounds, "frames": v.frames} for v in views]
    }


def _parsed(record: dict[str, Any], image: PageImage) -> Page:
    with read_as("a page", image.name):
        page = page_from_json(record | {"name": image.name})
        for box in page.boxes:
            if not isinstance(box.character or "", str | int):
                raise ValueError("a character must be a name or an id")
            f"{box.text}{box.character}".encode()  # half of a surrogate pair could not be sent back
    size = image.size()
    require(size == (page.width, page.height), f"{image.name}: these labels are for a page of another size")
    require(len(page.frames) + len(page.boxes) <= MAX_SHAPES, f"{image.name}: has more than {MAX_SHAPES} shapes")
    return page
