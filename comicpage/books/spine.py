"""The pages of an EPUB: the images that its spine shows, in that order."""

import posixpath
import re
from dataclasses import replace
from urllib.parse import unquote

from comicpage.books.entries import Entry
from comicpage.books.kinds import EPUB_CONTAINER, Kind, kind_of
from comicpage.books.metadata import Metadata
from comicpage.errors import KomawariError, require
from comicpage.io.names import made_unique
from comicpage.io.xml import Element, first_text, named, parse_sloppy_xml, text_in
from comicpage.runtime.progress import notify

BACKGROUND = re.compile(r"background[^;{}]*url\(\s*['\"]?([^'\")]+)")


def read_spine(entries: list[Entry], where: str) -> tuple[list[Entry], Metadata]:
    """An EPUB's pages and its metadata. Of images that the spine never shows, the cover comes first and others last."""
    files = _Files(entries, where)
    rootfile: Element = next(named(parse_sloppy_xml(files[EPUB_CONTAINER].read()), "rootfiles", "rootfile"), {})
    opf = files[rootfile.get("full-path", "content.opf")]
    package = parse_sloppy_xml(opf.read())
    items = {item.get("id"): item for item in named(package, "manifest", "item")}
    references = [reference.get("idref") for reference in named(package, "spine", "itemref")]
    require(bool(references) and set(references) <= set(items), f"{opf.where}: its spine is empty or damaged")
    shown = [files.images_of(files.linked(opf, items[reference].get("href", ""))) for reference in references]
    if wordy := shown.count([]):
        notify(f"{where}: {wordy} of the {len(shown)} documents in its spine hold only text, and have no frames")
    pages = [image for images in shown for image in images]
    covers = [meta.get("content") for meta in named(package, "metadata", "meta") if meta.get("name") == "cover"]
    cover_names = {
        files.linked(opf, item.get("href", "")).name
        for key, item in items.items()
        if key in covers or "cover-image" in item.get("properties", "")
    }
    used = {page.name for page in pages} | files.documents
    rest = [entry for entry in entries if entry.name not in used and kind_of(entry) is Kind.PAGE]
    pages = [e for e in rest if e.name in cover_names] + pages + [e for e in rest if e.name not in cover_names]
    names = made_unique(page.name for page in pages)  # one blank image may stand for several pages
    return [replace(page, name=name) for page, name in zip(pages, names, strict=True)], _metadata(package)


def _metadata(package: Element) -> Metadata:
    authors = tuple(filter(None, map(text_in, named(package, "metadata", "creator"))))
    metadata = Metadata(first_text(package, "metadata", "title"), authors, first_text(package, "metadata", "language"))
    return metadata.reading(next(named(package, "spine")).get("page-progression-direction", "").lower(), "its spine")


class _Files:
    """The files by their names. One that is missing fails when it is read."""

    def __init__(self, entries: list[Entry], where: str) -> None:
        self._where = where
        self._entries = {e.name.casefold(): e for e in entries} | {e.name: e for e in entries}
        self.documents: set[str] = set()

    def __getitem__(self, name: str) -> Entry:
        inside = f"{self._where}/{name}"
        missing = Entry.unreadable(name, inside, KomawariError(f"{inside}: is named in the EPUB, but is not in it"))
        return self._entries.get(name) or self._entries.get(name.casefold(), missing)

    def linked(self, document: Entry, href: str) -> Entry:
        path = posixpath.join(posixpath.dirname(document.name), unquote(href.partition("#")[0]))
        return self[posixpath.normpath(path).lstrip("/")]

    def images_of(self, document: Entry) -> list[Entry]:
        """What a document shows. It stands for itself if it is an image, or a drawing, or cannot be read."""
        if not document.name.lower().endswith(".svg") and kind_of(document) is Kind.PAGE:
            return [document]
        try:
            root = parse_sloppy_xml(document.read())
        except KomawariError:
            return [document]
        self.documents.add(document.name)
        links = [
            value
            for element in root.iter("{*}img", "{*}image")
            for key, value in element.items()
            if key == "src" or key.endswith("href")
        ]
        styles = " ".join([*root.xpath("//@style"), *map(text_in, root.iter("{*}style"))])
        # A Kindle's panel view shows the page's image once more for each panel.
        images = [self.linked(document, link) for link in dict.fromkeys(links or BACKGROUND.findall(styles))]
        return images or [document] * (next(root.iter("{*}svg"), None) is not None)
