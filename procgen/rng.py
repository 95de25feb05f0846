"""The random numbers of one page."""

import colorsys
import math
import random
from collections.abc import Mapping, Sequence

import numpy as np

Colour = tuple[int, int, int]
WHITE: Colour = (255, 255, 255)
BLACK: Colour = (0, 0, 0)


class Rng(random.Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def within(self, span: Sequence[float]) -> float:
        return self.uniform(span[0], span[1])

    def scale(self, low: float, high: float) -> float:
        """Log-uniform: doubling is as likely as halving."""
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def spread(self, reach: float, *shape: int) -> np.ndarray:
        """An array that is uniform from -reach to reach. Seeding a NumPy generator would cost more."""
        return np.frombuffer(self.randbytes(2 * math.prod(shape)), "<i2").reshape(shape) * (reach / 32768)

    def sign(self) -> int:
        return self.choice((-1, 1))

    def pick(self, weights: Mapping[str, float]) -> str:
        names = sorted(weights)
        return self.choices(names, [weights[name] for name in names])[0]

    def count(self, weights: Sequence[float], first: int = 1) -> int:
        return first + self.choices(range(len(weights)), weights)[0]

    def new_seed(self) -> int:
        return self.getrandbits(32)

    def colour(
        self, saturation: Sequence[float] = (0.1, 0.8), value: Sequence[float] = (0.3, 1), hue: float | None = None
    ) -> Colour:
        hue = self.random() if hue is None else hue % 1
        red, green, blue = colorsys.hsv_to_rgb(hue, self.within(saturation), self.within(value))
        return round(255 * red), round(255 * green), round(255 * blue)


def grey(level: float) -> Colour:
    return round(level), round(level), round(level)


def mix(first: Colour, second: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(first, second, strict=True))
    return red, green, blue
