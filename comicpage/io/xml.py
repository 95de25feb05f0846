"""Reading and writing XML. No entity is expanded and nothing is fetched."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from lxml import etree

from comicpage.errors import KomawariError, first_line

Element = Any

NOTHING = "nothing"  # the root of a sloppy file of which nothing can be read

BARE_MARKUP = re.compile(
    r"(<!\[CDATA\[.*?]]>)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)|<(?![A-Za-z_/?!])", re.S
)


def _parser(remarks: bool, **options: Any) -> Any:
    dropped = {"remove_comments": not remarks, "remove_pis": not remarks}
    return etree.XMLParser(resolve_entities=False, no_network=True, **dropped, **options)


def parse_xml(content: bytes, where: object, remarks: bool = False) -> Element:
    """The root element. With `remarks`, comments and processing instructions are kept, to be written again."""
    try:
        return etree.fromstring(content, _parser(remarks))
    except etree.XMLSyntaxError as error:
        raise KomawariError(
            f"{where}: not valid XML: {first_line(error).removesuffix(' (<string>, line 1)')}"
        ) from error


def parse_sloppy_xml(content: bytes, remarks: bool = False) -> Element:
    """As `parse_xml`, for metadata that taggers write with a bare `&` or a wrong encoding."""
    with suppress(KomawariError):
        return parse_xml(content, "", remarks)
    import chardet

    undeclared = re.sub(rb"<\?xml.*?>", b"", content, count=1)  # the declaration may be what is wrong
    text = _legal(content.decode(chardet.detect(undeclared)["encoding"] or "utf-8", "replace"))
    text = BARE_MARKUP.sub(lambda match: match[1] or html.escape(match[0]), re.sub(r"^[^<]*(<\?xml.*?>)?", "", text))
    root = etree.fromstring(text.encode() or b" ", _parser(remarks, recover=True))
    return node(NOTHING) if root is None else root


def local_name(element: Element) -> str:
    return re.split("[}:]", element.tag)[-1]


def named(element: Element, *path: str) -> Iterator[Element]:
    """The descendants along a path of names, in whatever namespace."""
    return element.iterfind("/".join(f"{{*}}{name}" for name in path))


def text_in(element: Element) -> str:
    return "".join(element.itertext()).strip()


def first_text(element: Element, *path: str) -> str:
    """The text of the first descendant along a path of names; empty if there is none."""
    return next(map(text_in, named(element, *path)), "")


def points_in(element: Element) -> np.ndarray:
    """The `points` of an SVG or ACBF polygon, less a closing repeat of the first."""
    points = np.array(element.attrib["points"].replace(",", " ").split(), float).reshape(-1, 2)
    return points[:-1] if len(points) > 3 and (points[0] == points[-1]).all() else points


def node(tag: str, *children: Element | str, **attributes: object) -> Element:
    """An element. An underscore in an attribute's name stands for a hyphen, and a value of None for no attribute."""
    element = etree.Element(tag)
    for name, value in attributes.items():
        if value is not None:
            element.set(name.replace("_", "-"), _legal(str(value)))
    for child in children:
        if isinstance(child, str):
            element.text = _legal(child)
        else:
            element.append(child)
    return element


def in_namespace_of(root: Element, new: Element) -> Element:
    """A new element and its descendants, moved into a document's namespace."""
    for element in new.iter():
        element.tag = root.tag.removesuffix(local_name(root)) + element.tag
    return new


def insert_before(parent: Element, new: Element, later: set[str]) -> None:
    """Insert a child before the first that has one of the `later` names, or else at the end."""
    places = (parent.index(child) for child in parent.iterchildren("{*}*") if local_name(child) in later)
    parent.insert(next(places, len(parent)), new)


def to_xml(root: Element, **prefixes: str) -> bytes:
    etree.cleanup_namespaces(root, top_nsmap=prefixes, keep_ns_prefixes=list(prefixes))
    return etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True)


def edited_xml(root: Element) -> bytes:
    """A parsed document again, with its own layout and all that surrounds its root."""
    return etree.tostring(root.getroottree(), encoding="utf-8", xml_declaration=True)


def _legal(text: str) -> str:
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)
