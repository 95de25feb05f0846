"""Boxes the faces and bodies in folders of art with OWL-ViT, for the generator's `people`. Needs `transformers`.

python benchmarks/label_people.py OUT.json FOLDER...

OUT.json is a COCO file. What the model is unsure of, and animals, which may be characters, become regions to ignore.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import torch

from comicpage.formats.coco import to_coco
from comicpage.geometry import box_areas, box_overlap
from comicpage.io.files import write_json
from comicpage.io.images import read_rgb
from comicpage.page import Box, Page
from comicpage.runtime.progress import progress
from procgen.art import names_in

MODEL, REVISION = "google/owlvit-base-patch32", "cbc355fb364588351c5d51c7f74465e8e7ec6f72"
SIDE, MEAN, STD = 768, 0.45, 0.27
QUERIES = ["a face", "a person", "a cartoon character", "an animal"]
SURE = {"face": 0.17, "body": 0.22}  # scores of the first two queries
POSSIBLE = (0.08, 0.08, 0.12, 0.12)
SAME = 0.7  # two boxes that share this much of the smaller, and 0.4 of the larger, show one thing
INSIDE = 0.8  # a doubtful box that lies this much in a sure one is a part of it


def labelled(name: str, size: tuple[int, int], boxes: np.ndarray, scores: np.ndarray) -> Page:
    """From boxes (n, 4) in pixels, and their scores (n, queries)."""
    page, areas, shared = Page(*size, name=name, labelled=tuple(SURE)), box_areas(boxes), box_overlap(boxes, boxes)
    same = (shared > SAME * np.minimum.outer(areas, areas)) & (shared > 0.4 * np.maximum.outer(areas, areas))
    for query, least in enumerate(POSSIBLE):
        category, kept = "body" if query else "face", list[int]()
        sure = np.reshape([box.bounds for box in page.boxes if box.category == category], (-1, 4))
        for n in np.argsort(-scores[:, query])[: np.count_nonzero(scores[:, query] > least)]:
            if same[n, kept].any() or not areas[n]:
                continue
            kept.append(n)
            if query < len(SURE) and scores[n, query] > SURE[category]:
                page.boxes.append(Box(category, tuple(boxes[n].tolist()), float(scores[n, query])))
                sure = np.vstack([sure, boxes[n]])
            elif not (box_overlap(boxes[n, None], sure) > INSIDE * areas[n]).any():
                page.ignore.append(tuple(boxes[n].tolist()))
    return page


@torch.inference_mode()
def main(out: Path, *folders: Path) -> None:
    from transformers import AutoTokenizer, OwlViTForObjectDetection

    model = OwlViTForObjectDetection.from_pretrained(MODEL, revision=REVISION, use_kernels=False).eval()
    words = AutoTokenizer.from_pretrained(MODEL, revision=REVISION)(QUERIES, padding=True, return_tensors="pt")
    images, pages = [(folder, name) for folder in folders for name in names_in(folder, "all")], []
    with progress("Labelling", len(images)) as advance:
        for folder, name in images:
            pixels = read_rgb(folder / name)
            (height, width), side = pixels.shape[:2], max(pixels.shape[:2])
            square = np.pad(pixels, ((0, side - height), (0, side - width), (0, 0)), constant_values=128)
            seen = (torch.from_numpy(cv2.resize(square, (SIDE, SIDE))).permute(2, 0, 1)[None] / 255 - MEAN) / STD
            found = model(pixel_values=seen, **words)
            centres, sizes = np.split(side * found.pred_boxes[0].numpy(), 2, axis=1)
            boxes = np.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, (width, height) * 2)
            pages.append(labelled(name, (width, height), boxes, found.logits[0].sigmoid().numpy()))
            advance(1)
    write_json(out, to_coco(pages))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
