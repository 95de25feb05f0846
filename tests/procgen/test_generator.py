"""Labels are checked against the rendered pixels."""

import json
from collections import Counter
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest
import shapely
from PIL import Image
from torch.utils.data import DataLoader

from comicpage.geometry import canonical
from komawari.generating import load_generator
from procgen.art import in_split, work_of
from procgen.lettering.typesetting import DATA, is_japanese
from procgen.plan import Look, Pen
from procgen.rng import BLACK, WHITE
from procgen.stream import EndlessPages

STYLES = (
    "manga",
    "western",
    "painted",
    "scan",
    "strip",
    "columns",
    "spread",
    "webtoon",
    "screen",
    "cinematic",
    "webcomic",
)
AS_IS = Look("colour", BLACK, WHITE, 1, 1, 1, 0)


def western(*overrides, **options):
    options = (
        dict.fromkeys(("soft", "bars", "black_gutters", "shaped", "freehand", "underlay", "standing"), 0) | options
    )
    return load_generator("style=western", *overrides, *(f"style.western.{k}={v}" for k, v in options.items()))


def bounds_of(mask):
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return np.array([x, y, x + width, y + height])


@pytest.mark.parametrize("style", STYLES)
def test_each_style_gives_sound_pages_with_all_four_categories(style):
    generator = load_generator(f"style={style}")
    seen = Counter()
    for number in range(12):
        pixels, page = generator.page(number)
        assert pixels.shape == (page.height, page.width, 3)
        sheet = shapely.box(0, 0, page.width, page.height).buffer(0.01)
        for frame in page.frames:
            assert shapely.Polygon(frame.corners).is_valid and sheet.contains(frame.shape)
            assert np.array_equal(frame.corners, canonical(frame.corners))
        for box in page.boxes:
            assert sheet.contains(shapely.box(*box.bounds))
            assert box.text if box.category == "text" else box.character
        seen.update(["frame"] * len(page.frames) + [box.category for box in page.boxes])
    assert min(seen[category] for category in ("frame", "text", "face", "body")) >= 12


def test_the_default_mix_has_every_kind_of_layout():
    generator = load_generator()
    plans = [generator.plan(number) for number in range(400)]
    slots = [frame.slot for plan in plans for frame in plan.frames]
    assert {plan.style for plan in plans} == set(STYLES)
    assert {slot.kind for slot in slots} == {"inked", "painted", "open"}
    assert {tag for slot in slots for tag in slot.tags} == {"inset", "shared_border"}
    assert {3, 4, 6, 32} <= {len(slot.outline) for slot in slots}
    assert {0, 1} <= {len(plan.frames) for plan in plans}
    assert 4.5 < np.median([len(plan.frames) for plan in plans]) < 7


def test_a_page_depends_only_on_the_seed_and_its_number():
    warmed = load_generator("seed=4")
    for number in range(5):
        warmed.page(number)
    assert np.array_equal(warmed.page(3)[0], load_generator("seed=4").page(3)[0])
    assert not np.array_equal(warmed.page(3)[0], load_generator("seed=5").page(3)[0])


@pytest.mark.parametrize("scanned", [0, 1])
def test_polygons_follow_the_outer_edge_of_the_ink(scanned):
    generator = western(
        scanned=scanned, negative=0, wobbly=0, rounded_corners=0, slanted=0.7, inset=0, staggered=0, bleed=0.3
    )
    for number in range(10):
        plan = generator.plan(number)
        dark = replace(AS_IS, light=BLACK)
        frames = [replace(f, figures=[], things=[], backdrop=replace(f.backdrop, look=dark)) for f in plan.frames]
        degradation = plan.degradation and replace(
            plan.degradation, dark=BLACK, light=WHITE, beyond=WHITE, stain=0, fold=None, grain=0
        )
        pen = Pen(BLACK, plan.pen.width, wobble=0, corner_radius=0)
        bare = {
            "overhangs": [],
            "lettering": [],
            "rules": [],
            "paper": WHITE,
            "paper_foot": WHITE,
            "degradation": degradation,
        }
        pixels, page = generator.render(replace(plan, frames=frames, pen=pen, **bare))
        labelled = shapely.union_all([frame.shape for frame in page.frames])
        y, x = np.mgrid[1 : page.height : 3, 1 : page.width : 3]
        inked = pixels[y, x, 0] < 128
        assert inked[shapely.contains_xy(labelled.buffer(-1), x + 0.5, y + 0.5)].all()
        assert not inked[~shapely.contains_xy(labelled.buffer(1), x + 0.5, y + 0.5)].any()


@pytest.mark.parametrize(("japanese", "margin"), [(0, 0), (1, 0), (1, 0.6)])
def test_a_text_box_holds_the_ink_of_its_string_and_a_margin(japanese, margin):
    generator = western(scanned=0, japanese=japanese, title=0, frameless=0, text_margin=margin)
    for number in range(3):
        plan = generator.plan(number)
        texts = [box for box in generator.render(plan)[1].boxes if box.category == "text"]
        blocks = [block for block in plan.lettering if block.labelled]
        assert [box.text for box in texts] == [block.text for block in blocks]
        assert texts and all(
            is_japanese(box.text) == block.vertical == japanese for box, block in zip(texts, blocks, strict=True)
        )
        for box, block in list(zip(texts, blocks, strict=True))[:4]:
            inked = ([replace(b, colour=ink) if b is block else b for b in plan.lettering] for ink in (BLACK, WHITE))
            dark, light = (generator.render(replace(plan, lettering=blocks))[0][..., 0].astype(int) for blocks in inked)
            grown = bounds_of(light - dark > 64) + round(margin * block.size * block.zoom) * np.array([-1, -1, 1, 1])
            assert np.abs(grown.clip(0, (plan.width, plan.height) * 2) - box.bounds).max() <= 1


def test_face_and_body_boxes_cover_what_shows_after_clipping_and_occlusion(tmp_path, monkeypatch):
    monkeypatch.setattr("procgen.figures.characters.PUPPET_SHARE", 0)
    figure = np.zeros((300, 200, 4), np.uint8)
    figure[10:, 30:170] = (0, 0, 255, 255)
    figure[40:120, 50:130] = (255, 0, 0, 255)
    Image.fromarray(figure).save(tmp_path / "doll.png")
    (tmp_path / "faces.json").write_text(json.dumps({"doll.png": [50, 40, 130, 120]}))
    generator = western(
        f"characters={tmp_path}", scanned=0, stick_figures=0, giant=0, frameless=0, paper="{white:1,colour:0,cream:0}"
    )
    checked = Counter()
    for number in range(30):
        plan = generator.plan(number)
        blank = replace(AS_IS, dark=WHITE)
        figures = [f for frame in plan.frames for f in frame.figures][number % 3 :][:1]
        frames = [
            replace(
                f,
                backdrop=replace(f.backdrop, look=blank),
                things=[],
                figures=[replace(g, look=AS_IS) for g in f.figures if g in figures],
            )
            for f in plan.frames
        ]
        lettering = [
            replace(b, colour=BLACK, balloon=b.balloon and replace(b.balloon, fill=WHITE, strokes=[]))
            for b in plan.lettering
        ]
        pixels, page = generator.render(
            replace(plan, frames=frames, overhangs=[], rules=[], lettering=lettering, pen=replace(plan.pen, ink=BLACK))
        )
        red, green, blue = pixels.astype(int).transpose(2, 0, 1)
        shown = {"face": red - np.maximum(green, blue) > 40, "body": np.maximum(red, blue) - green > 100}
        for box in (box for box in page.boxes if box.category != "text"):
            assert box.character == "doll.png"
            assert np.abs(bounds_of(shown[box.category]) - box.bounds).max() <= 4, (number, box)
            checked[box.category] += 1
    assert min(checked["face"], checked["body"]) >= 20


def test_scenes_that_may_hold_people_are_marked_to_ignore(tmp_path):
    Image.new("RGB", (300, 300), (0, 255, 0)).save(tmp_path / "scene.png")
    looks = "{colour:1,inked:0,flat:0,tint:0,grey:0,line:0,stark:0}"
    generator = western(
        f"art={tmp_path}",
        scanned=0,
        look=looks,
        backdrop="{drawn:0,plain:0,effect:0}",
        props=0,
        sound=0,
        stick_figures=0,
        frameless=0,
    )
    plan = generator.plan(1)
    frames = [replace(f, figures=[], backdrop=replace(f.backdrop, look=AS_IS)) for f in plan.frames]
    pixels, page = generator.render(replace(plan, frames=frames, overhangs=[]))
    unmarked = (pixels == (0, 255, 0)).all(2)
    assert unmarked.mean() > 0.2
    for x0, y0, x1, y1 in page.ignore:
        unmarked[y0:y1, x0:x1] = False
    assert not unmarked.any()
    assert {"face", "body"} <= set(page.labelled)


def test_users_text_and_fonts(tmp_path):
    (tmp_path / "lines.txt").write_bytes("\ufeffCAFÉ <B>\r\n\r\n".encode())
    font = DATA / "fonts" / "ComicNeue-Bold.otf"
    (tmp_path / "MINE.OTF").write_bytes(font.read_bytes())
    generator = western(f"text={tmp_path / 'lines.txt'}", f"fonts={tmp_path}")
    blocks = [block for block in generator.plan(0).lettering if block.labelled]
    assert {word for block in blocks for word in block.text.split()} == {"CAFÉ", "<B>"}
    assert {block.font for block in blocks} == {str(tmp_path / "MINE.OTF")}


def test_art_is_split_by_work():
    assert work_of("asp_0055_001.webp") == work_of("ASP_0055_17.jpg") != work_of("asp_0056_001.webp")
    assert work_of("oz/001.png") == work_of("oz/002.png") != work_of("alice/001.png")
    held_out = [[in_split(f"books_work{w}_{n}.jpg", "test") for n in range(5)] for w in range(200)]
    assert all(len(set(files)) == 1 for files in held_out)
    assert 15 < sum(files[0] for files in held_out) < 50
    assert all(
        in_split(f"w{w}_1.jpg", "train") != held for w in range(200) for held in [in_split(f"w{w}_1.jpg", "test")]
    )


def name_of(pixels, page):
    return page.name


def test_endless_pages_never_repeat_across_loader_workers():
    loader = DataLoader(EndlessPages(load_generator("style=strip"), name_of), batch_size=None, num_workers=2)
    assert list(islice(loader, 5)) == [f"{number:08d}.jpg" for number in range(5)]
