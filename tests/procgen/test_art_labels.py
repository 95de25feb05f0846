"""Boxes for the people and the lettering in scenes and panels."""

import json

import numpy as np
import pytest
from PIL import Image, ImageDraw

from comicpage.errors import KomawariError
from comicpage.formats.coco import to_coco
from comicpage.page import Box, Page
from komawari.generating import load_generator
from procgen.art import crop_panel, crop_scene
from procgen.rng import Rng

FACE, DOUBT = (120, 100, 200, 170), (220, 220, 280, 290)
INSIDE = np.array([(30, 20), (380, 330)])
COLOURS = "{colour:1,inked:0,flat:0,tint:0,grey:0,line:0,stark:0}"


def art():
    image = Image.new("RGB", (400, 360), (0, 255, 0))
    ImageDraw.Draw(image).rectangle((*FACE[:2], FACE[2] - 1, FACE[3] - 1), (255, 0, 0))
    return image


def generator(tmp_path, pages):
    (tmp_path / "panels").mkdir()
    art().save(tmp_path / "panels" / "work_1.png")
    (tmp_path / "people.json").write_text(json.dumps(to_coco(pages)))
    options = {"real_art": 1, "look": COLOURS, "width": "[500,500]", "scanned": 0, "soft": 0, "posters": 0}
    paths = f"panels={tmp_path / 'panels'}", f"people={tmp_path / 'people.json'}"
    return load_generator("style=western", *paths, *(f"style.western.{key}={value}" for key, value in options.items()))


def labels(labelled=("face", "body"), name="work_1.png"):
    return Page(400, 360, [], [Box("face", FACE)], name=name, labelled=labelled, ignore=[DOUBT])


def test_a_crop_moves_boxes_as_it_moves_pixels():
    pixels, kinds = np.asarray(art()), set()
    for seed in range(200):
        rng = Rng(seed)
        size = rng.randrange(60, 500), rng.randrange(60, 500)
        crop = crop_scene((400, 360), rng, *size, False) if seed % 2 else crop_panel((400, 360), INSIDE, rng, *size)
        rows, columns = np.nonzero(crop.of(pixels)[..., 0] > 127)
        if len(rows):
            placed = crop.place(np.divide([FACE], (400, 360) * 2))[0].clip(0, size * 2)
            assert np.abs(placed - (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)).max() < 2.5
            kinds.add((crop.mirrored, crop.transposed))
    assert len(kinds) == 4


def test_a_face_in_the_art_gets_a_box_and_only_doubtful_places_are_ignored(tmp_path):
    faces, ignored, panels = [], 0.0, 0.0
    for pixels, page in map(generator(tmp_path, [labels()]).page, range(6)):
        for box in (box for box in page.boxes if box.category == "face" and not box.character):
            x0, y0, x1, y1 = map(round, box.bounds)
            red, green = pixels[y0:y1, x0:x1, :2].astype(int).transpose(2, 0, 1)
            faces.append((red > green + 60).mean())
        ignored += sum((x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in page.ignore)
        panels += sum((x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in page.ignore_text)
    assert len(faces) >= 6 and min(faces) > 0.45 and np.median(faces) > 0.9
    assert 0 < ignored < 0.25 * panels


@pytest.mark.parametrize("name", ["panels/work_1.png", "C:\\My art\\panels\\WORK_1.PNG", "./work_1.png"])
def test_an_image_may_be_named_from_another_folder(tmp_path, name):
    assert list(generator(tmp_path, [labels(name=name)]).labels) == ["panels/work_1.png"]


def test_a_name_that_fits_two_images_is_refused(tmp_path):
    for book in "ab":
        (tmp_path / "art" / book).mkdir(parents=True)
        art().save(tmp_path / "art" / book / "1.png")
    options = f"art={tmp_path / 'art'}", f"people={tmp_path / 'people.json'}"
    (tmp_path / "people.json").write_text(json.dumps(to_coco([labels(name="art/b/1.png")])))
    assert list(load_generator(*options).labels) == ["art/b/1.png"]
    (tmp_path / "people.json").write_text(json.dumps(to_coco([labels(name="1.png")])))
    with pytest.raises(KomawariError, match=r"could be art/a/1\.png or art/b/1\.png"):
        load_generator(*options)


def test_a_scene_may_hold_lettering_unless_its_text_is_labelled(tmp_path):
    (tmp_path / "art").mkdir()
    art().save(tmp_path / "art" / "work_1.png")
    (tmp_path / "people.json").write_text(json.dumps(to_coco([labels(("text", "face", "body"))])))
    options = "style=western", "style.western.width=[400,400]", f"art={tmp_path / 'art'}"
    unknown, known = load_generator(*options), load_generator(*options, f"people={tmp_path / 'people.json'}")
    scenes = [sum(bool(frame.backdrop.source) for frame in unknown.plan(n).frames) for n in range(3)]
    assert [len(unknown.page(n)[1].ignore_text) for n in range(3)] == scenes != [0, 0, 0]
    assert not any(known.page(n)[1].ignore_text for n in range(3))


@pytest.mark.parametrize(
    ("pages", "cause"),
    [
        ([labels(), labels()], "two images are called"),
        ([labels(("face",))], "both face and body"),
        ([labels(name="other.png")], "names none of the images"),
    ],
)
def test_labels_that_would_mislead_are_refused(tmp_path, pages, cause):
    with pytest.raises(KomawariError, match=f"people.json: .*{cause}"):
        generator(tmp_path, pages)
