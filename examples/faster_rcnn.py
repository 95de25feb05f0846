"""torchvision's Faster R-CNN, on ResNet-18 and a small feature pyramid."""

from detector import CATEGORIES, DEVIATION, LEAST_SCORE, MEAN, MOST_BOXES, Detector, Objects, main, mixed_precision
from torch import Tensor, nn
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.ops import FeaturePyramidNetwork, MultiScaleRoIAlign

LEVELS = ["8", "16", "32"]  # by their strides
ANCHOR_SIDES = ((16, 32), (64, 100), (160, 280))
CHANNELS, POOLED, HIDDEN = 128, 7, 512


class Pyramid(nn.Module):
    out_channels = CHANNELS

    def __init__(self, resnet: nn.Module) -> None:
        super().__init__()
        self.resnet, self.pyramid = resnet, FeaturePyramidNetwork([128, 256, 512], CHANNELS)

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        with mixed_precision():
            levels = self.pyramid(dict(zip(LEVELS, self.resnet(images), strict=True)))
        return {name: level.float() for name, level in levels.items()}


class FasterRcnn(Detector):
    """Faster R-CNN, with fewer and narrower proposals than torchvision's defaults, which suit a GPU."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__(pretrained)
        self.rcnn = FasterRCNN(
            Pyramid(self.resnet),
            image_mean=MEAN,
            image_std=DEVIATION,
            max_size=100_000,
            rpn_anchor_generator=AnchorGenerator(ANCHOR_SIDES, ((0.4, 1.0, 2.5),) * len(LEVELS)),
            rpn_pre_nms_top_n_train=500,
            rpn_post_nms_top_n_train=300,
            rpn_post_nms_top_n_test=300,
            box_roi_pool=MultiScaleRoIAlign(LEVELS, POOLED, 1, canonical_scale=112),
            box_head=TwoMLPHead(CHANNELS * POOLED**2, HIDDEN),
            box_predictor=FastRCNNPredictor(HIDDEN, len(CATEGORIES) + 1),
            box_batch_size_per_image=128,
            box_score_thresh=LEAST_SCORE,
            box_detections_per_img=MOST_BOXES,
        )

    def forward(self, images: Tensor, truth: list[Objects] | None = None) -> dict[str, Tensor] | list[Objects]:
        self.rcnn.transform.min_size = (min(images.shape[2:]),)  # they have their size already
        return self.rcnn(list(images), truth)

    def loss(self, images: Tensor, truth: list[Objects]) -> Tensor:
        first, *others = self(images, truth).values()
        return sum(others, first)

    def detect(self, image: Tensor) -> Objects:
        return self(image[None])[0]


if __name__ == "__main__":
    main(FasterRcnn)
