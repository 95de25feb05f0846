// What the pointer does on the page in Correct, with each tool.

import { addingCorner, movingCorner, movingSide, movingWhole, spanning } from "./dragging.js";
import { areaOf, boxCorners, cornersOf, holds } from "./shapes.js";

export const TOOLS = {
  select: { key: "v", hint: "Click a shape, then drag it, a corner or a side. Shift-drag a side to add a corner; right-click one to remove it." },
  split: { key: "s", hint: "Draw a line across a frame, where it should be cut in two." },
  merge: { key: "m", hint: "Draw a line from inside one frame to inside the other." },
  frame: { key: "f", hint: "Drag out a frame, to the outer edge of its border." },
  text: { key: "t", hint: "Drag a box around the lettering, not the balloon." },
  face: { key: "a", hint: "Drag a box from the eyebrows to the chin." },
  body: { key: "b", hint: "Drag a box around all that shows of a character." },
};

/**
 * Start a drag. Returns the shape that is `chosen` meanwhile, and what applies of: `move(point)`; `line`, the ends of a
 * line that is being drawn; and `tapped`, the shape to choose if the pointer does not move.
 */
export function startDrag(tool, page, chosen, start, event) {
  if (tool === "select") return selecting(page, chosen, start, event);
  if (tool === "split" || tool === "merge") {
    const line = [start, start];
    return { chosen: null, line, move: (point) => (line[1] = point) };
  }
  const bounds = [...start, ...start];
  const drawn = tool === "frame" ? { corners: boxCorners(bounds) } : { category: tool, bounds };
  page[tool === "frame" ? "frames" : "boxes"].push(drawn);
  return { chosen: drawn, move: spanning(drawn, start) };
}

function selecting(page, chosen, start, { target, shiftKey, pointerType }) {
  const { corner, side, whole } = target.dataset;
  const finger = pointerType === "touch"; // which moves only handles, and scrolls anywhere else
  if (corner !== undefined) return { chosen, move: movingCorner(chosen, Number(corner)) };
  if (whole !== undefined) return { chosen, move: movingWhole(chosen, start, page) };
  if (side !== undefined && (!finger || target.matches(".grip"))) {
    const adding = shiftKey && chosen.corners;
    return { chosen, move: adding ? addingCorner(chosen, Number(side)) : movingSide(chosen, Number(side), start) };
  }
  const under = [...page.frames, ...page.boxes].filter((item) => holds(cornersOf(item), start));
  const [top = null] = under.sort((a, b) => areaOf(cornersOf(a)) - areaOf(cornersOf(b)));
  return finger ? { chosen, tapped: top } : { chosen: top, move: top && movingWhole(top, start, page) };
}
