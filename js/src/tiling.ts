/** The tiles of a long page. comicnet/tiling.py has the same proportions. */

import type { Bounds, Direction } from "./page.js";

const TILE_LENGTH = [4.8, 2.4]; // in the page's breadths, along x and along y
const WHOLE_UP_TO = 1.3; // tiles' lengths

export interface Tile {
  bounds: Bounds;
  /** 0 if the tiles lie along x, and 1 if along y. */
  axis: number;
  /** The stretch that it answers for. Those of a page's tiles cover the page, and do not overlap. */
  owns: [number, number];
}

/** In reading order, and overlapping by half. */
export function tilesOf(width: number, height: number, direction: Direction): Tile[] {
  const axis = Number(height > width);
  const [short, long] = axis ? [width, height] : [height, width];
  // No comic is 25 breadths long at 100 pixels, or 400 at 400. A sliver is squeezed, and so costs no more than a page.
  const breadth = Math.max(short, long / Math.max(3, (short / 20) ** 2));
  const usual = Math.round(TILE_LENGTH[axis] * breadth);
  const length = long > WHOLE_UP_TO * usual ? usual : long;
  const steps = Math.ceil((2 * (long - length)) / length);
  const starts = Array.from({ length: steps + 1 }, (_, n) => Math.round((n * (long - length)) / (steps || 1)));
  const seams = [-Infinity, ...starts.slice(1).map((start, n) => (starts[n] + start + length) / 2), Infinity];
  const tiles = starts.map(
    (start, n): Tile => ({
      bounds: axis ? [0, start, width, start + length] : [start, 0, start + length, height],
      axis,
      owns: [seams[n], seams[n + 1]],
    }),
  );
  return !axis && direction === "rtl" ? tiles.reverse() : tiles;
}
