"""The rectangles that a reader steps through: frames with their balloons, fitted to a screen."""

import math
from dataclasses import dataclass, replace

import numpy as np
import shapely

from comicpage.assignment import ordered_boxes, place_among_frames
from comicpage.geometry import bounds_of, moved_box, ring_of
from comicpage.layout import Bounds, Box, Layout

OUTLINE = 0.008  # of the page's shorter side: room for a balloon's own line
AROUND_TEXT = 0.25  # of a text's shorter side: room around its letters
JOINS_UP_TO = 1.3  # two parts share a view whose area is at most so many times theirs
SHOWN_FROM = 0.8  # of a text in no frame: a view that shows so much of it takes it in
LEAST_SIDE = 0.3  # of the page's shorter side: a view of a text alone shows this much around it
LONG_BELOW = 0.6  # a view is cut up if fitting it would shrink it to this share of the reading scale
LONG_FROM = 2  # and if it is also so many times as long as it is wide
OVERLAP = 0.15  # of the pieces of a long view, at the least
THIN_BELOW = 0.3  # of the screen: a wide view that would fill less joins a neighbour, is cut up, or gets surroundings
THIN_FROM = 2.5  # times as wide as it is high must it be for that
PIECE_FILLS = 0.4  # of the screen: the pieces of such a view, unless they would be under half a page wide
KEEPS = 0.85  # of its scale, at the least, a thin view and its neighbour each, when they share a screen
LEAST_WIDTH = 400  # pixels: a wide image, however low, is not read in narrower pieces
SMALL_BELOW = 0.16  # of the square of the page's shorter side
SHARES_FROM = 1.5  # small views share a screen if they are still shown at so many times the reading scale
UNFRAMED_FROM = 0.1  # of a strip's width: art in no frame gets a view if it is so tall, and shorter gaps are bridged

Screen = tuple[float, float]  # width and height, in any unit


@dataclass(frozen=True)
class View:
    """One step of reading.

    Attributes:
        bounds: (x0, y0, x1, y1), in pixels of the page.
        frames: The places in `Page.frames` of those that it is for; none for a text alone, or for the whole page.
        texts: Those that it is for, in reading order.
        piece_of: The long view that it was cut from, if any.
    """

    bounds: Bounds
    frames: tuple[int, ...] = ()
    texts: tuple[Box, ...] = ()
    piece_of: Bounds | None = None

    @property
    def size(self) -> np.ndarray:
        return np.subtract(self.bounds[2:], self.bounds[:2])

    @property
    def area(self) -> float:
        return float(self.size.prod())

    def moved(self, down: float) -> "View":
        def lower(bounds: Bounds) -> Bounds:
            return bounds[0], bounds[1] + down, bounds[2], bounds[3] + down

        texts = tuple(moved_box(text, down) for text in self.texts)
        return View(lower(self.bounds), self.frames, texts, self.piece_of and lower(self.piece_of))

    def __or__(self, other: "View") -> "View":
        corners = np.reshape([self.bounds, other.bounds], (4, 2))
        return View(bounds_of(corners), self.frames + other.frames, self.texts + other.texts)


def page_views(page: Layout, doubtful: bool, screen: Screen | None, cover: bool = False) -> list[View]:
    """A `doubtful` page is first shown whole. So is a `cover`, and only so unless it has several frames."""
    texts = _texts(page)
    whole = View((0.0, 0.0, float(page.width), float(page.height)), texts=tuple(texts))
    if cover and not (screen and _long_axis(whole, page, screen) == 1):  # or it is a webtoon's first page
        if len(page.frames) < 2:
            return [whole]
        doubtful = True
    parts = _parts(page, texts) if page.frames else []
    # A webtoon in pieces is as large as its frames would be, so they would only repeat it.
    if not parts or (doubtful and screen and _long_axis(whole, page, screen) == 1):
        return _pieces(whole, page, screen) if screen else [whole]
    parts = _fitted(parts, page, screen)
    splash = len(parts) == 1 and parts[0].area * JOINS_UP_TO > whole.area
    if doubtful and splash:
        return [parts[0] | replace(whole, texts=())]
    return [replace(whole, texts=())] * doubtful + parts


def slice_views(page: Layout, crop: Layout, offset: int, inked: np.ndarray | None, screen: Screen | None) -> list[View]:
    """A slice's views, in pixels of its `StripCrop`, whose fields the arguments are. There may be none.

    Showing a doubtful slice whole would cut its frames. Instead, all art that no view shows gets one of its own.
    """
    views = _parts(crop, _texts(crop))
    unframed = np.full(page.height, not page.frames) if inked is None else inked.copy()
    shown = [view.moved(-offset).bounds for view in views] + [frame.bounds for frame in page.frames]
    for _, top, _, bottom in shown + [_room_for(text, page).bounds for text in _texts(page)]:
        unframed[max(0, round(top)) : max(0, round(bottom))] = False
    rows, least = unframed.nonzero()[0] + offset, UNFRAMED_FROM * page.width
    for run in np.split(rows, (np.diff(rows) > least).nonzero()[0] + 1):
        if len(run) >= min(least, page.height):
            art = View((0.0, float(run[0]), float(page.width), float(run[-1] + 1)))
            later = (place for place, view in enumerate(views) if view.bounds[1] > run[0])
            views.insert(next(later, len(views)), _with_context(art, crop))
    return _fitted(views, crop, screen)


def _fitted(views: list[View], page: Layout, screen: Screen | None) -> list[View]:
    if not screen:
        return views
    pieces = (piece for view in _shared(views, page, screen) for piece in _pieces(view, page, screen))
    return [_with_surroundings(piece, page, screen) if _is_thin(piece, screen) else piece for piece in pieces]


def grown_outlines(page: Layout) -> list[np.ndarray]:
    """Each frame's polygon joined with its texts' balloons, as (n, 2) pixels."""
    rings = map(ring_of, _grown(page, _texts(page)))
    return [ring if len(ring) else frame.corners for ring, frame in zip(rings, page.frames, strict=True)]


def _texts(page: Layout) -> list[Box]:
    return [box for box in ordered_boxes(page) if box.category == "text"]


def _grown(page: Layout, texts: list[Box]) -> list[shapely.Geometry]:
    return [
        shapely.union_all([frame.shape, *(_room_for(text, page) for text in texts if text.frame == number)])
        for number, frame in enumerate(page.frames)
    ]


def _room_for(text: Box, page: Layout) -> shapely.Geometry:
    """Its balloon with the line around it, or else a margin around its letters."""
    x0, y0, x1, y1 = text.bounds
    letters = shapely.box(x0, y0, x1, y1).buffer(AROUND_TEXT * min(x1 - x0, y1 - y0) + 1)
    if text.balloon is None:
        return letters
    return letters | shapely.Polygon(text.balloon).buffer(OUTLINE * min(page.width, page.height))


def _on_page(bounds: Bounds, page: Layout) -> Bounds:
    return bounds_of(np.reshape(bounds, (2, 2)).clip(0, (page.width, page.height)))


def _parts(page: Layout, texts: list[Box]) -> list[View]:
    """A view for each frame. A text in no frame joins its nearest frame's or the last such text's, or gets its own."""
    views: dict[float, list[View]] = {
        number: [View(_on_page(shape.bounds, page), (number,), tuple(t for t in texts if t.frame == number))]
        for number, shape in enumerate(_grown(page, texts))
    }
    for text in (text for text in texts if text.frame is None):
        own, place = View(_on_page(_room_for(text, page).bounds, page), texts=(text,)), place_among_frames(text, page)
        around = [views.get(math.floor(place) + step, []) for step in (0, 0.25, 0.75, 1)]
        showing = [group for group in around if group and _shows(group[-1], text, page)]  # or it would come twice
        for neighbours in (*showing, views.get(round(place), []), views.setdefault(place, [])):
            if neighbours and (showing or _lie_together(neighbours[-1], own, page)):
                neighbours[-1] |= own
                break
        else:
            views[place].append(own)
    ordered = (view for _, group in sorted(views.items()) for view in group if view.area > 0)
    return [view if view.frames else _with_context(view, page) for view in ordered]


def _shows(view: View, text: Box, page: Layout) -> bool:
    shown, letters = (
        shapely.box(*(view if view.frames else _with_context(view, page)).bounds),
        shapely.box(*text.bounds),
    )
    return (shown & letters).area > SHOWN_FROM * letters.area


def _lie_together(view: View, text: View, page: Layout) -> bool:
    if view.frames:
        return (view | text).area <= JOINS_UP_TO * (view.area + text.area)
    return (view | text).area <= _with_context(view, page).area + _with_context(text, page).area


def _with_context(view: View, page: Layout) -> View:
    """So that one word does not fill the screen."""
    size = np.maximum(view.size, LEAST_SIDE * min(page.width, page.height))
    start = (view.bounds[:2] - (size - view.size) / 2).clip(0, (page.width, page.height) - size)
    return replace(view, bounds=bounds_of(np.array([start, start + size])))


def _reading_scale(page: Layout, screen: Screen) -> float:
    """At which the page's shorter side fills the screen's."""
    return min(screen) / min(page.width, max(page.height, LEAST_WIDTH))


def _zoom(view: View, page: Layout, screen: Screen) -> np.ndarray:
    """For each axis, the scale at which the view fills the screen, over the reading scale."""
    return screen / view.size / _reading_scale(page, screen)


def _long_axis(view: View, page: Layout, screen: Screen) -> int | None:
    zoom = _zoom(view, page, screen)
    return int(zoom.argmin()) if zoom.min() < LONG_BELOW and view.size.max() > LONG_FROM * view.size.min() else None


def _is_thin(view: View, screen: Screen) -> bool:
    """Whether it is a band across the screen. Any page is one on a screen that is narrow enough, so it must be wide."""
    width, height = view.size
    return bool(height / width * screen[0] / screen[1] < THIN_BELOW and width > THIN_FROM * height)


def _with_surroundings(view: View, page: Layout, screen: Screen) -> View:
    """With as much of the page above and below it as it takes not to be thin."""
    (x0, y0, x1, y1), (width, height) = view.bounds, view.size
    taller = float(min(width * min(THIN_BELOW * screen[1] / screen[0], 1 / THIN_FROM), page.height))
    top = float(np.clip(y0 - (taller - height) / 2, 0, page.height - taller))
    bounds = x0, min(top, y0), x1, max(top + taller, y1)
    whole = view.piece_of and (view.piece_of[0], bounds[1], view.piece_of[2], bounds[3])
    return replace(view, bounds=bounds, piece_of=whole)


def _shared(views: list[View], page: Layout, screen: Screen) -> list[View]:
    """Neighbours that make a rectangle share a view: small ones if they are still shown large, and a thin one with
    another if neither shrinks much."""
    small = SMALL_BELOW * min(page.width, page.height) ** 2
    shared = views[:1]
    for view in views[1:]:
        last, both = shared[-1], shared[-1] | view
        zoom, *own = (_zoom(each, page, screen).min() for each in (both, last, view))
        large = max(last.area, view.area) < small and zoom >= SHARES_FROM
        thin = (_is_thin(last, screen) or _is_thin(view, screen)) and zoom >= KEEPS * max(own)
        thin = thin and _long_axis(both, page, screen) is None  # pieces of two rows would mix their order
        if (large or thin) and both.area <= JOINS_UP_TO * (last.area + view.area):
            shared[-1] = both
        else:
            shared.append(view)
    return shared


def _pieces(view: View, page: Layout, screen: Screen) -> list[View]:
    """A long or thin view as overlapping screenfuls. A text that one of them cuts is whole in the next."""
    thin = len(view.frames) == 1 and _is_thin(view, screen) and _zoom(view, page, screen)[0] < SHARES_FROM
    if (axis := 0 if thin else _long_axis(view, page, screen)) is None:
        return [view]
    length = screen[axis] / _reading_scale(page, screen)
    if thin:
        length = min(length, max(length / 2, view.size[1] * screen[0] / screen[1] / PIECE_FILLS))
    sign = -1 if axis == 0 and page.direction == "rtl" else 1

    def span(bounds: Bounds) -> list[float]:
        """Where it starts and ends, on a line that runs the way of reading."""
        return sorted([sign * bounds[axis], sign * bounds[axis + 2]])

    first, last = span(view.bounds)
    rooms = [np.clip(span(_room_for(text, page).bounds), first, last) for text in view.texts]
    length = max([length, *(high - low for low, high in rooms)])
    spans, start = [], first
    while (end := start + length) < last - OVERLAP * length:  # less is not worth a piece, and goes to the last
        spans.append((start, end))
        start = min(end - OVERLAP * length, last - length, *(low for low, high in rooms if start < low < end < high))
    spans.append((start, last))
    pieces = []
    for start, end in spans:
        corners = np.reshape(view.bounds, (2, 2))
        corners[:, axis] = sign * start, sign * end
        shown = [t for t in view.texts if start <= span(t.bounds)[0] and span(t.bounds)[1] <= end]
        pieces.append(View(bounds_of(corners), view.frames, tuple(shown), view.bounds))
    return pieces
