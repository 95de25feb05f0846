"""The part of the decoder that runs once for a page, whatever the number of prompts."""

from torch import Tensor, nn

from sam_corners.encoder import normalised

FLIPS = 4  # none, left to right, top to bottom, both
MAPS = 5  # frames' cores, then their top, right, bottom and left sides


def _stage(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size - stride + 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class AxialLstm(nn.Module):
    """Bidirectional LSTMs along each row, then each column, which give every cell the whole page as context."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.lines = nn.ModuleList(nn.LSTM(channels, channels // 2, batch_first=True, bidirectional=True) for _ in "xy")
        self.norms = nn.ModuleList(nn.LayerNorm(channels) for _ in "xy")
        self.mix = _stage(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        x = x.permute(0, 2, 3, 1)
        for line, norm in zip(self.lines, self.norms, strict=True):
            x = (x + line(norm(x).flatten(0, 1).to(x.dtype))[0].unflatten(0, x.shape[:2])).transpose(1, 2)
        x = x.permute(0, 3, 1, 2)
        return x + self.mix(x)


class Neck(nn.Module):
    """Fits the frozen features to comics, and adds the thin lines that a grid of 16 pixels blurs."""

    def __init__(self) -> None:
        super().__init__()
        # Flipped features are not those of a flipped page, so each flip has its own input projection.
        self.entries = nn.ModuleList(nn.Conv2d(256, 128, 1) for _ in range(FLIPS))
        for entry in self.entries[1:]:
            entry.load_state_dict(self.entries[0].state_dict())
        self.dropout = nn.Dropout2d(0.1)
        self.pixels_4 = nn.Sequential(_stage(3, 32, 8, 4), _stage(32, 32))
        self.pixels_8 = _stage(32, 64, 4, 2)
        self.pixels_16 = _stage(64, 128, 2, 2)
        self.scans = nn.Sequential(_stage(128, 128), AxialLstm(128), AxialLstm(128))
        self.embedding = nn.Conv2d(128, 256, 1)
        self.up_8, self.detail = nn.ConvTranspose2d(128, 64, 2, 2), _stage(64, 64)
        self.up_4 = nn.ConvTranspose2d(64, 32, 2, 2)
        self.maps = nn.Sequential(_stage(32, 32), nn.Conv2d(32, 4 * MAPS, 3, padding=1), nn.PixelShuffle(2))
        self.get_parameter("maps.1.bias").data[4:] = -4  # sides are rare
        self.embedding.weight.data *= 0.1

    def forward(self, pixels: Tensor, features: Tensor, flip: int = 0) -> tuple[Tensor, Tensor, Tensor]:
        """(b, h, w, 3) and (b, 256, h/16, w/16) -> that embedding, detail (b, 64, h/8, w/8), maps (b, 5, h/2, w/2)."""
        at_4 = self.pixels_4(normalised(pixels))
        at_8 = self.pixels_8(at_4)
        x = self.scans(self.entries[flip](self.dropout(8 * features)) + self.pixels_16(at_8))
        detail = self.detail(self.up_8(x) + at_8)
        return features + self.embedding(x), detail, self.maps(self.up_4(detail) + at_4)
