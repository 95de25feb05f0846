// Draws who says what: each text's place in the order, a line to its speaker, and people's names.

import { centre, isText, nameOf, personOf, speakerOf, textsOf } from "./people.js";
import { pixel, shape } from "./stage.js";

/** From the edge of a text, so that the line hides none of its letters. */
function lineTo(text, person) {
  const [from, to, [x0, y0, x1, y1]] = [centre(text), centre(person), text.bounds];
  const inside = Math.min(1, ...[x1 - x0, y1 - y0].map((side, axis) => side / 2 / (Math.abs(to[axis] - from[axis]) || 1)));
  return [from.map((value, axis) => value + inside * (to[axis] - value)), to];
}

export function drawScript(page, chosen) {
  const [unit, own] = [pixel(), chosen?.category ? personOf(page, chosen) : []];
  const texts = textsOf(page).flatMap((text, place) => {
    const [speaker, [x0, y, x1]] = [speakerOf(page, text), text.bounds];
    const x = page.direction === "rtl" ? x1 + 5 * unit : x0 - 5 * unit;
    const line = speaker && lineTo(text, speaker).join(" ");
    return [
      ...(line ? [shape("polyline", { points: line, class: `speaks badge ${own.includes(text) ? "chosen" : ""}` })] : []),
      shape("circle", { cx: x, cy: y - 5 * unit, r: 8 * unit, class: "turn badge" }),
      shape("text", { x, y: y - 5 * unit, "font-size": 10 * unit, class: "badge" }, place + 1),
    ];
  });
  const hasFace = (body) => personOf(page, body).some((box) => box.category === "face");
  const named = page.boxes.filter((box) => !isText(box) && nameOf(box) && (box.category === "face" || !hasFace(box)));
  const label = (box) => ({ x: centre(box)[0], y: box.bounds[3] + 9 * unit, "font-size": 12 * unit, "stroke-width": 3 * unit });
  return [...texts, ...named.map((box) => shape("text", { ...label(box), class: "who badge" }, nameOf(box)))];
}
