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

export function crossesItself(corners) {
  const turn = (a, b, c) => Math.sign((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]));
  const straddles = ([a, b], [c, d]) => turn(a, b, c) * turn(a, b, d) < 0;
  const sides = sidesOf(corners);
  return sides.some((one) => sides.some((other) => straddles(one, other) && straddles(other, one)));
}

export const outline = (corners, classes) => shape("polygon", { points: corners.join(" "), class: classes });

export function drawBoxes(boxes, chosen) {
  return boxes.map((box) => outline(cornersOf(box), `box ${box.category} ${box === chosen ? "chosen" : ""}`));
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
