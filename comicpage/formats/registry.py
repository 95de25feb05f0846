"""The table of formats. The command line, the readers and their errors all read it.

A format is one module in this folder and one row here. The module is imported only when the format is used.
"""

# ruff: noqa: E501 - a row stays on one line

from dataclasses import dataclass
from enum import Enum
from pkgutil import resolve_name
from typing import Any, Literal


class Output(Enum):
    """What a format is written as."""

    TEXT = "text"  # one file of labels, or standard output
    BOOK = "book"  # one file that also holds the images
    FOLDER = "folder"  # a data set that also holds the images


@dataclass(frozen=True)
class Format:
    """A row of the table. Functions are named as `module:function`, within this folder.

    Attributes:
        name: What `--format` calls it.
        title: What messages call it.
        suffixes: The files that its reader is tried on. Of the formats that share a suffix, `-o` chooses the first.
        reader: `read(file: LabelFile)` yields `Labels` for each book, or nothing if the file is in another format.
        writer: `write(target, pages, book)`. The target is an open binary file, or for a `FOLDER` an empty folder. It
            may return errors for what it left out.
        loses: What it cannot hold.
        markers: Patterns, in lower case, for the file by which a folder is known to hold such a data set.
        check: `check(book)` raises what the writer would, but without the pages.
        views: Whether it holds views: "always", or "for a screen". Its writer finds that screen in `book.device`.
        sidecar: A reading app looks for it beside the book, under the book's name with this format's suffix.
    """

    name: str
    title: str
    suffixes: tuple[str, ...]
    reader: str | None
    writer: str | None
    output: Output = Output.TEXT
    loses: str = ""
    markers: tuple[str, ...] = ()
    check: str | None = None
    views: Literal["", "always", "for a screen"] = ""
    sidecar: bool = False

    @property
    def needs_strings(self) -> bool:
        """Whether it would be empty unless the texts are read."""
        return self.name in ("transcript", "mokuro")


LABELS = "annotations.json"
TEXT, BOOK, FOLDER = Output
_YOLO_LOSES = "reading order, scores, strings, links, which pages a category is labelled on"

# fmt: off
FORMATS = (
    Format("json", "Komawari's JSON", (".json",), "results:read", "results:write", markers=(LABELS,), views="for a screen"),
    Format("coco", "COCO", (".json",), "coco:read", "coco:write", markers=(LABELS, "_annotations.coco.json")),
    Format("kumiko", "Kumiko's JSON", (".json",), "kumiko:read", "kumiko:write", TEXT, "polygons, scores, boxes", (LABELS,)),
    Format("label-studio", "a Label Studio export", (".json",), "label_studio:read", None, markers=(LABELS,)),
    Format("manga109", "Manga109", (".xml",), "manga109:read", "manga109:write", TEXT, "polygons, scores"),
    Format("acbf", "ACBF", (".acbf", ".xml"), "acbf:read", None),
    Format("cbz", "a CBZ", (".cbz",), "cbz:read", "cbz:write", BOOK, "scores, faces, bodies, texts without a string", check="cbz:check", views="for a screen"),
    Format("epub", "EPUB", (".epub",), None, "epub:write", BOOK, "scores, faces, bodies", views="always"),
    Format("pdf", "PDF", (".pdf",), None, "pdf:write", BOOK, "labels; only with --screen", views="for a screen"),
    Format("koreader", "KOReader's panels", (".json",), None, "koreader:write", TEXT, "polygons, scores, boxes", views="always", sidecar=True),
    Format("transcript", "a transcript", (".txt",), None, "transcript:write", TEXT, "geometry"),
    Format("mokuro", "a mokuro file", (".mokuro",), None, "mokuro:write", TEXT, "frames, scores, faces, bodies", sidecar=True),
    Format("labelled", "a labelled folder", (), None, "coco:write_folder", FOLDER),
    Format("yolo", "YOLO", (".yaml", ".yml"), "yolo:read", "yolo_export:write", FOLDER, f"polygons, {_YOLO_LOSES}", ("data.yaml", "data.yml", "dataset.yaml")),
    Format("yolo-segment", "YOLO", (), None, "yolo_export:write_segments", FOLDER, _YOLO_LOSES),
    Format("manga109-set", "a Manga109 set", (), "manga109:read_set", "manga109:write_set", FOLDER, "polygons, scores, the pages' names", ("books.txt",)),
    Format("ebdtheque", "an eBDtheque page", (".svg",), "ebdtheque:read", None, markers=("*.svg",)),
    Format("webdataset", "a WebDataset shard", (".tar",), "webdataset:read", None, markers=("shard-*.tar",)),
    Format("parquet", "a Parquet shard", (".parquet",), "parquet:read", None, markers=("shard-*.parquet",)),
)
# fmt: on
WRITABLE = {row.name: row for row in FORMATS if row.writer}


def function_named(name: str | None) -> Any:
    """Import a row's reader or writer, such as `"coco:read"`."""
    return resolve_name(f"{__package__}.{name}")
