// The list of a page's shapes, with buttons that select, reorder and delete them.

import { isText, nameOf } from "./people.js";
import { hue } from "./shapes.js";
import { byId, element } from "./ui.js";

let revealed = null; // the shape whose row was last scrolled to

/** `on` has select(item), shift(item, by) and remove(item). */
export function listShapes({ frames, boxes }, chosen, on) {
  const texts = boxes.filter(isText);
  const row = (item) => {
    const peers = item.category ? texts : frames;
    const place = peers.indexOf(item);
    const name = place < 0 ? item.category : `${item.category ?? "frame"} ${place + 1}`;
    const about = [nameOf(item) && (isText(item) ? `[${nameOf(item)}]` : nameOf(item)), item.text].filter(Boolean).join(" ");
    // After the first click of a double click, another shape's row is under the pointer.
    const button = (label, ariaLabel, act, more = {}) =>
      element("button", { ariaLabel, title: ariaLabel, onclick: ({ detail }) => detail < 2 && act(), ...more }, label);
    const moves = place < 0 ? [] : [
      button("↑", `Read ${name} earlier`, () => on.shift(item, -1), { disabled: place === 0 }),
      button("↓", `Read ${name} later`, () => on.shift(item, 1), { disabled: item === peers.at(-1) }),
    ];
    return element(
      "li",
      { className: `${item.category ?? hue(place)} ${item === chosen ? "chosen" : ""}` },
      button(about ? `${name}: ${about}` : name, `Select ${name}`, () => on.select(item), { className: "name" }),
      ...moves,
      button("×", `Delete ${name}`, () => on.remove(item)),
    );
  };
  byId("shapes").replaceChildren(...[...frames, ...boxes].map(row));
  if (chosen !== revealed) byId("shapes").querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
  revealed = chosen;
}
