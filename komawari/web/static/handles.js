// What can be grabbed on the selected shape. Each grip says in its data what it moves.

import { boundsOf, cornersOf, sidesOf } from "./shapes.js";
import { pixel, shape } from "./stage.js";

const TOUCH = matchMedia("(any-pointer: coarse)").matches;
const REACH = TOUCH ? 22 : 9; // screen pixels around a handle's centre

export function drawHandles(item, colour) {
  const corners = cornersOf(item);
  const unit = pixel();
  const sides = sidesOf(corners);
  const middles = sides.map(([a, b]) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2]);
  const [x0, y0, x1, y1] = boundsOf(corners);
  const handle = ([cx, cy], radius, kind, role) => [
    shape("circle", { cx, cy, r: radius * unit, class: `handle ${kind} ${colour}` }),
    shape("circle", { cx, cy, r: REACH * unit, class: "grip", ...role }),
  ];
  return [
    ...sides.map((ends, place) => shape("polyline", { points: ends.join(" "), class: "side", "data-side": place })),
    // A finger on the shape itself scrolls, so it needs a handle to move the whole by.
    ...(TOUCH ? handle([(x0 + x1) / 2, (y0 + y1) / 2], 9, "middle", { "data-whole": "" }) : []),
    ...middles.flatMap((middle, place) => handle(middle, 5.5, "middle", { "data-side": place })),
    ...corners.flatMap((corner, place) => handle(corner, 7.5, "corner", { "data-corner": place })),
  ];
}
