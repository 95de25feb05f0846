from dataclasses import replace

import pytest

from comicpage.metrics.script import count_script, script_metrics
from comicpage.page import CATEGORIES, Box, Page


def text(row, kind, character=None):
    return Box("text", (0, 30 * row, 80, 30 * row + 20), character=character, frame=0, kind=kind)


def person(x, character):
    face, body = (x + 10, 0, x + 40, 30), (x, 0, x + 50, 150)
    return [Box("face", face, character=character, frame=0), Box("body", body, character=character, frame=0)]


def metrics(true, found, **options):
    truth = Page(400, 400, boxes=true, labelled=CATEGORIES, **options)
    return script_metrics([count_script(truth, Page(400, 400, boxes=found, labelled=CATEGORIES), {})])


TEXTS = [text(0, "caption"), text(1, "speech", "ann"), text(2, "speech", "bo"), text(3, "speech", "unseen")]
TRUE = [*TEXTS, text(4, "speech"), text(5, "other"), *person(100, "ann"), *person(200, "bo")]


def test_a_case_worked_by_hand():
    found = [text(1, "speech", "1"), text(0, "speech"), text(2, "speech", "1"), text(3, "speech"), text(5, "speech")]
    found += [text(8, "speech"), *person(100, "1"), *person(200, "2")]
    wanted = {"text_F1": 8 / 10, "text_order": 2 / 3, "kinds_right": 3 / 5, "speakers_right": 2 / 3}
    assert metrics(TRUE, found) == pytest.approx(wanted)
    assert metrics(TRUE, found, ignore_text=[(0, 230, 100, 300)])["text_F1"] == pytest.approx(8 / 9)


def test_one_id_for_everyone_and_a_missed_person_score_nothing():
    assert metrics(TRUE, [replace(box, character="1") for box in TRUE])["speakers_right"] == 0
    assert metrics(TRUE, [*TEXTS, *person(100, "ann")])["speakers_right"] == pytest.approx(2 / 3)


def test_labels_without_kinds_give_no_figures():
    assert metrics([replace(box, kind=None) for box in TRUE], TRUE) == {}
