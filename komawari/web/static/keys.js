// Which keys are the page's own, whatever control has the focus.

import { byId } from "./ui.js";

const CONTROLS_OWN = [" ", "Enter", "ArrowUp", "ArrowDown"];

/** Calls `pressed(event)` for them. It returns whether the key meant something. */
export function listenToKeys(pressed) {
  let tabbed = false; // only a control that was reached by Tab is worked by keys
  addEventListener("pointerdown", () => (tabbed = false), true);
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    tabbed ||= key === "Tab";
    if (event.altKey || event.defaultPrevented || target.matches("#string, #person")) return;
    if (target === byId("number") && !leavesPageBox(event)) return;
    const worked = target.matches("select") ? CONTROLS_OWN : target.matches("button, input") ? [" ", "Enter"] : [];
    if (tabbed && worked.includes(key)) return;
    if (pressed(event)) event.preventDefault();
  });
}

/** Arrows move the caret only while a number is being typed. */
function leavesPageBox({ key, target }) {
  const leaves = key.startsWith("Page") || (key.startsWith("Arrow") && target.value === target.defaultValue);
  if (leaves) {
    target.value = target.defaultValue;
    target.blur();
  }
  return leaves;
}
