"""Writes the book with its corrections in the background, as `detect --labels` would."""

import secrets
import shutil
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from fastapi import APIRouter, Body, Response
from fastapi.responses import FileResponse
from PIL import Image

from comicpage.books.book import Book, PageImage
from comicpage.books.metadata import language_tag
from comicpage.devices import DEVICES, Device
from comicpage.errors import KomawariError, first_line, require
from comicpage.formats.writing import Destination
from comicpage.runtime.progress import Report
from komawari.pipeline.book_pages import BookPages
from komawari.pipeline.outputs import BookWriter, OutputOptions
from komawari.web.reader.names import shown
from komawari.web.reader.pages import ReaderPages

Text = Annotated[str, Body()]


@dataclass(frozen=True)
class Kind:
    """A choice in the menu. `mark` keeps the file's name apart from the book's, and from that of its sidecar."""

    title: str
    hint: str
    format: str
    mark: str = ""
    for_device: bool = False
    may_read: bool = True  # whether the user chooses if texts are read


KINDS = {
    "cbz": Kind("CBZ", "The pages as they are, with their frames as ACBF.", "cbz", " (guided)"),
    "epub": Kind("EPUB", "The pages as they are, with their views as regions.", "epub", " (guided)"),
    "device": Kind("For an e-reader", "An EPUB with one view on each page, fitted to the screen.", "epub", "", True),
    "koreader": Kind("KOReader sidecar", "For its panel plugin. Put it beside the book.", "koreader", may_read=False),
    "mokuro": Kind("mokuro file", "Text that can be selected. Put it beside the book.", "mokuro", may_read=False),
    "transcript": Kind("Transcript", "The words, in reading order, with their speakers.", "transcript", may_read=False),
    "json": Kind("Labels, as JSON", "Every page's frames, and the boxes that you saved.", "json", ".labels"),
    "coco": Kind("Labels, as COCO", "Every page's frames, and the boxes that you saved.", "coco", ".coco"),
}


@dataclass
class Download:
    """One file in the making. It has read `done` pages in its present `stage`."""

    destination: Destination
    name: str
    read_text: bool = False
    id: str = field(default_factory=secrets.token_hex)
    stage: str = "reading"
    done: int = 0
    omissions: list[str] = field(default_factory=list)
    cancelled: threading.Event = field(default_factory=threading.Event)
    work: Future[None] = field(default_factory=Future)

    def advance(self, count: int) -> None:
        if self.cancelled.is_set():
            raise CancelledError
        self.done += count

    def status(self) -> dict[str, Any]:
        """Raises what the work has."""
        if finished := self.work.done():
            self.work.result()
        omissions = [shown(message) for message in dict.fromkeys(self.omissions)]
        return {
            "stage": "ready" if finished else self.stage,
            "done": self.done,
            "omissions": omissions,
            "name": self.name,
        }


class Downloads:
    """Holds one download at a time, so that one whose tab was closed costs nothing for long."""

    def __init__(self, reader: ReaderPages) -> None:
        self._reader, self._book = reader, reader.cache.book
        self._latest: Download | None = None
        self._worker, self._lock = ThreadPoolExecutor(1), threading.RLock()
        self._scratch = TemporaryDirectory(prefix="komawari-", ignore_cleanup_errors=True)
        self._folder = Path(self._scratch.name, "download")

    def start(
        self, kind_name: str, device_name: str, model: str, read_text: bool = False, language: str = ""
    ) -> Download:
        require(kind_name in KINDS, f"the download must be one of {', '.join(KINDS)}")
        kind, device = KINDS[kind_name], None
        if kind.for_device:
            require(device_name in DEVICES, f"the e-reader must be one of {', '.join(DEVICES)}")
            device = DEVICES[device_name]
        language = language.strip() if kind.format == "epub" else ""
        require(not language or language_tag(language) != "und", "the language must be a tag such as en or pt-BR")
        destination = Destination.of(kind.format, self._folder / "book", screen=device, language=language)
        ending = _ending(kind, destination.format.suffixes[0], device)
        destination = replace(destination, path=self._folder / f"book{ending}")
        download = Download(destination, shown(self._book.title) + ending, read_text and kind.may_read)
        with self._lock:
            self.cancel()
            self._latest = download
            download.work = self._worker.submit(self._write, download, model)
        return download

    def get(self, identity: str) -> Download:
        if (download := self._latest) and download.id == identity:
            return download
        raise KomawariError("This download was stopped, by another one or by a change of direction.")

    def cancel(self, identity: str | None = None) -> None:
        """The work stops at its next page, and its file is then removed."""
        with self._lock:
            if (download := self._latest) and identity in (None, download.id):
                self._latest = None
                download.cancelled.set()
                self._worker.submit(shutil.rmtree, self._folder, ignore_errors=True)

    def close(self) -> None:
        self.cancel()
        self._worker.shutdown()
        self._scratch.cleanup()

    def _write(self, download: Download, model: str) -> None:
        cache, outputs = self._reader.cache, OutputOptions(download.destination, join=True)
        report = Report(lambda error: download.omissions.append(str(error)), advance=download.advance)
        wanted = outputs.needed(replace(cache.options, model=model, read_text=download.read_text))
        finder = partial(wanted.load, cache.loader)
        seen: set[str] = set()

        def opened(name: str) -> None:
            download.advance(int(download.stage == "writing" and name not in seen))
            seen.add(name)

        try:
            self._folder.mkdir(exist_ok=True)
        except OSError as error:
            raise KomawariError(f"{self._folder}: cannot write: {first_line(error)}") from error
        writer = BookWriter(outputs, _watched(self._book, opened))
        results = BookPages(self._book, finder, report, self._reader.corrections, self._reader.strip)
        pages = writer.collect(results, report)
        require(bool(pages), f"{self._book.title}: none of its pages can be read")
        seen.clear()
        download.stage, download.done = "writing", 0
        writer.write(pages, report)


def download_routes(downloads: Downloads, one_model: Any) -> APIRouter:
    """`one_model` is the dependency that gives the name of a request's model."""
    routes = APIRouter(prefix="/downloads")

    @routes.post("")
    def start(
        kind: Text,
        device: Text = "",
        read: Annotated[bool, Body()] = False,
        language: Text = "",
        model: str = one_model,
    ) -> dict:
        return {"id": downloads.start(kind, device, model, read, language).id}

    @routes.get("/{identity}")
    def status(identity: str) -> dict[str, Any]:
        return downloads.get(identity).status()

    @routes.delete("/{identity}")
    def cancel(identity: str) -> dict:
        downloads.cancel(identity)
        return {}

    @routes.get("/{identity}/file")
    def file(identity: str) -> Response:
        download = downloads.get(identity)
        require(download.status()["stage"] == "ready", f"{download.name}: is not written yet")
        return FileResponse(str(download.destination.path), filename=download.name)

    return routes


def _ending(kind: Kind, suffix: str, device: Device | None) -> str:
    return f" ({device.name}){device.ending(suffix)}" if device else kind.mark + suffix


class _WatchedImage(PageImage):
    """Writers report no progress, but they read each image in turn."""

    def __init__(self, image: PageImage, opened: Callable[[str], None]) -> None:
        vars(self).update(vars(image))
        self._tell = opened

    def content(self) -> bytes:
        self._tell(self.name)
        return super().content()

    def _opened(self) -> AbstractContextManager[Image.Image]:
        self._tell(self.name)
        return super()._opened()


def _watched(book: Book, opened: Callable[[str], None]) -> Book:
    """A copy that calls `opened` with an image's name before it is read."""
    copies: dict[PageImage, PageImage] = {image: _WatchedImage(image, opened) for image in book.images}
    volumes = [replace(volume, images=[copies.get(image, image) for image in volume.images]) for volume in book.volumes]
    return replace(book, images=list(copies.values()), volumes=volumes)
