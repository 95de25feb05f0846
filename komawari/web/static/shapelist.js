// The list of a page's shapes, with buttons that select, reorder and delete them.

import { hue } from "./shapes.js";
import { byId, element } from "./ui.js";

let revealed = null; // the shape whose row was last scrolled to

/** `on` has select(item), shift(frame, by) and remove(item). */
export function listShapes({ frames, boxes }, chosen, on) {
  const row = (item, place) => {
    const name = item.category ?? `frame ${place + 1}`;
    // After the first click of a double click, another shape's row is under the pointer.
    const button = (label, ariaLabel, act, more = {}) =>
      element("button", { ariaLabel, title: ariaLabel, onclick: ({ detail }) => detail < 2 && act(), ...more }, label);
    const moves = item.category ? [] : [
      button("↑", `Read ${name} earlier`, () => on.shift(item, -1), { disabled: place === 0 }),
      button("↓", `Read ${name} later`, () => on.shift(item, 1), { disabled: item === frames.at(-1) }),
    ];
    return element(
      "li",
      { className: `${item.category ?? hue(place)} ${item === chosen ? "chosen" : ""}` },
      button(item.text ? `${name}: ${item.text}` : name, `Select ${name}`, () => on.select(item), { className: "name" }),
      ...moves,
      button("×", `Delete ${name}`, () => on.remove(item)),
    );
  };
  byId("shapes").replaceChildren(...[...frames, ...boxes].map(row));
  if (chosen !== revealed) byId("shapes").querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
  revealed = chosen;
}
