/** Joins what was found on the overlapping tiles of a page, as comicnet/layout/joining.py does. */

import type { Findings } from "./graph.js";
import type { Bounds, Box, Frame, Point } from "./page.js";
import type { Tile } from "./tiling.js";

const CUT_WITHIN = 0.025; // of a tile's length: a side this near its end may be only where the tile cuts the frame
const SAME_FROM = 0.6; // the IoU of two pieces of one thing, within the stretch that their tiles share
const RIVALS_FROM = 0.5; // the share of the smaller of two things that they have in common, if no tile shows both

/** What one tile shows of a frame or a box. */
interface Piece<T> {
  found: T;
  bounds: Bounds;
  tile: Tile;
}
type Chain<T> = Piece<T>[];

export function joined(parts: Findings[], tiles: Tile[]): Findings {
  if (parts.length === 1) return parts[0];
  const chained = <T extends Frame | Box>(of: (part: Findings) => T[]) => agreed(chainsOf(parts.map(of), tiles));
  const frames = chained((part) => part.frames);
  const boxes = ["text", "face", "body"].flatMap((category) =>
    chained((part) => part.boxes.filter((box) => box.category === category)),
  );
  const places = new Map(frames.flatMap((chain, place) => chain.map(({ found }) => [found, place])));
  const characters = charactersOf(boxes, tiles);
  return {
    confidence: Math.min(...parts.map((part) => part.confidence)),
    frames: frames.map(wholeFrame),
    boxes: boxes.map((chain) => {
      const { found, tile } = best(chain);
      const frame = places.get(parts[tiles.indexOf(tile)].frames[found.frame ?? -1]);
      return { ...found, frame, character: characters.get(found) };
    }),
  };
}

/** For each thing, what each tile in turn shows of it. The chains keep the reading order of every tile. */
function chainsOf<T extends Frame | Box>(parts: T[][], tiles: Tile[]): Chain<T>[] {
  const chains: Chain<T>[] = [];
  tiles.forEach((tile, number) => {
    const before = tiles[number - 1];
    const open = new Set(chains.filter((chain) => last(chain).tile === before));
    let fresh: Chain<T>[] = [];
    for (const found of parts[number]) {
      const piece = { found, tile, bounds: boundsOf(found) };
      const likeness = (chain: Chain<T>) =>
        iou(common(piece.bounds, before.bounds), common(last(chain).bounds, tile.bounds));
      const [same] = [...open].filter((chain) => likeness(chain) > SAME_FROM).sort((a, b) => likeness(b) - likeness(a));
      if (same) {
        open.delete(same);
        same.push(piece);
        chains.splice(chains.indexOf(same), 0, ...fresh);
        fresh = [];
      } else fresh.push([piece]);
    }
    chains.push(...fresh);
  });
  return chains;
}

/** A thing counts if the tile that answers for its middle shows it. Where two tiles disagree, the surer wins. */
function agreed<T extends Frame | Box>(chains: Chain<T>[]): Chain<T>[] {
  const kept = new Map<Chain<T>, Bounds>();
  for (const chain of [...chains].sort((a, b) => best(b).found.score - best(a).found.score)) {
    const bounds = isCut(chain) ? around(chain.flatMap((piece) => cornersOf(piece.bounds))) : best(chain).bounds;
    const answers = ({ axis, owns }: Tile, middle = (bounds[axis] + bounds[axis + 2]) / 2) =>
      owns[0] <= middle && middle < owns[1];
    const beats = ([other, theirs]: [Chain<T>, Bounds]) =>
      area(common(bounds, theirs)) > RIVALS_FROM * Math.min(area(bounds), area(theirs)) &&
      !other.some(({ tile }) => chain.some((piece) => piece.tile === tile));
    if (chain.some(({ tile }) => answers(tile)) && ![...kept].some(beats)) kept.set(chain, bounds);
  }
  return chains.filter((chain) => kept.has(chain));
}

/** The piece that lies best inside its tile; or, if each is cut, the start of the first with the end of the last. */
function wholeFrame(chain: Chain<Frame>): Frame {
  if (!isCut(chain)) return best(chain).found;
  const { axis } = chain[0].tile;
  const quads = [...chain]
    .sort((a, b) => a.tile.bounds[axis] - b.tile.bounds[axis])
    .map(({ found, bounds }) => (found.corners.length === 4 ? found.corners : cornersOf(bounds)));
  return {
    corners: quads[0].map((corner, n) => ([0, axis ? 1 : 3].includes(n) ? corner : last(quads)[n])),
    score: Math.min(...chain.map(({ found }) => found.score)),
  };
}

/** Each tile has ids of its own. Somebody whom two tiles show keeps the id from the first. */
function charactersOf(chains: Chain<Box>[], tiles: Tile[]): Map<Box, string> {
  const ids = new Map<Box, string>();
  let count = 0;
  for (const tile of tiles) {
    const shown = chains.flatMap((chain) =>
      chain.flatMap((piece, n) =>
        piece.tile === tile && piece.found.character ? [[piece.found, chain[n - 1]?.found]] : [],
      ),
    );
    const own = new Map<string | undefined, string>();
    for (const [box, earlier] of shown) {
      const id = ids.get(earlier);
      if (id && box.category !== "text") own.set(box.character, id);
    }
    for (const [box] of shown) {
      const id = own.get(box.character) ?? String(count++);
      own.set(box.character, id);
      ids.set(box, id);
    }
  }
  return ids;
}

/** Between a piece and the nearer end of its tile, in the tile's lengths. The page's own ends cut nothing. */
function room({ bounds, tile: { bounds: ends, axis, owns } }: Piece<unknown>): number {
  const gaps = [bounds[axis] - ends[axis], ends[axis + 2] - bounds[axis + 2]];
  return Math.min(...gaps.filter((_, end) => Number.isFinite(owns[end]))) / (ends[axis + 2] - ends[axis]);
}

const best = <T>(chain: Chain<T>) => chain.reduce((a, b) => (room(b) > room(a) ? b : a));
const isCut = (chain: Chain<unknown>) => chain.length > 1 && room(best(chain)) <= CUT_WITHIN;
const last = <T>(list: T[]) => list[list.length - 1];

const boundsOf = (found: Frame | Box) => ("bounds" in found ? found.bounds : around(found.corners));
const area = ([x0, y0, x1, y1]: Bounds) => Math.max(x1 - x0, 0) * Math.max(y1 - y0, 0);
const common = (a: Bounds, b: Bounds) => a.map((side, n) => (n < 2 ? Math.max : Math.min)(side, b[n])) as Bounds;
const iou = (a: Bounds, b: Bounds) => area(common(a, b)) / (area(a) + area(b) - area(common(a, b)) || 1);

function cornersOf([x0, y0, x1, y1]: Bounds): Point[] {
  return [
    [x0, y0],
    [x1, y0],
    [x1, y1],
    [x0, y1],
  ];
}

function around(points: Point[]): Bounds {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}
