"""What our models are compared with."""

import cv2
import numpy as np
from scipy import ndimage

from comicnet.layout.findings import Findings
from comicnet.predictor import Predictor, PreparedPage
from comicpage.geometry import box_corners
from comicpage.page import Bounds, Frame
from komawari.models.loader import load

BASELINES = ("halford", "sam-untrained")


class Halford(Predictor):
    """Max Halford's method: Canny edges, thickened and filled, give regions whose boxes are the frames."""

    def _prepare(self, pixels: np.ndarray) -> PreparedPage:
        return _HalfordPage(pixels)


class _HalfordPage(PreparedPage):
    def _find(self) -> Findings:
        # The defaults of scikit-image's Canny, which the method uses: sigma 1, thresholds of 10% and 20%.
        grey = cv2.GaussianBlur(cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY), (0, 0), 1)
        edges = cv2.Canny(grey, 25.5, 51, L2gradient=True)
        thick = cv2.dilate(edges, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)), iterations=2)
        regions, _ = ndimage.label(ndimage.binary_fill_holes(thick), np.ones((3, 3)))
        boxes: list[Bounds] = []
        for rows, columns in ndimage.find_objects(regions):
            x0, y0, x1, y1 = columns.start, rows.start, columns.stop, rows.stop
            for number, (left, top, right, bottom) in enumerate(boxes):
                if x0 < right and left < x1 and y0 < bottom and top < y1:
                    boxes[number] = (min(x0, left), min(y0, top), max(x1, right), max(y1, bottom))
                    break
            else:
                boxes.append((x0, y0, x1, y1))
        frames = [Frame(box_corners(bounds)) for bounds in boxes]
        return Findings([frame for frame in frames if frame.shape.area >= 0.01 * self.width * self.height])


def load_model_or_baseline(name: str) -> Predictor:
    if name == "halford":
        return Halford()
    if name == "sam-untrained":
        from sam_corners.untrained import UntrainedSam

        return UntrainedSam()
    model = load(name)
    return model.for_categories(tuple(model.known_categories))
