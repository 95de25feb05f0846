// What can be grabbed on the selected shape. Each grip says in its data what it moves.

import { boundsOf, cornersOf, middleOf, sidesOf } from "./shapes.js";
import { pixel, shape, stage } from "./stage.js";

const TOUCH = matchMedia("(any-pointer: coarse)").matches;
const REACH = TOUCH ? 22 : 9; // screen pixels around a handle's centre

/** Grips overlap on a small shape. The one that moves the whole has the larger share. */
export function nearestGrip([x, y]) {
  const distance = ({ cx, cy, dataset }) => Math.hypot(cx.baseVal.value - x, cy.baseVal.value - y) / ("whole" in dataset ? 2 : 1);
  return [...stage.querySelectorAll(".grip")].sort((a, b) => distance(a) - distance(b))[0];
}

/** `held` is the corner that the arrow keys move, if any. */
export function drawHandles(item, colour, held) {
  const corners = cornersOf(item);
  const unit = pixel();
  const sides = sidesOf(corners);
  const middles = sides.map(middleOf);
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
    ...corners.flatMap((corner, place) => handle(corner, 7.5, place === held ? "corner held" : "corner", { "data-corner": place })),
  ];
}
