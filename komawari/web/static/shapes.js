// Frames and boxes: their geometry, and how they are drawn.

import { pixel, shape } from "./stage.js";

export const boxCorners = ([x0, y0, x1, y1]) => [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];
export const cornersOf = (item) => item.corners ?? boxCorners(item.bounds);
export const hue = (number) => `hue${number % 6}`;
export const sidesOf = (corners) => corners.map((corner, place) => [corner, corners[(place + 1) % corners.length]]);

export function boundsOf(corners) {
  const [xs, ys] = [0, 1].map((axis) => corners.map((corner) => corner[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

export function areaOf(corners) {
  return Math.abs(sidesOf(corners).reduce((sum, [a, b]) => sum + a[0] * b[1] - a[1] * b[0], 0)) / 2;
}

export function holds(corners, [x, y]) {
  const crossed = ([a, b]) => a[1] > y !== b[1] > y && x < a[0] + ((y - a[1]) * (b[0] - a[0])) / (b[1] - a[1]);
  return sidesOf(corners).filter(crossed).length % 2 === 1;
}

const turn = (a, b, c) => (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);

/** Whether two sides that are no neighbours cross or touch. */
export function crossesItself(corners) {
  const reaches = ([a, b], [c, d]) =>
    turn(a, b, c) * turn(a, b, d) <= 0 && [0, 1].every((axis) => Math.max(a[axis], b[axis]) >= Math.min(c[axis], d[axis]));
  const sides = sidesOf(corners);
  const apart = (place) => sides.slice(place + 2, place ? undefined : -1);
  return sides.some((one, place) => apart(place).some((other) => reaches(one, other) && reaches(other, one)));
}

/** Without the corners that repeat, or at which the outline doubles back along itself. */
export function withoutSpikes(corners) {
  const spike = corners.findIndex((b, place) => {
    const [a, c] = [corners.at(place - 1), corners[(place + 1) % corners.length]];
    return Math.abs(turn(a, b, c)) < 1e-6 && (b[0] - a[0]) * (c[0] - b[0]) + (b[1] - a[1]) * (c[1] - b[1]) <= 0;
  });
  return spike < 0 || corners.length <= 3 ? corners : withoutSpikes(corners.toSpliced(spike, 1));
}

export const middleOf = (points) => [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);

/** A text's balloon and lines are parts of the picture, so it loses those that it is moved away from. */
export function dropLeftBehind(box) {
  const corners = cornersOf(box);
  if (box.balloon && !holds(box.balloon, middleOf(corners))) delete box.balloon;
  if (box.lines?.some((line) => !holds(corners, middleOf(line.corners)))) delete box.lines;
}

export const outline = (corners, classes) => shape("polygon", { points: corners.join(" "), class: classes });

export function drawBoxes(boxes, chosen) {
  return boxes.flatMap((box) => [
    ...(box.balloon ? [outline(box.balloon, "balloon")] : []),
    outline(cornersOf(box), `box ${box.category} ${box === chosen ? "chosen" : ""}`),
  ]);
}

/** Each frame, with its number in the corner where the eye enters it. */
export function drawFrames({ frames, direction }, chosen) {
  const [unit, across] = [pixel(), direction === "rtl" ? -1 : 1];
  return frames.flatMap((frame, number) => {
    const [first] = frame.corners.toSorted((a, b) => across * (a[0] - b[0]) + a[1] - b[1]);
    const [x, y] = [first[0] + 22 * unit * across, first[1] + 22 * unit];
    return [
      outline(frame.corners, `frame ${hue(number)} ${frame === chosen ? "chosen" : ""}`),
      shape("circle", { cx: x, cy: y, r: 12 * unit, class: `badge ${hue(number)}` }),
      shape("text", { x, y, "font-size": 14 * unit, class: "badge" }, number + 1),
    ];
  });
}
