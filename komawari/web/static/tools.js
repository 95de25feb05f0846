// What the pointer does on the page in Correct, with each tool.

import { addingCorner, movingCorner, movingSide, movingWhole, spanning } from "./dragging.js";
import { nearestGrip } from "./handles.js";
import { areaOf, boxCorners, cornersOf, holds, middleOf, sidesOf } from "./shapes.js";
import { onPage } from "./stage.js";

export const TOOLS = {
  select: { key: "v", hint: "Click a shape, then drag it, a corner or a side. Shift-drag a side to add a corner; right-click one to remove it. Arrows move a clicked corner." },
  split: { key: "s", hint: "Draw a line across a frame, where it should be cut in two." },
  merge: { key: "m", hint: "Draw a line from inside one frame to inside the other." },
  speaker: { key: "l", hint: "Draw a line from a text to the face or body that speaks it, or from a face to its body. A line to nobody takes the link away." },
  frame: { key: "f", hint: "Drag out a frame, to the outer edge of its border." },
  text: { key: "t", hint: "Drag a box around the lettering, not the balloon." },
  face: { key: "a", hint: "Drag a box from the eyebrows to the chin." },
  body: { key: "b", hint: "Drag a box around all that shows of a character." },
};

/**
 * Start a drag. Returns the shape that is `chosen` meanwhile, and what applies of: `move(point)`; `line`, the ends of a
 * line that is being drawn; `corner`, the one that is held; and, if the pointer does not move, `tapped`, the shape to
 * choose, and `hold()`, what a long press does.
 */
export function startDrag(tool, page, chosen, start, event) {
  if (tool === "select") return selecting(page, chosen, start, event);
  if (["split", "merge", "speaker"].includes(tool)) {
    const line = [start, start].map(onPage);
    return { chosen: null, line, move: (point) => (line[1] = onPage(point)) };
  }
  const bounds = [...onPage(start), ...onPage(start)];
  const drawn = tool === "frame" ? { corners: boxCorners(bounds) } : { category: tool, bounds };
  page[tool === "frame" ? "frames" : "boxes"].push(drawn);
  return { chosen: drawn, move: spanning(drawn, start) };
}

export function removeCorner(item, place) {
  if (item.corners?.length > 3) item.corners.splice(place, 1);
}

function selecting(page, chosen, start, { target, shiftKey, pointerType }) {
  const gripped = target.matches(".grip");
  const { dataset } = gripped ? nearestGrip(start) : target;
  const [corner, side] = [dataset.corner, dataset.side].map(Number);
  const finger = pointerType === "touch"; // which moves only handles, and scrolls anywhere else
  if (corner >= 0) return { chosen, corner, move: movingCorner(chosen, corner), hold: () => removeCorner(chosen, corner) };
  if ("whole" in dataset) return { chosen, move: movingWhole(chosen, start, page) };
  if (side >= 0 && (!finger || gripped)) {
    const adding = chosen.corners && addingCorner(chosen, side);
    const hold = () => adding?.(middleOf(sidesOf(chosen.corners)[side]));
    return { chosen, move: (shiftKey && adding) || movingSide(chosen, side, start), hold };
  }
  const under = [...page.frames, ...page.boxes].filter((item) => holds(cornersOf(item), start));
  const [top = null] = under.sort((a, b) => areaOf(cornersOf(a)) - areaOf(cornersOf(b)));
  if (finger) return { chosen, tapped: top };
  const moved = under.includes(chosen) ? chosen : top;
  return { chosen: moved, tapped: top, move: moved && movingWhole(moved, start, page) };
}
