"""YOLOv2's head and loss, after Redmon and Farhadi's "YOLO9000", on ResNet-18 in place of Darknet-19."""

import torch
from detector import (
    CATEGORIES,
    DEVIATION,
    LEAST_SCORE,
    MEAN,
    MOST_BOXES,
    Detector,
    Objects,
    Page,
    main,
    mixed_precision,
)
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import batched_nms, box_convert, box_iou
from torchvision.transforms.v2.functional import normalize

STRIDE, ANCHORS = 32, 5
OBJECT_WEIGHT = 5
UNPUNISHED_FROM = 0.6  # the IoU from which a box that answers for no object is not taught that it is background


def convolution(inputs: int, outputs: int, side: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, side, padding=side // 2, bias=False), nn.BatchNorm2d(outputs), nn.LeakyReLU(0.1)
    )


def shape_iou(first: Tensor, second: Tensor) -> Tensor:
    """(n, m), of widths and heights (n, 2) and (m, 2) that share a centre."""
    shared = first[:, None].minimum(second).prod(2)
    return shared / (first.prod(1)[:, None] + second.prod(1) - shared)


class YoloV2(Detector):
    """YOLOv2: five boxes for each cell of 32 pixels, each with an objectness and a softmax over the categories."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__(pretrained)
        self.anchors = nn.Buffer(torch.ones(ANCHORS, 2))  # widths and heights, in pixels
        self.deep = nn.Sequential(convolution(512, 512, 3), convolution(512, 512, 3))
        self.passthrough = nn.Sequential(convolution(256, 64, 1), nn.PixelUnshuffle(2))
        self.joined = convolution(512 + 4 * 64, 512, 3)
        self.output = nn.Conv2d(512, ANCHORS * (5 + len(CATEGORIES)), 1)
        if self.output.bias is not None:
            self.output.bias.data.view(ANCHORS, -1)[:, 4] = -3  # few boxes hold an object

    def adapt_to(self, pages: list[Page], pixels: int) -> None:
        """The anchors are the means of clusters of the labels' shapes, by IoU."""
        shapes = torch.cat(
            [
                box_convert(page.objects["boxes"], "xyxy", "xywh")[:, 2:]
                * torch.tensor(page.input_size(pixels))
                / torch.tensor(page.size)
                for page in pages
            ]
        ).clamp(min=1)
        by_area = shapes[shapes.prod(1).argsort()]
        self.anchors[:] = by_area[((torch.arange(ANCHORS) + 0.5) / ANCHORS * len(shapes)).long()]
        for _ in range(30):
            nearest = shape_iou(shapes, self.anchors).argmax(1)
            for anchor in nearest.unique():
                self.anchors[anchor] = shapes[nearest == anchor].mean(0)

    def forward(self, images: Tensor) -> Tensor:
        """(batch, rows, columns, anchors, 9): the logits of x and y, the logarithms of size, objectness, categories."""
        with mixed_precision():
            _, fine, coarse = self.resnet(normalize(images, MEAN, DEVIATION))
            features = self.joined(torch.cat([self.deep(coarse), self.passthrough(fine)], 1))
        return self.output(features.float()).permute(0, 2, 3, 1).unflatten(3, (ANCHORS, -1))

    def boxes(self, output: Tensor) -> Tensor:
        """(rows, columns, anchors, 4) in pixels, from one image's output."""
        cells = torch.stack(torch.meshgrid(*map(torch.arange, output.shape[1::-1]), indexing="xy"), 2)[:, :, None]
        centres, sizes = (
            (cells + output[..., :2].sigmoid()) * STRIDE,
            self.anchors * output[..., 2:4].clamp(max=6).exp(),
        )
        return torch.cat([centres - sizes / 2, centres + sizes / 2], 3)

    def loss(self, images: Tensor, truth: list[Objects]) -> Tensor:
        size = images.shape[2] * images.shape[3]
        return torch.stack([self._loss(*pair, size) for pair in zip(self(images), truth, strict=True)]).mean()

    def _loss(self, output: Tensor, truth: Objects, area: int) -> Tensor:
        objectness = output[..., 4].sigmoid()
        if not len(truth["boxes"]):
            return objectness.square().sum()
        overlap = box_iou(self.boxes(output.detach()).flatten(0, 2), truth["boxes"]).unflatten(0, output.shape[:3])
        centres, sizes = box_convert(truth["boxes"], "xyxy", "cxcywh").split(2, 1)
        cells, anchors = (centres / STRIDE).long(), shape_iou(sizes, self.anchors).argmax(1)
        # A box answers for one object. Of two that want the same, as a frame and a body may, the later has it.
        places = zip(cells[:, 1].tolist(), cells[:, 0].tolist(), anchors.tolist(), strict=True)
        kept = torch.tensor(list({place: number for number, place in enumerate(places)}.values()))
        centres, sizes, cells, anchors = centres[kept], sizes[kept], cells[kept], anchors[kept]
        chosen = output[place := (cells[:, 1], cells[:, 0], anchors)]
        background = overlap.amax(3) < UNPUNISHED_FROM
        background[place] = False
        errors = torch.cat(
            [
                chosen[:, :2].sigmoid() - (centres / STRIDE - cells),
                chosen[:, 2:4] - (sizes / self.anchors[anchors]).log(),
            ],
            1,
        )
        return (
            ((2 - sizes.prod(1) / area) * errors.square().sum(1)).sum()
            + OBJECT_WEIGHT * (objectness[place] - overlap[*place, kept]).square().sum()
            + objectness[background].square().sum()
            + functional.cross_entropy(chosen[:, 5:], truth["labels"][kept] - 1, reduction="sum")
        )

    def detect(self, image: Tensor) -> Objects:
        (output,) = self(image[None])
        scores = (output[..., 4:5].sigmoid() * output[..., 5:].softmax(3)).flatten(0, 2)
        places, labels = (scores >= LEAST_SCORE).nonzero().T
        boxes, scores = self.boxes(output).flatten(0, 2)[places], scores[places, labels]
        kept = batched_nms(boxes, scores, labels, 0.45)[:MOST_BOXES]
        return {"boxes": boxes[kept], "labels": labels[kept] + 1, "scores": scores[kept]}


if __name__ == "__main__":
    main(YoloV2)
