// Correct: edit a page's frames and boxes.

import { Draft } from "./draft.js";
import { addingCorner, movingCorner, movingSide, movingWhole, spanning } from "./dragging.js";
import { areaOf, boxCorners, cornersOf, drawBoxes, drawFrames, holds, hue, sidesOf } from "./shapes.js";
import { draw, pixel, pointOf, shape, showPage, stage } from "./stage.js";
import { byId, element, press, whileBusy } from "./ui.js";

const TOOL_KEYS = { v: "select", f: "frame", t: "text", a: "face", b: "body" };
const HINTS = {
  select: "Click a shape, then drag it, a corner or a side. Shift-drag a side to add a corner; right-click one to remove it.",
  frame: "Drag out a frame, to the outer edge of its border.",
  text: "Drag a box around the lettering, not the balloon.",
  face: "Drag a box from the eyebrows to the chin.",
  body: "Drag a box around all that shows of a character.",
};
const SLACK = 3; // screen pixels that a click may slip
const SMALLEST = 25; // square screen pixels

export class Correct {
  chosen = null;
  drag = null;

  constructor(api, { listPages }) {
    Object.assign(this, { api, listPages });
  }

  get page() {
    return this.draft.page;
  }

  get unsaved() {
    return this.draft?.unsaved;
  }

  async load() {
    this.draft = new Draft(this.api, await this.api.get("labels"), () => {
      this.listPages();
      this.refresh();
    });
  }

  show() {
    showPage(`${this.api.base}/image`, this.page, () => this.redraw());
    const edits = {
      undo: () => this.draft.undo(),
      redo: () => this.draft.redo(),
      delete: () => this.remove(this.chosen),
      sort: async () => (this.page.frames = await this.api.sorted(this.page)),
      redetect: async () => (this.page.frames = (await whileBusy(this.api.get("labels", { fresh: true }))).page.frames),
      suggest: async () => this.addBoxes(await whileBusy(this.api.get("boxes"))),
    };
    for (const [id, change] of Object.entries(edits)) byId(id).onclick = () => this.edit(change);
    byId("tools").onclick = (event) => event.target.value && this.useTool(event.target.value);
    byId("checked").onchange = ({ target }) => this.edit(() => (this.page.checked = target.checked));
    byId("page-direction").onchange = ({ target }) => this.edit(() => (this.page.direction = target.value));
    byId("labelled").onchange = () => {
      const ticked = [...byId("labelled").querySelectorAll(":checked")].map((box) => box.value);
      this.edit(() => (this.page.labelled = ["frame", ...ticked]));
    };
    this.useTool("select");
    this.refresh();
  }

  async leave() {
    this.left = await this.draft.save();
    return this.left;
  }

  async edit(change) {
    const work = change();
    if (work instanceof Promise) await work;
    if (this.left) return;
    this.draft.commit();
    this.refresh();
  }

  useTool(tool) {
    this.tool = document.body.dataset.tool = tool;
    press(byId("tools"), tool);
    byId("hint").textContent = HINTS[tool];
  }

  remove(item) {
    for (const kind of ["frames", "boxes"]) this.page[kind] = this.page[kind].filter((other) => other !== item);
  }

  /** Only of the categories that have no box yet, so that nothing drawn is doubled or replaced. */
  addBoxes(found) {
    const drawn = new Set(this.page.boxes.map((box) => box.category));
    this.page.boxes.push(...found.filter((box) => !drawn.has(box.category)));
  }

  shift(frame, by) {
    const { frames } = this.page;
    const place = frames.indexOf(frame);
    frames.splice(place + by, 0, ...frames.splice(place, 1));
    this.chosen = frame;
  }

  keydown(event) {
    const key = event.key.toLowerCase();
    if (event.ctrlKey || event.metaKey) {
      if (key !== "z" && key !== "y") return;
      byId(key === "y" || event.shiftKey ? "redo" : "undo").click();
    } else if (key === "delete" || key === "backspace") byId("delete").click();
    else if (key === "c") byId("checked").click();
    else if (key === "escape") this.useTool("select");
    else if (key in TOOL_KEYS) this.useTool(TOOL_KEYS[key]);
    else return;
    event.preventDefault();
  }

  contextmenu(event) {
    const { corner } = event.target.dataset;
    if (corner === undefined || !(this.chosen?.corners?.length > 3)) return;
    event.preventDefault();
    this.edit(() => this.chosen.corners.splice(Number(corner), 1));
  }

  pointerdown(event) {
    if (event.button !== 0 || !event.isPrimary) return;
    const start = pointOf(event);
    this.drag = { start, move: this.dragFrom(start, event), moved: false };
    stage.setPointerCapture(event.pointerId);
    this.refresh();
  }

  dragFrom(start, { target, shiftKey }) {
    const { corner, side } = target.dataset;
    if (corner !== undefined) return movingCorner(this.chosen, Number(corner));
    if (side !== undefined && shiftKey && this.chosen.corners) return addingCorner(this.chosen, Number(side));
    if (side !== undefined) return movingSide(this.chosen, Number(side), start);
    if (this.tool === "select") {
      const under = [...this.page.frames, ...this.page.boxes].filter((item) => holds(cornersOf(item), start));
      [this.chosen] = under.sort((a, b) => areaOf(cornersOf(a)) - areaOf(cornersOf(b)));
      return this.chosen && movingWhole(this.chosen, start, this.page);
    }
    const bounds = [...start, ...start];
    this.chosen = this.tool === "frame" ? { corners: boxCorners(bounds) } : { category: this.tool, bounds };
    this.page[this.tool === "frame" ? "frames" : "boxes"].push(this.chosen);
    return spanning(this.chosen, start);
  }

  pointermove(event) {
    if (!this.drag?.move) return;
    const point = pointOf(event);
    this.drag.moved ||= Math.hypot(point[0] - this.drag.start[0], point[1] - this.drag.start[1]) > SLACK * pixel();
    if (this.drag.moved) this.drag.move(point);
    this.redraw();
  }

  pointerup() {
    if (!this.drag) return;
    this.drag = null;
    if (this.chosen && areaOf(cornersOf(this.chosen)) < SMALLEST * pixel() ** 2) this.draft.revert();
    this.edit(() => {});
  }

  pointercancel() {
    this.drag = null;
    this.draft.revert();
    this.refresh();
  }

  redraw() {
    const { chosen, page } = this;
    const corners = chosen ? cornersOf(chosen) : [];
    const colour = chosen?.category ?? hue(page.frames.indexOf(chosen));
    const handle = ([cx, cy], radius, kind, role) =>
      shape("circle", { cx, cy, r: radius * pixel(), class: `handle ${kind} ${colour}`, ...role });
    const middles = sidesOf(corners).map(([a, b]) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2]);
    draw([
      ...drawFrames(page, chosen),
      ...drawBoxes(page.boxes, chosen),
      ...middles.map((middle, place) => handle(middle, 5.5, "middle", { "data-side": place })),
      ...corners.map((corner, place) => handle(corner, 7.5, "corner", { "data-corner": place })),
    ]);
  }

  refresh() {
    if (this.left) return;
    const { page, draft } = this;
    if (![...page.frames, ...page.boxes].includes(this.chosen)) this.chosen = null;
    byId("undo").disabled = !draft.past.length;
    byId("redo").disabled = !draft.future.length;
    byId("delete").disabled = !this.chosen;
    byId("checked").checked = Boolean(page.checked);
    byId("page-direction").value = page.direction;
    for (const box of byId("labelled").querySelectorAll("input")) box.checked = page.labelled.includes(box.value);
    byId("shapes").replaceChildren(...[...page.frames, ...page.boxes].map((item, place) => this.row(item, place)));
    draft.showStatus();
    this.redraw();
  }

  row(item, place) {
    const name = item.category ?? `frame ${place + 1}`;
    const button = (label, ariaLabel, change, more = {}) =>
      element("button", { ariaLabel, title: ariaLabel, onclick: () => this.edit(change), ...more }, label);
    const moves = item.category ? [] : [
      button("↑", `Read ${name} earlier`, () => this.shift(item, -1), { disabled: place === 0 }),
      button("↓", `Read ${name} later`, () => this.shift(item, 1), { disabled: item === this.page.frames.at(-1) }),
    ];
    return element(
      "li",
      { className: `${item.category ?? hue(place)} ${item === this.chosen ? "chosen" : ""}` },
      button(name, `Select ${name}`, () => (this.chosen = item), { className: "name" }),
      ...moves,
      button("×", `Delete ${name}`, () => this.remove(item)),
    );
  }
}
