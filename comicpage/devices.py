"""The table of e-readers, and the screen that a user names by a device or by its size."""

import re
from dataclasses import dataclass

from comicpage.errors import KomawariError, require

SIDES = range(100, 8001)  # pixels


@dataclass(frozen=True)
class Device:
    """What a book is fitted to. One that is known only by its size has no maker.

    Attributes:
        name: What `--screen` calls it.
        title: What its owner calls it.
        size: Width and height, in pixels.
    """

    name: str
    title: str
    size: tuple[int, int]
    colour: bool = False

    @property
    def maker(self) -> str:
        return self.name.partition("-")[0] if self.name in DEVICES else ""

    def ending(self, suffix: str) -> str:
        """Of a file's name. A Kobo chooses by it the renderer that shows fixed layouts."""
        return f".kepub{suffix}" if (self.maker, suffix) == ("kobo", ".epub") else suffix


DEVICES = {
    device.name: device
    for device in (
        Device("kindle-11", "Kindle 11", (1072, 1448)),
        Device("kindle-paperwhite-3", "Kindle Paperwhite 3", (1072, 1448)),
        Device("kindle-paperwhite-4", "Kindle Paperwhite 4", (1072, 1448)),
        Device("kindle-paperwhite-5", "Kindle Paperwhite 5", (1236, 1648)),
        Device("kindle-paperwhite-6", "Kindle Paperwhite 6", (1272, 1696)),
        Device("kindle-colorsoft", "Kindle Colorsoft", (1272, 1696), colour=True),
        Device("kindle-oasis", "Kindle Oasis 2 or 3", (1264, 1680)),
        Device("kindle-scribe", "Kindle Scribe 1 or 2", (1860, 2480)),
        Device("kobo-clara", "Kobo Clara HD or 2E", (1072, 1448)),
        Device("kobo-clara-colour", "Kobo Clara Colour", (1072, 1448), colour=True),
        Device("kobo-libra", "Kobo Libra H2O or 2", (1264, 1680)),
        Device("kobo-libra-colour", "Kobo Libra Colour", (1264, 1680), colour=True),
        Device("kobo-elipsa", "Kobo Elipsa", (1404, 1872)),
        Device("kobo-forma", "Kobo Forma", (1440, 1920)),
        Device("kobo-sage", "Kobo Sage", (1440, 1920)),
        Device("remarkable", "reMarkable 1 or 2", (1404, 1872)),
    )
}
ScreenLike = Device | str | tuple[int, int]


def device_of(screen: ScreenLike) -> Device:
    """From a name in `DEVICES`, "WIDTHxHEIGHT", or a width and a height in pixels."""
    if isinstance(screen, Device):
        return screen
    if isinstance(screen, str):
        if device := DEVICES.get(re.sub(r"[\s_]+", "-", screen.strip().lower())):
            return device
        if not (sides := re.fullmatch(r"([0-9]{1,9})\s*[x×]\s*([0-9]{1,9})", screen.strip().lower())):
            raise KomawariError(f"a screen must be WIDTHxHEIGHT in pixels, or one of {', '.join(DEVICES)}")
        screen = int(sides[1]), int(sides[2])
    require(
        len(screen) == 2 and all(side in SIDES for side in screen),
        f"a screen's width and height must each be from 100 to 8000 pixels, not {screen}",
    )
    width, height = map(int, screen)
    return Device(f"{width}x{height}", f"{width} × {height}", (width, height), colour=True)
