"""Labelled real pages in the generator: as art, shuffled with their own borders, and reprinted whole."""

import json

import numpy as np
import pytest
import shapely
from PIL import Image, ImageDraw

from comicpage.draw.raster import draw_polygon
from comicpage.formats.coco import to_coco
from comicpage.geometry import box_corners
from comicpage.page import Box, Frame, Page
from komawari.generating import load_generator

FRAMES = [(20, 20, 240, 230), (260, 20, 480, 230), (20, 250, 480, 450), (20, 470, 190, 680), (210, 470, 480, 680)]
QUIET = "scanned soft bars posters giant overhang narration logo hidden_gutters inset corner_inset staggered band"


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    """Green frames with blue borders. A red caption lies in each."""
    folder = tmp_path_factory.mktemp("real") / "book"
    (folder / "images").mkdir(parents=True)
    image, texts = Image.new("RGB", (500, 700), "white"), []
    for x0, y0, x1, y1 in FRAMES:
        ImageDraw.Draw(image).rectangle((x0, y0, x1 - 1, y1 - 1), (0, 255, 0), (0, 0, 255), 4)
        ImageDraw.Draw(image).rectangle((x0 + 50, y0 + 40, x0 + 129, y0 + 89), (255, 0, 0))
        texts.append(Box("text", (x0 + 50, y0 + 40, x0 + 130, y0 + 90), text="LATER", kind="other"))
    frames = [Frame(box_corners(bounds)) for bounds in FRAMES]
    pages = [Page(500, 700, frames, texts, name=f"{n}.png", labelled=("frame", "text")) for n in range(3)]
    for page in pages:
        image.save(folder / "images" / page.name)
    (folder / "annotations.json").write_text(json.dumps(to_coco(pages)))
    (folder.parent / "credits.csv").write_text(
        "file,author,licence\n" + "".join(f"book/images/{page.name},Unknown,CC0\n" for page in pages)
    )
    return folder.parent


def generator(book, reprints, *overrides, **options):
    look = "{colour:1,inked:0,flat:0,tint:0,grey:0,line:0,stark:0}"
    settings = dict.fromkeys(QUIET.split(), 0) | {"real_art": 1, "look": look, "width": "[500,500]"} | options
    styled = (f"style.western.{key}={value}" for key, value in settings.items())
    return load_generator("style=western", f"real={book}", f"reprints={reprints}", *overrides, *styled)


def shares(pixels, shape, channel):
    """Of a shape's pixels, those in which this channel stands out."""
    mask = np.zeros(pixels.shape[:2], np.uint8)
    draw_polygon(mask, shapely.get_coordinates(shape.exterior), 1)
    for hole in shape.interiors:
        draw_polygon(mask, shapely.get_coordinates(hole), 0)
    shown = pixels[mask > 0].astype(int)
    return (shown[:, channel] > np.delete(shown, channel, 1).max(1) + 40).mean()


@pytest.mark.parametrize("borders", [0, 1])
def test_real_frames_bring_their_boxes_and_perhaps_their_borders(book, borders):
    source, rims, texts = generator(book, 0, real_borders=borders), [], []
    for plan in map(source.plan, range(6)):
        pixels, page = source.render(plan)
        for frame, label in zip(plan.frames, page.frames, strict=True):
            if frame.backdrop.kind == "panel" and frame.backdrop.entire == borders:
                rims.append(shares(pixels, label.shape.buffer(-0.7).difference(label.shape.buffer(-2)), 2))
        texts += [shares(pixels, shapely.box(*b.bounds), 0) for b in page.boxes if b.kind == "other" and not b.text]
    assert len(rims) >= 8 and (np.median(rims) > 0.7 if borders else np.median(rims) == 0)
    assert len(texts) >= 8 and np.median(texts) > 0.85


def test_a_reprint_keeps_its_labels_on_its_pixels_whatever_its_crop_and_size(book):
    source, sizes, counts, checked = generator(book, 1), set(), set(), 0
    for number in range(30):
        pixels, page = source.render(plan := source.plan(number))
        assert source.size(number) == (page.width, page.height) == pixels.shape[1::-1]
        assert len(page.boxes) == len(page.frames) and page.ignore == [(0, 0, page.width, page.height)]
        sizes.add(source.size(number))
        counts.add(len(page.frames))
        if plan.reprint.look.kind == "colour":
            assert all(shares(pixels, shapely.box(*box.bounds), 0) > 0.85 for box in page.boxes)
            assert all(shares(pixels, frame.shape, 1) > 0.7 for frame in page.frames)
            checked += 1
    assert len(sizes) > 20 and len(counts) > 1 and checked > 10


def test_held_out_parts_show_no_real_page(book):
    source = generator(book, 1, "split=test-1")
    assert not any(plan.reprint or any(f.backdrop.source for f in plan.frames) for plan in map(source.plan, range(5)))


def test_a_set_credits_its_real_pages_and_is_refused_other_ones(cli, refusal, book, tmp_path):
    command = "generate", "out=set", "count=3", "style=western", "style.western.width=[300,300]", "reprints=1"
    assert cli(*command, f"real={book}")[0] == 0
    assert "book/images/" in (tmp_path / "set" / "credits.csv").read_text()
    assert "real" in refusal(*command)
