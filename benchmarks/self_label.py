"""Turns unlabelled real pages into training material, wherever a model agrees with itself in a mirror.

python benchmarks/self_label.py PAGES OUT [MODEL [DETECTOR]]

PAGES holds a folder for each work. OUT/panels gets the insides of the sure frames, for the generator's `panels`.
OUT/pages is a model-labelled set of frames and texts, of the pages on which every frame is sure, for training's `mix`.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

import komawari
from comicnet.transforms import transform_labels
from comicpage.formats.coco import to_coco
from comicpage.geometry import iou_matrix
from comicpage.io.files import check_new_folder, write_bytes, write_json
from comicpage.io.images import list_images, read_rgb, write_image
from comicpage.io.output_folder import replacing_folder
from comicpage.page import Frame, Page

SURE_FRAME, SAME_FRAME = 0.84, 0.93  # a score, and an IoU
SURE_BOX, SAME_BOX, POSSIBLE_BOX = 0.7, 0.6, 0.15
LEAST_COVER = 0.5  # of a page by its frames; less, and they may be signs in a frame that was missed
BORDER = 0.014  # of the page's shorter side: what is trimmed off a panel
SMALLEST_PANEL = 90  # pixels a side


def agreeing(shapes: list[shapely.Geometry], others: list[shapely.Geometry], least: float) -> np.ndarray:
    return iou_matrix(shapes, others).reshape(len(shapes), len(others)).max(1, initial=0) >= least


def inside(pixels: np.ndarray, frame: Frame, page: Page) -> np.ndarray | None:
    """The largest upright rectangle between a quadrilateral's corners, if no other frame lies in it."""
    if len(frame.corners) != 4:
        return None
    trim = BORDER * min(page.width, page.height)
    (x0, y0), (x1, y1) = (np.sort(frame.corners, axis=0)[1:3] + np.array([[trim], [-trim]])).astype(int)
    alone = not any(other.shape.intersects(shapely.box(x0, y0, x1, y1)) for other in page.frames if other is not frame)
    return pixels[y0:y1, x0:x1] if alone and min(x1 - x0, y1 - y0) >= SMALLEST_PANEL else None


def with_sure_boxes(page: Page, mirrored: Page) -> Page:
    """Doubtful boxes become regions to ignore."""
    page, found = replace(page, boxes=[], ignore=[], ignore_text=[]), page.boxes
    for box in sorted(found, key=lambda box: -box.score):
        twins = [shapely.box(*b.bounds) for b in mirrored.boxes if b.category == box.category and b.score > SURE_BOX]
        if box.score > SURE_BOX and agreeing([shapely.box(*box.bounds)], twins, SAME_BOX)[0]:
            page.boxes.append(replace(box, balloon=None))
        elif not agreeing([shapely.box(*box.bounds)], [shapely.box(*b.bounds) for b in page.boxes], 0.2)[0]:
            page.ignored(box.category).append(box.bounds)
    return page


def main(source: Path, out: Path, name: str | None = None, detector: str | None = None) -> None:
    check_new_folder(out)
    model = komawari.load(name, ["frame", "text"], detector)
    pages, panels = [], 0
    with replacing_folder(out) as root:
        for path in list_images(source):
            pixels, work = read_rgb(path), path.parent.name
            page, mirrored = (model.detect(view, min_score=POSSIBLE_BOX) for view in (pixels, pixels[:, ::-1]))
            mirrored = transform_labels(mirrored, np.array([-1, 1]), np.array([page.width, 0]), page.width, page.height)
            sure = agreeing([f.shape for f in page.frames], [f.shape for f in mirrored.frames], SAME_FRAME)
            sure &= np.array([frame.score for frame in page.frames]) > SURE_FRAME
            for frame in (frame for frame, is_sure in zip(page.frames, sure, strict=True) if is_sure):
                if (panel := inside(pixels, frame, page)) is not None:
                    write_image(root / "panels" / f"{work}_{(panels := panels + 1):04d}.jpg", panel)
            covered = sum(frame.shape.area for frame in page.frames) > LEAST_COVER * page.width * page.height
            if len(page.frames) == len(mirrored.frames) > 1 and sure.all() and covered:
                pages.append(replace(with_sure_boxes(page, mirrored), name=f"{work}_{path.name}"))
                write_bytes(root / "pages" / "images" / pages[-1].name, path.read_bytes())
        write_json(root / "pages" / "annotations.json", to_coco(pages, scores=False))
    print(f"{panels} panels, and {len(pages)} whole pages")


if __name__ == "__main__":
    if not 3 <= len(sys.argv) <= 5:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
