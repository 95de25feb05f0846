"""Regions to ignore, for which YOLO has no place."""

import numpy as np
import pytest
from helpers import box
from PIL import Image

from comicpage import Box, Page
from comicpage.formats.coco import to_coco
from comicpage.io.files import write_json

PEOPLE, LETTERING, FACE, FRAME = (20, 20, 200, 200), (220, 220, 300, 260), (60, 60, 100, 100), (20, 20, 380, 380)


@pytest.fixture
def exported(cli, tmp_path):
    """Whether each pixel of a page with both kinds of region is as it was, and what the command said."""

    def export(kind, **labels):
        (tmp_path / "set" / "images").mkdir(parents=True)
        for name in ("a.png", "b.png"):
            Image.new("RGB", (400, 400), "red").save(tmp_path / "set" / "images" / name)
        page = Page(400, 400, [box(*FRAME)], name="a.png", ignore=[PEOPLE], ignore_text=[LETTERING], **labels)
        write_json(tmp_path / "set" / "annotations.json", to_coco([page, Page(400, 400, name="b.png")]))
        status, _, errors = cli("convert", "set", "--format", kind, "-o", "out")
        assert status == 0
        assert (tmp_path / "out/images/val/b.png").read_bytes() == (tmp_path / "set/images/b.png").read_bytes()
        return (np.asarray(Image.open(tmp_path / "out/images/train/a.png")) == (255, 0, 0)).all(2), errors

    return export


@pytest.mark.parametrize("kind", ["yolo", "yolo-segment"])
def test_they_are_painted_over_but_for_what_is_labelled(exported, kind):
    same, errors = exported(kind, boxes=[Box("face", FACE)], labelled=("frame", "text", "face"))
    assert not same[110:199, 30:199].any() and not same[221:259, 221:299].any()
    assert same[60:100, 60:100].all() and same[20:25].all() and same[:, 20:25].all() and same[262:].all()
    assert "on 1 of 2 pages they are painted grey" in errors and "1 of 2 pages do not label every face" in errors


def test_only_those_of_the_sets_classes_count(exported):
    same, _ = exported("yolo", labelled=("frame", "text"))
    assert same[:210].all() and not same[240, 260]


def test_a_set_of_frames_keeps_its_images(exported):
    same, errors = exported("yolo")
    assert same.all() and not errors
