// What a drag does to a frame or a box. Each function returns one that takes the pointer's latest point,
// which may lie beside the page.

import { boundsOf, boxCorners, cornersOf } from "./shapes.js";
import { onPage } from "./stage.js";

function reshape(item, points) {
  const corners = points.map((point) => onPage(point).map((value) => Math.round(value * 100) / 100)); // as stored
  if (item.corners) item.corners = corners;
  else item.bounds = boundsOf(corners);
  item.score = 1;
}

/** An upright box from a fixed point. */
export const spanning = (item, fixed) => (point) => reshape(item, boxCorners(boundsOf([fixed, point])));

export function movingCorner(item, place) {
  if (item.bounds) return spanning(item, cornersOf(item)[(place + 2) % 4]);
  return (point) => reshape(item, item.corners.with(place, point));
}

export function addingCorner(frame, after) {
  const { corners } = frame;
  return (point) => reshape(frame, corners.toSpliced(after + 1, 0, point));
}

/** Both ends of a side, along whichever axis lies across it. */
export function movingSide(item, place, start) {
  const corners = cornersOf(item);
  const ends = [place, (place + 1) % corners.length];
  const [dx, dy] = [0, 1].map((axis) => Math.abs(corners[ends[0]][axis] - corners[ends[1]][axis]));
  const axis = dx > dy ? 1 : 0;
  return (point) => {
    const moved = (corner) => corner.with(axis, corner[axis] + point[axis] - start[axis]);
    reshape(item, corners.map((corner, number) => (ends.includes(number) ? moved(corner) : corner)));
  };
}

export function movingWhole(item, start, { width, height }) {
  const corners = cornersOf(item);
  const [x0, y0, x1, y1] = boundsOf(corners);
  return ([x, y]) => {
    const dx = Math.min(Math.max(x - start[0], -x0), width - x1);
    const dy = Math.min(Math.max(y - start[1], -y0), height - y1);
    reshape(item, corners.map((corner) => [corner[0] + dx, corner[1] + dy]));
  };
}
