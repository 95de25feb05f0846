"""A text's lines, and the mark of an unread one, go wherever the text does."""

import json
from pathlib import Path

import jsonschema
import pytest

from comicpage.formats import coco, packed, results
from comicpage.geometry import box_corners
from comicpage.page import Box, Line, Page
from comicpage.strips.slices import slice_of

SCHEMA = json.loads((Path(__file__).parents[2] / "docs" / "results.schema.json").read_text())
LINES = Line(box_corners((10, 90, 80, 110)), "HELLO"), Line(box_corners((10, 110, 70, 130)), "THERE")
TEXTS = [
    Box("text", (10, 90, 80, 130), text="HELLO THERE", lines=LINES),
    Box("text", (9, 150, 50, 190), unread="illegible"),
]
PAGE = Page(100, 200, [], TEXTS, name="a.png", labelled=("text",))


@pytest.mark.parametrize(
    "through",
    [
        lambda: results.from_json(results.to_json([PAGE]), Path()),
        lambda: coco.from_coco(coco.to_coco([PAGE]), Path()),
        lambda: packed.shard_labels(Path("a.tar"), [packed.to_record(PAGE, "manga")], [bytes], None).pages,
    ],
)
def test_lines_and_marks_are_stored(through):
    content = results.to_json(through())
    jsonschema.validate(content, SCHEMA)
    read, unread = content["pages"][0]["boxes"]
    assert read["lines"][1] == {"corners": [[10, 110], [70, 110], [70, 130], [10, 130]], "text": "THERE"}
    assert (len(read["lines"]), unread["unread"]) == (2, "illegible") and "unread" not in read


def test_another_tools_lines_are_left_alone():
    content = coco.to_coco([PAGE]) | {"info": {}}
    content["annotations"][0]["lines"] = 3
    assert coco.from_coco(content, Path())[0].boxes[0].lines == ()


def test_lines_move_to_the_slice_that_holds_their_texts_middle():
    upper, lower = (slice_of(PAGE, top, 100).boxes[0] for top in (0, 100))
    assert upper.lines == () and [line.corners[0].tolist() for line in lower.lines] == [[10, -10], [10, 10]]
