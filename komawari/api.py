"""What `import komawari` offers. docs/python.md describes it."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from comicnet.embeddings import HasDecoder
from comicnet.predictor import Predictor, PreparedPage, check_arguments
from comicpage.books.book import Book
from comicpage.errors import KomawariError, require
from comicpage.formats.writing import Destination
from comicpage.io.images import ImageLike
from comicpage.page import Page
from comicpage.runtime.progress import Report
from comicpage.strips.slices import with_uncut
from komawari.models.loader import Loader
from komawari.models.table import PathLike
from komawari.pipeline.book_pages import BookPages, open_corrections
from komawari.pipeline.inputs import open_inputs
from komawari.pipeline.labelled import open_labels, with_images
from komawari.pipeline.outputs import BookWriter, OutputOptions
from komawari.pipeline.page_finder import PageFinder
from komawari.pipeline.sources import FileSource, PixelSource, named

OnError = Callable[[KomawariError], object]


class Model:
    """What `load` returns. Any number of threads may use one at once."""

    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor

    def detect(
        self, image: ImageLike, direction: str = "ltr", order: str = "rows", min_score: float | None = None
    ) -> Page:
        """Find a page's frames in reading order, and its boxes.

        Args:
            image: A path, an image file's bytes, a file that is open in binary mode, a PIL image, or an RGB
                array (height, width, 3) of uint8.
            direction: "ltr", or "rtl" for manga.
            order: "rows", or "columns" for four-panel manga, which is read down each column.
            min_score: From 0 to 1: drops the frames and boxes that score less. By default, the model's own threshold.

        Returns:
            A `Page`, in pixels of the upright image, after its EXIF rotation.

        Raises:
            KomawariError: The image cannot be read or holds several pages, or an argument is out of range.

        Example:
            >>> page = komawari.load().detect("page.jpg", direction="rtl")
            >>> [(frame.bounds, frame.score) for frame in page.frames]
        """
        prepared = self.prepare(image)
        return replace(prepared.page(direction, order, min_score), source=PixelSource.of(prepared.pixels))

    def prepare(self, image: ImageLike) -> PreparedPage:
        """Run the network on a page once, to ask about it often.

        Args:
            image: As for `detect`.

        Example:
            >>> prepared = model.prepare("page.jpg")
            >>> frames = [prepared.query(x, 200) for x in (100, 500)]
        """
        return self._predictor.prepare(image)

    def detect_book(
        self,
        book: PathLike | Iterable[PathLike],
        direction: str | None = None,
        order: str = "rows",
        min_score: float | None = None,
        *,
        strip: bool | None = None,
        labels: PathLike | None = None,
        on_error: OnError | None = None,
    ) -> Iterator[Page]:
        """Yield a book's pages in order, as `komawari detect` finds them. Each is read only when it is asked for.

        Args:
            book: An archive, a PDF, an EPUB, a folder or an image; or several, as one book.
            direction: "ltr" or "rtl". By default, what the book says or its lettering shows.
            order, min_score: As for `detect`.
            strip: Whether the images are the slices of a webtoon. By default, their seams tell.
            labels: A folder of corrections, which take the place of detections.
            on_error: Is given the error of each page, or each of several books, that cannot be read; the rest goes on.
                By default the error is raised.

        Example:
            >>> for page in komawari.load().detect_book("book.cbz"):
            ...     print(page.name, page.direction, len(page.frames))
        """
        check_arguments(direction or "ltr", order, min_score)
        finder = PageFinder(self._predictor, set(self._predictor.categories), order, min_score)
        paths = _paths(book)

        def pages() -> Iterator[Page]:
            with open_inputs(paths, direction) as opened:
                corrections = None if labels is None else open_corrections(Path(labels), opened)
                files = [*opened.files, *([corrections.path.absolute()] if corrections else [])]
                source = FileSource(paths, files=files)
                for found in BookPages(opened, lambda: finder, _report(on_error), corrections, strip):
                    yield replace(found.page, source=source)

        return pages()

    def decoder_onnx(self) -> bytes:
        """The point decoder of a `sam` model, as an ONNX file. docs/sam.md describes its inputs and outputs."""
        if not isinstance(self._predictor, HasDecoder):
            raise KomawariError("this model has no decoder of points; sam has one, when it finds frames alone")
        return self._predictor.decoder_onnx()


def load(
    model: PathLike | None = None,
    categories: Sequence[str] | None = None,
    detector: PathLike | None = None,
    read_text: bool = False,
    recogniser: PathLike | None = None,
) -> Model:
    """Load a model that finds the frames of comic pages.

    Args:
        model: "fast" (the default), "sam", "ssd", a checkpoint's path, or the folder of a training run. `fast` and
            ONNX checkpoints run without torch; the others need the `torch` extra.
        categories: What to find, among "frame", "text", "face" and "body". By default, what the model itself finds.
        detector: Another model for text, faces and bodies, named in the same ways. By default `model` finds them
            itself, or `fast` does if it cannot.
        read_text: Find texts too, and read each one's string into `Box.text`. Needs the `ocr` extra.
        recogniser: The ONNX file of another RapidOCR recogniser, for other scripts. It implies `read_text`.

    Raises:
        KomawariError: The checkpoint is missing or damaged, or it needs an extra that is not installed.

    Example:
        >>> model = komawari.load(categories=["frame", "text"])
        >>> page = model.detect("page.jpg", direction="rtl")
        >>> [frame.corners for frame in page.frames]  # in reading order, in pixels
    """
    return Model(Loader().load(model, categories, detector, read_text, recogniser))


def read_labels(
    path: PathLike,
    images: PathLike | None = None,
    *,
    direction: str | None = None,
    classes: Mapping[str, str] | None = None,
    on_error: OnError | None = None,
) -> list[Page]:
    """Read the pages of any labels that `komawari convert` reads.

    Args:
        path: A file of labels, a data set's folder, or a CBZ with ACBF.
        images: The book, unless its pages lie with the labels.
        direction: "ltr" or "rtl", in place of what the labels say.
        classes: From their class names to "frame", "text", "face", "body" or "none".
        on_error: Is given an error for each thing that is left out. By default the first is raised.

    Example:
        >>> [len(page.frames) for page in komawari.read_labels("frames.json")]
    """
    check_arguments(direction or "ltr")
    mapping = ",".join(f"{theirs}={ours}" for theirs, ours in (classes or {}).items())
    with open_labels(Path(path), None if images is None else Path(images), direction, mapping) as labels:
        files = [file.absolute() for file in labels.book.files]
        source = FileSource(() if images is None else _paths(images), Path(path).absolute(), mapping, files)
        for error in labels.omissions:
            _report(on_error).error(error)
        return [replace(page, source=source) for page in with_uncut(labels.pages)]


def write(
    pages: Page | Iterable[Page],
    path: PathLike,
    format: str | None = None,
    *,
    images: PathLike | Iterable[PathLike] | None = None,
    screen: tuple[int, int] | str | None = None,
    language: str | None = None,
    join: bool = False,
    force: bool = False,
    on_error: OnError | None = None,
) -> None:
    """Write pages in any format that `komawari detect` writes. The output appears whole or not at all.

    Args:
        pages: From `detect_book`, `read_labels` or `detect`, or your own.
        path: The file, or a data set's folder.
        format: A name that `--format` takes. By default the path's suffix chooses.
        images: The book, for a format that holds images. By default, the one that the pages came from. A page is
            matched to its image by its name; one from `detect`, which has none, by its pixels.
        screen: Width and height in pixels, or a device's name, to which views are fitted. A CBZ, an EPUB or a PDF
            gets one view on each page.
        language: Of an EPUB, such as "ja". By default, the one that the book states.
        join: Make one CBZ, EPUB or PDF of several books.
        force: Replace an output that Komawari did not write, or that was changed since. An input is never replaced.
        on_error: Is given an error for each page or file that is left out. By default the first is raised.

    Example:
        >>> komawari.write(model.detect_book("book.cbz"), "guided.cbz")
    """
    destination = Destination.of(format and format.lower(), Path(path), force, screen, language)
    report = _report(on_error)
    destination.check()  # before a lazy book is worked through
    pages = [pages] if isinstance(pages, Page) else list(pages)
    require(bool(pages), f"{path}: there are no pages to write")
    origins = list(dict.fromkeys(page.source for page in pages if isinstance(page.source, FileSource)))
    sources = origins if images is None else [FileSource(_paths(images))]
    inputs = [file for source in (*sources, *origins) for file in source.paths]
    with ExitStack() as stack:
        book, homes = Book(inputs[0].stem if inputs else Path(path).stem, []), list[str]()
        if destination.needs_images or (destination.needs_views and len(sources) == 1):
            require(len(sources) == 1, f"{path}: {destination.format.name} holds the images; name them with images=")
            book, homes = sources[0].open(stack)
        writer = BookWriter(OutputOptions(destination, join=join), book, inputs, homes=homes)
        if destination.needs_images or book.images:
            pages = writer.collect(with_images(named(pages, book), book, destination.needs_views, report), report)
            require(bool(pages), f"{path}: none of the pages has its image")
        writer.write(pages, report)


def _paths(book: PathLike | Iterable[PathLike]) -> tuple[Path, ...]:
    require(not isinstance(book, bytes) and not hasattr(book, "read"), "a book is named by its path; save it to a file")
    paths = tuple(Path(path).absolute() for path in ([book] if isinstance(book, str | os.PathLike) else book))
    require(bool(paths), "name at least one book or image")
    return paths


def _raise(error: KomawariError) -> None:
    raise error


def _report(on_error: OnError | None) -> Report:
    return Report(on_error or _raise)
