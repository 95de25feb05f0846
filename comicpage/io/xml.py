"""Reading and writing XML. No entity is expanded and nothing is fetched."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from lxml import etree

from comicpage.errors import KomawariError, first_line

Element = Any


def parse_xml(content: bytes, where: object) -> Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        return etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        raise KomawariError(
            f"{where}: not valid XML: {first_line(error).removesuffix(' (<string>, line 1)')}"
        ) from error


def local_name(element: Element) -> str:
    return etree.QName(element).localname


def named(element: Element, *path: str) -> Iterator[Element]:
    """The descendants along a path of names, in whatever namespace."""
    return element.iterfind("/".join(f"{{*}}{name}" for name in path))


def text_in(element: Element) -> str:
    return "".join(element.itertext()).strip()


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


def to_xml(root: Element, **prefixes: str) -> bytes:
    etree.cleanup_namespaces(root, top_nsmap=prefixes, keep_ns_prefixes=list(prefixes))
    return etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True)


def _legal(text: str) -> str:
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)
