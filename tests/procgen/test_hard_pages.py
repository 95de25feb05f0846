"""The kinds of page that models get wrong, and the labels of balloons."""

from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
import pytest
import shapely
from PIL import Image, ImageDraw, ImageFont

from komawari.generating import load_generator
from procgen.layout.sheets import plan_layout, sheet_size
from procgen.lettering.speakers import UNSEEN
from procgen.lettering.typesetting import typeset
from procgen.plan import Look
from procgen.rng import BLACK, WHITE, Rng
from procgen.style import Style

KINDS = """slanted diagonal shared_borders thin_gutters black_gutters curved_gutters jagged_gutters dense inkless
    full_bleed staggered inset l_shape round round_overlap giant splash frameless title banner text_column stick_figures
    scanned soft bars bleed negative blank overhang text_frame underlay standing shaped freehand broken_borders
    faint_borders ornate_borders legends logo flush_balloons narration band corner_inset hidden_gutters"""
PLAIN = dict.fromkeys(KINDS.split(), 0)


def only(*overrides, **options):
    settings = PLAIN | {"width": "[500,500]", "paper": "{white:1,cream:0,grey:0,black:0,colour:0}"} | options
    return load_generator("style=western", *overrides, *(f"style.western.{k}={v}" for k, v in settings.items()))


def shapes_of(plan):
    return [shapely.Polygon(frame.slot.outline) for frame in plan.frames]


@pytest.mark.parametrize("kind", ["curved_gutters", "jagged_gutters"])
def test_a_bent_gutter_still_parts_its_frames(kind):
    plans = list(map(only(**{kind: 1}).plan, range(15)))
    for shapes in map(shapes_of, plans):
        assert all(shape.is_valid for shape in shapes)
        assert shapely.union_all(shapes).area == pytest.approx(sum(shape.area for shape in shapes))
    assert sum(any(len(frame.slot.outline) > 5 for frame in plan.frames) for plan in plans) >= 12


def test_a_round_frame_lies_over_a_neighbour_that_keeps_its_four_corners():
    overlapped = 0
    for plan in map(only(round_overlap=1).plan, range(40)):
        slots = [frame.slot for frame in plan.frames]
        for circle in (slot for slot in slots if len(slot.outline) > 4):
            disc = shapely.Polygon(circle.outline)
            under = [s for s in slots if s is not circle and disc.intersection(shapely.Polygon(s.outline)).area > 50]
            overlapped += any(len(slot.outline) == 4 and slot.layer < circle.layer for slot in under)
    assert overlapped >= 16


def test_some_insets_are_flush_and_some_slanted():
    flush = slanted = 0
    for plan in map(only(inset=1).plan, range(40)):
        hosts = shapely.union_all([shapely.LinearRing(f.slot.outline) for f in plan.frames if not f.slot.layer])
        for inset in (shapely.Polygon(f.slot.outline) for f in plan.frames if f.slot.layer):
            flush += hosts.buffer(0.1).intersection(inset.exterior).length > 0.15 * inset.length
            slanted += len(inset.exterior.coords) == 5 and inset.area < 0.95 * inset.envelope.area
    assert flush >= 5 and slanted >= 3


def test_a_frame_that_spreads_under_others_keeps_its_whole_outline_and_its_figures_in_view():
    spread = 0
    for plan in map(only(underlay=1).plan, range(20)):
        for host in (frame for frame in plan.frames if frame.slot.stage is not None):
            ground, spread = shapely.Polygon(host.slot.outline), spread + 1
            over = [f.slot for f in plan.frames if f is not host and ground.intersects(shapely.Polygon(f.slot.outline))]
            assert over and all(slot.layer > host.slot.layer and slot.kind == "inked" for slot in over)
            assert (
                ground.bounds[0] < 0
                and ground.bounds[2] > plan.width
                and (host.figures or host.things or host.backdrop.source)
            )
    assert spread >= 8


def test_a_standing_figure_is_a_borderless_frame_that_it_fills():
    for _, page in map(only(standing=1).page, range(5)):
        (frame,) = (frame.shape for frame in page.frames if "borderless" in frame.tags)
        bodies = [shapely.box(*box.bounds) for box in page.boxes if box.category == "body"]
        assert max(frame.intersection(body).area for body in bodies) > 0.4 * frame.area


def test_a_figure_that_would_hide_a_frame_is_left_out():
    generator = only(giant=1, figures="[0,1]", stick_figures=0)
    plan = generator.plan(0)
    (giant,), middle = plan.overhangs, plan.frames[0].slot.outline.mean(0)
    plan = replace(plan, frames=[replace(frame, figures=[]) for frame in plan.frames], lettering=[])
    for face_height, bodies in ((15, 1), (900, 0)):
        figure = replace(giant.figure, face=tuple(middle), face_height=face_height)
        _, page = generator.render(replace(plan, overhangs=[replace(giant, figure=figure)]))
        assert sum(box.category == "body" for box in page.boxes) == bodies


@pytest.mark.parametrize("colour", [WHITE, BLACK])
def test_art_of_the_papers_colour_still_shows_where_it_has_no_border(colour):
    generator = only(inkless=1, wobbly=0, rounded_corners=0)
    plan, flat = generator.plan(0), Look("colour", colour, colour, 1, 1, 1, 0)
    frames = [replace(f, figures=[], things=[], backdrop=replace(f.backdrop, look=flat)) for f in plan.frames]
    pixels, page = generator.render(replace(plan, frames=frames, lettering=[], paper=colour, paper_foot=colour))
    for x, y in (frame.corners.mean(0).astype(int) for frame in page.frames):
        assert np.abs(pixels[y, x] - np.array(colour)).min() > 25


def test_things_are_drawn_and_get_no_box():
    generator = only(things=1, figures="[1]", crowd=0, backdrop="{scene:0,drawn:1,plain:0,effect:0}")
    plan = generator.plan(0)
    pixels, page = generator.render(plan)
    without, _ = generator.render(replace(plan, frames=[replace(frame, things=[]) for frame in plan.frames]))
    assert (pixels != without).any(2).mean() > 0.05 and {box.category for box in page.boxes} == {"text"}


@pytest.mark.parametrize("sheet", ["page", "spread", "webtoon"])
def test_outlines_stay_valid_when_every_kind_is_common(sheet):
    kinds = "slanted diagonal curved_gutters jagged_gutters staggered inset round round_overlap shaped freehand bleed"
    style = Style(sheet=sheet, underlay=0.2, standing=0.2, **dict.fromkeys(kinds.split(), 0.6))
    for rng in map(Rng, range(150)):
        slots = plan_layout(rng, style, sheet_size(rng, style), "ltr").slots
        assert all(len(slot.outline) > 2 and shapely.Polygon(slot.outline).is_valid for slot in slots)


def test_a_dense_grid():
    assert min(len(only(dense=1).plan(number).frames) for number in range(3)) >= 24


def test_bars_are_outside_every_frame_even_one_that_bleeds():
    generator = only(bars=1, full_bleed=1)
    for plan in map(generator.plan, range(4)):
        pixels, page = generator.render(replace(plan, degradation=replace(plan.degradation, beyond=(255, 0, 255))))
        y, x = np.nonzero((pixels == (255, 0, 255)).all(2))
        frames = shapely.union_all([frame.shape for frame in page.frames])
        assert len(x) > 0.015 * page.width * page.height
        assert not shapely.contains_xy(frames.buffer(-1), x + 0.5, y + 0.5).any()
        assert frames.area + len(x) > 0.75 * page.width * page.height


@pytest.mark.parametrize("kind", ["banner", "text_column"])
def test_banners_and_prose_are_text_in_no_frame(kind):
    for _, page in map(only(**{kind: 1}, width="[800,800]").page, range(3)):
        frames = shapely.union_all([frame.shape for frame in page.frames])
        texts = [shapely.box(*box.bounds) for box in page.boxes if box.category == "text"]
        assert any(not frames.contains(text.centroid) for text in texts)


def test_a_balloons_label_is_what_was_painted_and_its_speaker_is_on_the_page():
    generator, joined, spoken = only(joined_balloons=0.5, caption=0, sound=0, scanned=0), 0, 0
    for plan in map(generator.plan, range(6)):
        for block in (block for block in plan.lettering if block.balloon):
            block.balloon.fill, block.balloon.bubbles = (255, 0, 255), []
        pixels, page = generator.render(plan)
        texts = [box for box in page.boxes if box.balloon is not None]
        balloons = shapely.union_all([shapely.Polygon(box.balloon) for box in texts])
        y, x = np.nonzero((pixels == (255, 0, 255)).all(2))
        assert shapely.contains_xy(balloons.buffer(1.5), x + 0.5, y + 0.5).all() and len(x) >= 0.4 * balloons.area
        assert all(shapely.Polygon(box.balloon).contains(shapely.box(*box.bounds).centroid) for box in texts)
        cast = {figure.character for frame in plan.frames for figure in frame.figures}
        assert {box.character for box in texts} <= cast | {None, UNSEEN}
        spoken += sum(box.character in cast for box in texts)
        joined += len(texts) - len({box.balloon.tobytes() for box in texts})
    assert joined >= 2 and spoken >= 10


def test_a_large_box_of_narration_is_a_balloon_and_no_frame():
    def large_boxes(chance):
        pages = [page for _, page in map(only(splash=1, narration=chance, caption=0).page, range(8))]
        balloons = [box.balloon for page in pages for box in page.boxes if box.balloon is not None]
        return [len(page.frames) for page in pages], sum(len(b) == 4 and np.ptp(b, axis=0).min() > 55 for b in balloons)

    (frames, with_it), (same_frames, without) = large_boxes(1), large_boxes(0)
    assert frames == same_frames and with_it >= without + 4


def test_a_band_of_narration_is_a_part_of_its_frame():
    generator, bands = only(band=1, text_size="[0.02,0.02]"), 0
    for plan in map(generator.plan, range(5)):
        page = generator.render(plan)[1]
        for frame, label in zip(plan.frames, page.frames, strict=True):
            if frame.slot.caption:
                band = label.shape.difference(shapely.Polygon(frame.slot.stage))
                texts = [box for box in page.boxes if band.contains(shapely.box(*box.bounds).centroid)]
                assert 0.05 < band.area / label.shape.area < 0.45
                bands += any(text.kind == "caption" for text in texts)
    assert bands >= 8


def test_a_corner_inset_is_slanted_and_flush_with_its_host():
    insets = 0
    for _, page in map(only(corner_inset=1).page, range(6)):
        for inset in (frame for frame in page.frames if "inset" in frame.tags):
            (host,) = (f for f in page.frames if f is not inset and f.shape.buffer(0.1).contains(inset.shape))
            assert np.linalg.norm(inset.corners[:, None] - host.corners, axis=2).min() < 0.1 and "slanted" in inset.tags
            insets += 1
    assert insets >= 4


def test_balloons_may_lie_on_gutters():
    def astride(chance):
        plans = map(only(hidden_gutters=chance).plan, range(12))
        return sum(
            shapely.intersects(shapes_of(plan), shapely.Polygon(block.balloon.outline).buffer(-8)).sum() > 1
            for plan in plans
            for block in plan.lettering
            if block.balloon and block.kind == "speech"
        )

    assert astride(1) >= astride(0) + 8


def test_a_speaker_is_mostly_the_nearest_figure_but_may_be_another_or_unseen():
    generator, ranks = only(figures="[0,0,1,1]", balloons="[0,1,1]", crowd=0, columns="[1]"), []
    for plan in map(generator.plan, range(40)):
        for frame, shape in zip(plan.frames, shapes_of(plan), strict=True):
            for block in (b for b in plan.lettering if b.speaker and shape.contains(shapely.Point(b.centre))):
                figures = sorted(frame.figures, key=lambda figure: np.hypot(*np.subtract(figure.face, block.centre)))
                names = [figure.character for figure in figures]
                assert block.kind == "speech" and len(set(names)) == len(names)
                ranks += [-1 if block.speaker == UNSEEN else min(names.index(block.speaker), 1)] * (len(names) > 1)
    unseen, nearest, other = np.bincount(np.add(ranks, 1)) / len(ranks)
    assert 0.02 < unseen < 0.2 and 0.5 < nearest < 0.85 and other > 0.1


def test_real_panels_fill_frames_and_are_left_out_of_the_boxes_losses(tmp_path):
    Image.new("RGB", (400, 400), (0, 255, 0)).save(tmp_path / "work_1.png")
    generator = only(f"panels={tmp_path}", real_art=1, look="{colour:1,inked:0,flat:0,tint:0,grey:0,line:0,stark:0}")
    plan = generator.plan(0)
    real = [frame for frame in plan.frames if frame.backdrop.kind == "panel"]
    _, page = generator.render(plan)
    assert len(page.ignore_text) == len(real) > len(plan.frames) / 2 and set(page.ignore_text) <= set(page.ignore)


def test_arabic_is_joined_and_runs_from_right_to_left(tmp_path):
    font, words = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), "سلام عليكم"
    (tmp_path / "lines.txt").write_text(words, "utf-8")
    block = only(f"text={tmp_path / 'lines.txt'}", f"fonts={font}").plan(0).lettering[-2]
    ink = Image.fromarray(typeset(replace(block, text=words, lines=[words], font=str(font), size=40, colour=BLACK)))
    # The same words in Unicode's presentation forms, from left to right, which need no shaping.
    forms = "\ufee2\ufedc\ufef4\ufee0\ufecb \ufee1\ufefc\ufeb3"
    expected, face = Image.new("L", (400, 120)), ImageFont.truetype(font, 40, layout_engine=ImageFont.Layout.BASIC)
    ImageDraw.Draw(expected).text((20, 20), forms, 255, face)
    first, second = (np.asarray(image.crop(image.getbbox()).resize((40, 10)), float) for image in (ink, expected))
    assert np.corrcoef(first.ravel(), second.ravel())[0, 1] > 0.9
