"""The layout head, on maps and votes that are drawn from the true frames, and on detections that are made up."""

import numpy as np
import pytest
from helpers import box, draw_page
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from comicnet.fast.centres import anchor_shapes, cell_anchors
from comicnet.heads.anchors import pyramid_anchors, to_offsets
from comicnet.layout.findings import Findings
from comicnet.layout.interface import SCRIPT_CHANNELS, SPEAKER_SHOWN, TO_SPEAKER, UNIT_DISTANCE
from comicnet.layout.joining import joined
from comicnet.layout.looks import look_from
from comicnet.layout.session import run_head
from comicnet.layout.snapping import snap_to_page
from comicnet.maps import draw_maps
from comicnet.tiling import Tiling
from comicpage import Box, Frame, Page
from comicpage.geometry import best_quad, box_corners, canonical, iou
from comicpage.metrics.frames import score_page

SIZE, SCALE = (144, 208), 4


def ellipse(x, y, across, down):
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    return np.column_stack([x + across * np.cos(angles), y + down * np.sin(angles)])


def look_at(frames, maps=None, proposals=None, scores=None):
    """A page of inked outlines, and the maps and votes that a good network would give."""
    page = Page(*SIZE, frames)
    image = Image.new("RGB", (SIZE[0] * SCALE, SIZE[1] * SCALE), "white")
    for frame in page.stacked():
        ImageDraw.Draw(image).polygon((frame.corners * SCALE).ravel().tolist(), "silver", "black", 3)
    quads = np.reshape([best_quad(frame.corners) for frame in proposals or page.stacked()], (-1, 4, 2))
    maps, votes = look_from(
        (draw_maps(page, 1) if maps is None else maps)[None], quads, np.array(scores or [0.85] * len(quads))
    )
    for layer in range(0 if proposals else len(quads)):  # a cell votes for the frame on top
        votes[:layer, 8, votes[layer, 8] > 0] = votes[:, 8].min()
    return np.asarray(image), maps, votes


def select(*arguments):
    pixels, maps, votes = look_at(*arguments)
    found = Findings.of(run_head(pixels, maps, votes), pixels, pixels)
    return Page(*SIZE, [Frame(frame.corners / SCALE) for frame in found.frames], confidence=found.confidence)


LAYOUTS = {
    "shared border": [box(8, 8, 70, 200), box(69.5, 8, 136, 200)],
    "inset": [box(8, 8, 136, 200), box(20, 20, 70, 80)],
    "flush inset": [box(8, 8, 136, 200), box(90, 150, 136, 200)],
    "overlap": [box(8, 8, 90, 110), Frame(box_corners((60, 80, 136, 200)), layer=1)],
    "triangles": [Frame([(8, 8), (130, 8), (8, 192)]), Frame([(136, 14), (136, 200), (13, 200)])],
    "round": [Frame(ellipse(72, 100, 60, 75))],
    "round over its neighbour": [Frame(ellipse(40, 42, 34, 34), layer=1), box(58, 8, 136, 76), box(8, 82, 136, 200)],
    "none": [],
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_frames_are_recovered_from_their_own_maps(name):
    truth, found = LAYOUTS[name], select(LAYOUTS[name]).frames
    score = score_page(Page(*SIZE, truth), Page(*SIZE, found))
    assert score.found == len(truth)
    assert (score.ious > 0.93).all(), score.ious
    if name != "triangles":  # a fourth corner on one of their sides is as right
        assert sorted(min(len(f.corners), 9) for f in found) == sorted(min(len(f.corners), 9) for f in truth)


def test_a_notched_frame_leaves_out_its_neighbour():
    """Rays cut across the notch's inner corner, so the outline is looser than the others."""
    truth = [Frame([(10, 10), (130, 10), (130, 90), (70, 90), (70, 190), (10, 190)]), box(76, 96, 130, 190)]
    notched, neighbour = select(truth).frames
    assert iou(notched.shape, truth[0].shape) > 0.9 and len(notched.corners) > 4
    assert iou(notched.shape, neighbour.shape) < 0.005 and len(neighbour.corners) == 4


def test_a_frame_is_split_only_along_a_line_that_mostly_shows_and_doubt_lowers_the_confidence():
    whole, halves = [box(8, 8, 136, 200)], [box(8, 8, 72.4, 200), box(71.6, 8, 136, 200)]
    selections = []
    for length in (0, 0.2, 0.5, 0.9, 1):
        maps, rows = draw_maps(Page(*SIZE, whole), 1), round(208 * length)
        maps[:, :rows] = draw_maps(Page(*SIZE, halves), 1)[:, :rows]
        selections.append(select(halves if length > 0.4 else whole, maps, whole + halves, [1 - length, length, length]))
    none, short, half, long, full = selections
    assert [len(selection.frames) for selection in (none, short, long, full)] == [1, 1, 2, 2]
    assert 0 < half.confidence < min(none.confidence, full.confidence) < 1


@given(st.lists(st.floats(-12, 12), min_size=8, max_size=8))
def test_votes_for_a_quadrilateral_give_it_back(shifts):
    quad = canonical(box_corners((30, 40, 100, 150)) + np.reshape(shifts, (4, 2)))
    (candidate,) = run_head(*look_at([Frame(quad)]))["candidates"]
    assert np.abs(candidate - quad).max() < 0.5


@pytest.mark.parametrize(
    ("frames", "from_right"),
    [
        ([(8, 8, 70, 100), (74, 8, 136, 100), (8, 106, 136, 200)], [1, 0, 2]),
        ([(8, 8, 70, 200), (74, 8, 136, 100), (74, 106, 136, 200)], [1, 2, 0]),
        ([(8, 8, 70, 60), (8, 66, 70, 130), (74, 8, 136, 130), (8, 136, 136, 200)], [2, 0, 1, 3]),
    ],
)
def test_frames_come_in_reading_order_in_either_direction(frames, from_right):
    look = look_at([box(*bounds) for bounds in frames])
    for rtl, order in ((False, range(len(frames))), (True, from_right)):
        outputs = run_head(*look, rtl=np.array(rtl))
        assert np.abs(outputs["frames"][:, 0] / SCALE - [frames[n][:2] for n in order]).max() < 2
        assert outputs["frame_ranks"][int(rtl)].tolist() == list(range(len(frames)))


def with_boxes(rows, head="centres", rtl=False):
    """The outputs for two frames, one above the other, and these (class, bounds in input pixels, score, speaker)."""
    anchors = (cell_anchors if head == "centres" else pyramid_anchors)(2 * SIZE[0], 2 * SIZE[1])
    detections, scripts = np.full((3, len(anchors), 5), -9.0), np.zeros((len(anchors), SCRIPT_CHANNELS))
    for number, (kind, bounds, score, speaker) in enumerate(rows):
        cell = len(anchors) - 1 - number**3 * len(anchors) // len(rows) ** 3  # some on each level
        detections[kind - 1, cell] = *to_offsets(np.array([bounds]), anchors[[cell]])[0], np.log(score / (1 - score))
        scripts[cell, 0 if speaker else 1], scripts[cell, SPEAKER_SHOWN] = 5, 3
        scripts[cell, TO_SPEAKER] = (np.array(speaker or (0, 0)) - anchors[cell, :2]) / UNIT_DISTANCE
    boxes = {"detections": detections[None].astype("f"), "scripts": scripts[None].astype("f")}
    look = look_at([box(8, 8, 136, 100), box(8, 106, 136, 200)])
    return run_head(*look, **boxes, anchor_shapes=anchor_shapes(head), rtl=np.array(rtl))


SCENE = [
    (1, (30, 24, 90, 50), 0.8, (200, 105)),  # spoken by the further of the two
    (1, (180, 24, 240, 50), 0.9, (70, 105)),
    (1, (30, 220, 130, 240), 0.95, None),  # a caption
    (2, (55, 90, 85, 120), 0.9, None),
    (2, (185, 90, 215, 120), 0.8, None),
    (3, (170, 80, 235, 196), 0.9, None),
    (3, (40, 80, 105, 196), 0.8, None),
]


@pytest.mark.parametrize("head", ["centres", "anchors"])
def test_boxes_get_their_frames_kinds_and_speakers(head):
    outputs = with_boxes(SCENE, head)
    assert np.abs(outputs["boxes"] * 2 / SCALE - [bounds for _, bounds, _, _ in SCENE]).max() < 0.1
    assert outputs["box_classes"].tolist() == [1, 1, 1, 2, 2, 3, 3]
    assert outputs["box_frames"].tolist() == [0, 0, 1, 0, 0, 0, 0]
    assert outputs["box_kinds"].tolist() == [0, 0, 1, -1, -1, -1, -1]
    left, right = outputs["box_characters"][3:5]
    assert left != right and outputs["box_characters"].tolist() == [right, left, -1, left, right, right, left]


def test_texts_are_read_from_the_right_on_a_right_to_left_page():
    assert (with_boxes(SCENE, rtl=True)["boxes"][:3, 0] * 2 / SCALE).round().tolist() == [180, 30, 30]


def test_of_two_nested_texts_the_better_stays_and_a_faint_one_is_only_in_the_table():
    block, line, neighbour = (20, 20, 100, 70), (22, 22, 98, 32), (90, 50, 170, 100)
    outputs = with_boxes([(1, block, 0.9, None), (1, line, 0.7, None), (1, neighbour, 0.3, None)])
    assert (outputs["boxes"] * 2 / SCALE).round().tolist() == [list(block)]
    assert (outputs["box_table"][:, :4] * 2 / SCALE).round().tolist() == [list(block), list(neighbour)]


@given(st.lists(st.tuples(st.integers(100, 5000), st.integers(10, 400)), min_size=2, max_size=9), st.integers(0, 1))
def test_tiles_are_joined_into_the_frames_and_the_people_that_they_cut(lengths, axis):
    ends = np.cumsum(lengths).reshape(-1, 2)
    size, turn = (700, int(ends[-1, 1]) + 9000), slice(None, None, 1 if axis else -1)
    spans = [(end - length, end) for (length, _), (end, _) in zip(lengths, ends, strict=True)]
    tiles = Tiling.of(120_000, *size[turn]).tiles(*size[turn])

    def placed(low, high):
        return (*(50, low)[turn], *(650, high)[turn])

    parts = []
    for start, end in (tile.bounds[axis::2] for tile in tiles):
        shown = [(max(low, start) - start, min(high, end) - start) for low, high in spans]
        frames = [box(*placed(low, high)) for low, high in shown if high - low > 20]
        people = [low - start for low, _ in spans if start <= low < end - 100][::-1]
        boxes = [
            Box(category, placed(low + offset, low + offset + 40), character=str(who))
            for who, low in enumerate(people)
            for category, offset in (("text", 0), ("face", 60))
        ]
        parts.append(Findings(frames, boxes, 0.9))
    found = joined(parts, tiles, axis)
    assert sorted(frame.bounds[axis::2] for frame in found.frames) == spans
    ids = [box.character for box in sorted(found.boxes, key=lambda box: box.bounds[axis])]
    assert ids[::2] == ids[1::2] and len(set(ids)) == len(spans) == len(ids) / 2


@pytest.mark.parametrize("paper", ["white", "grey"])
def test_snapping_finds_the_outer_edge_of_a_border(paper):
    (snapped,) = snap_to_page(
        box_corners((53, 57, 417, 402))[None], np.asarray(draw_page(paper=paper)), np.array([5, 5])
    )
    assert np.abs(snapped - box_corners((50, 60, 420, 400))).max() < 1
