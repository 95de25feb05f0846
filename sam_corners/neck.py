"""The part of the decoder that runs once for a page, whatever the number of prompts."""

from torch import Tensor, nn

from comicnet.lstm import Lstm, lengthen_memory
from sam_corners.encoder import Normalise

FLIPS = 4  # none, left to right, top to bottom, both
MAPS = 5  # frames' cores, then their top, right, bottom and left sides
FEATURES = 256  # channels of the encoder's own output


def _stage(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size - stride + 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _silent(inputs: int, outputs: int, size: int = 3) -> nn.Sequential:
    """A last layer that says nothing until it is trained."""
    layer = _stage(inputs, outputs, size)[:2]
    nn.init.zeros_(layer.get_parameter("1.weight"))
    return layer


class AxialLstm(nn.Module):
    """Bidirectional LSTMs along each row, then each column, which give every cell the whole page as context."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.lines = nn.ModuleList(Lstm(channels, channels // 2, batch_first=True, bidirectional=True) for _ in "xy")
        self.norms = nn.ModuleList(nn.LayerNorm(channels) for _ in "xy")
        self.mix = _stage(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        x = x.permute(0, 2, 3, 1)
        for line, norm in zip(self.lines, self.norms, strict=True):
            x = (x + line(norm(x).flatten(0, 1).to(x.dtype)).reshape(x.shape)).transpose(1, 2)
        x = x.permute(0, 3, 1, 2)
        return x + self.mix(x)


class Residual(nn.Module):
    """Two convolutions, which also see the page's mean: a single line is a border only where there are no gutters."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = _stage(channels, channels)[:2], _silent(channels, channels)
        self.whole = nn.Conv2d(channels, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.first(x)
        return x + self.second((hidden + self.whole(hidden.relu().mean((2, 3), keepdim=True))).relu())


class Sweep(nn.Module):
    """An axial LSTM as a residual branch."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(AxialLstm(channels), _silent(channels, channels, 1))
        lengthen_memory(self)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.branch(x)


class Growth(nn.Module):
    """What the large neck adds to the small one. Untrained, it changes nothing."""

    def __init__(self, tapped: int) -> None:
        super().__init__()
        self.tapped = tapped
        self.pixels = nn.Sequential(_stage(3, 32, 4, 2), _stage(32, 48, 4, 2), _silent(48, 32))
        self.down_8 = nn.Sequential(Residual(64), Residual(64))
        self.taps = nn.Sequential(nn.BatchNorm2d(tapped, affine=False), nn.Dropout2d(0.1), _silent(tapped, 128, 1))
        self.before_scans = nn.Sequential(Residual(128), Sweep(128))
        self.after_scans = nn.Sequential(Residual(128), Sweep(128), Residual(128), Sweep(128))
        self.up_8 = nn.Sequential(Sweep(64), Residual(64))
        self.up_4 = Residual(32)


class Neck(nn.Module):
    """Fits the frozen features to comics, and adds the thin lines that a grid of 16 pixels blurs."""

    def __init__(self, tapped: int) -> None:
        """With channels that are `tapped` from inside the encoder, it is the large neck."""
        super().__init__()
        # Flipped features are not those of a flipped page, so each flip has its own input projection.
        self.entries = nn.ModuleList(nn.Conv2d(FEATURES, 128, 1) for _ in range(1 if tapped else FLIPS))
        for entry in self.entries[1:]:
            entry.load_state_dict(self.entries[0].state_dict())
        self.normalise, self.dropout = Normalise(), nn.Dropout2d(0.1)
        self.pixels_4 = nn.Sequential(_stage(3, 32, 8, 4), _stage(32, 32))
        self.pixels_8 = _stage(32, 64, 4, 2)
        self.pixels_16 = _stage(64, 128, 2, 2)
        self.scans = nn.Sequential(_stage(128, 128), AxialLstm(128), AxialLstm(128))
        self.embedding = nn.Conv2d(128, FEATURES, 1)
        self.up_8, self.detail = nn.ConvTranspose2d(128, 64, 2, 2), _stage(64, 64)
        self.up_4 = nn.ConvTranspose2d(64, 32, 2, 2)
        self.maps = nn.Sequential(_stage(32, 32), nn.Conv2d(32, 4 * MAPS, 3, padding=1), nn.PixelShuffle(2))
        self.get_parameter("maps.1.bias").data[4:] = -4  # sides are rare
        self.embedding.weight.data *= 0.1
        self.growth = Growth(tapped) if tapped else None

    def forward(self, pixels: Tensor, features: Tensor, flip: int = 0) -> tuple[Tensor, Tensor, Tensor]:
        """(b, h, w, 3) and the encoder's output -> (b, 256, h/16, w/16), (b, 64, h/8, w/8), maps (b, 5, h/2, w/2)."""
        more, pixels = self.growth, self.normalise(pixels)
        if more:
            features, taps = features.split([FEATURES, more.tapped], 1)
        at_4 = self.pixels_4(pixels) + more.pixels(pixels) if more else self.pixels_4(pixels)
        at_8 = more.down_8(self.pixels_8(at_4)) if more else self.pixels_8(at_4)
        x = self.entries[flip](self.dropout(8 * features)) + self.pixels_16(at_8)
        x = more.after_scans(self.scans(more.before_scans(x + more.taps(taps)))) if more else self.scans(x)
        detail = self.up_8(x) + at_8
        detail = self.detail(more.up_8(detail) if more else detail)
        fine = self.up_4(detail) + at_4
        return features + self.embedding(x), detail, self.maps(more.up_4(fine) if more else fine)
