"""What a network hands the layout head, and what the head hands back. docs/graph.md describes the public part."""

from pathlib import Path

HEAD = Path(__file__).with_name("weights") / "layout.onnx"

MAP_STRIDE, VOTE_STRIDE = 2, 8  # input pixels
CELL = VOTE_STRIDE // MAP_STRIDE  # map pixels to a vote
DETAIL = 2  # the head reads the page at this many times the size of a network's input
UNIT_DISTANCE = 40.0  # input pixels to a side when a vote says 0
NO_VOTE = -20.0  # the logit of a vote's quality, from which down its layer has no say in that cell
# A text's kind; the way from the cell to its speaker's face, in UNIT_DISTANCE; and whether the frame shows a speaker.
KIND, TO_SPEAKER, SPEAKER_SHOWN, SCRIPT_CHANNELS = slice(0, 3), slice(3, 5), 5, 6
TABLE_COLUMNS = 11  # of `box_table`: bounds, score, class, frame, kind, character, and its turn in either direction
