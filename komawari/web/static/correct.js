// Correct: edit a page's frames and boxes, and proofread its texts.

import { Draft } from "./draft.js";
import { movingCorner } from "./dragging.js";
import { drawHandles } from "./handles.js";
import { boxAt, isText, link, textsOf } from "./people.js";
import { Proof } from "./proof.js";
import { drawScript } from "./script.js";
import { Seams } from "./seams.js";
import { listShapes } from "./shapelist.js";
import { areaOf, cornersOf, crossesItself, drawBoxes, drawFrames, dropLeftBehind, hue, withoutSpikes } from "./shapes.js";
import { draw, pixel, pointerOf, shape, showPage, stage } from "./stage.js";
import { removeCorner, startDrag, TOOLS } from "./tools.js";
import { byId, calm, noticeBar, press, warn, whileBusy } from "./ui.js";

const SLACK = 3; // screen pixels that a click may slip
const FINGER_SLACK = 8;
const LONG_PRESS = 500; // milliseconds
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const SMALLEST = 25; // square screen pixels

const clicking = (id) => () => byId(id).click();

export class Correct {
  static keys = {
    ...Object.fromEntries(Object.entries(TOOLS).map(([tool, { key }]) => [key, (correct) => correct.useTool(tool)])),
    escape: (correct) => correct.escape(),
    "ctrl+z": (_, shift) => byId(shift ? "redo" : "undo").click(),
    "ctrl+y": clicking("redo"),
    delete: clicking("delete"),
    backspace: clicking("delete"),
    c: clicking("checked"),
    p: clicking("proofread"),
    enter: (correct) => correct.proof.step(0),
    n: (correct) => correct.nextUnchecked(),
  };

  chosen = null;
  held = null; // the corner that the arrow keys move: its `item` and its `place`
  drag = null;

  constructor(api, { progress, nextUnchecked }) {
    Object.assign(this, { api, progress, nextUnchecked, seams: new Seams(api, () => this.drag || this.redraw()) });
  }

  get page() {
    return this.draft.page;
  }

  get unsaved() {
    return this.draft?.unsaved;
  }

  async load() {
    this.draft = new Draft(this.api, await this.api.get("labels"), () => {
      this.refresh();
      this.progress.refresh().catch(() => {}); // the save has said what is wrong
    });
  }

  show() {
    this.proof = new Proof(this);
    showPage(this.page, () => this.redraw());
    const edits = {
      undo: () => this.draft.undo(),
      redo: () => this.draft.redo(),
      delete: () => this.remove(this.chosen),
      sort: () => this.reframe("order"),
      redetect: () => this.redetect(),
      discard: async () => this.draft.discard(await this.detection()),
      suggest: () => this.addBoxes(false),
    };
    for (const [id, change] of Object.entries(edits)) byId(id).onclick = () => this.edit(change);
    byId("proofread").onclick = () => this.proofread();
    byId("unchecked").onclick = this.nextUnchecked;
    byId("tools").onclick = (event) => event.target.value && this.useTool(event.target.value);
    byId("checked").onchange = ({ target }) => this.edit(() => (this.page.checked = target.checked || undefined));
    byId("labelled").onchange = () => {
      const ticked = [...byId("labelled").querySelectorAll(":checked")].map((box) => box.value);
      this.edit(() => (this.page.labelled = ["frame", ...ticked]));
    };
    this.useTool("select");
    this.refresh();
  }

  async leave() {
    this.cancelDrag();
    this.left = await this.flush();
    if (this.left) this.proof.hide();
    return this.left;
  }

  /** Resolves to whether all is saved. */
  async flush() {
    this.proof.settle();
    await this.working?.catch(() => {});
    return this.unsaved ? this.draft.save() : true;
  }

  /** Take up what another tab has saved meanwhile. */
  async sync() {
    if (!this.drag) await this.draft.sync();
  }

  async edit(change, run) {
    if (this.left) return;
    this.cancelDrag();
    calm();
    const work = change();
    try {
      if (work instanceof Promise) await (this.working = work);
      this.draft.commit(run);
    } finally {
      this.refresh();
    }
  }

  escape() {
    if (this.drag) return this.cancelDrag();
    this.held = null;
    this.useTool("select");
  }

  useTool(tool) {
    this.cancelDrag();
    this.tool = document.body.dataset.tool = tool;
    press(byId("tools"), tool);
    byId("hint").textContent = TOOLS[tool].hint;
    this.redraw();
  }

  remove(item) {
    for (const kind of ["frames", "boxes"]) this.page[kind] = this.page[kind].filter((other) => other !== item);
  }

  /** Have the server order, split or merge the frames. Its answer is dropped if the page has changed meanwhile. */
  async reframe(how, line) {
    const { settled } = this.draft;
    const frames = await this.api.reframed(how, this.page, line);
    if (settled === this.draft.settled) this.page.frames = frames;
  }

  async detection() {
    return (await whileBusy(this.api.get("labels", { fresh: true }))).page;
  }

  async redetect() {
    const { frames } = await this.detection();
    Object.assign(this.page, { frames, checked: undefined });
  }

  /** Only of the categories that have no box yet, so that nothing drawn is doubled. Nobody has looked these over. */
  async addBoxes(read) {
    if (this.unsaved) await this.draft.save(); // which arranges the boxes
    const { page } = this;
    const asked = JSON.stringify(page);
    const boxes = await whileBusy(this.api.completed(page, read));
    if (asked !== JSON.stringify(this.page)) return noticeBar.show("The page changed meanwhile, so nothing was added.");
    const has = (own, category) => own.some((box) => box.category === category);
    const labelled = page.labelled.filter((category) => has(page.boxes, category) || !has(boxes, category));
    this.chosen = boxes.find((box) => String(box.bounds) === String(this.chosen?.bounds)) ?? this.chosen;
    Object.assign(this.page, { boxes, labelled });
  }

  /** If the words cannot be read, the texts that are there can still be typed. */
  async proofread() {
    const texts = textsOf(this.page);
    try {
      if (!texts.length || texts.some(({ text, unread }) => !text && !unread)) await this.edit(() => this.addBoxes(true));
    } finally {
      if (!this.left) this.proof.step(0);
    }
  }

  /** Swap a frame or a text with its neighbour in the reading order. */
  shift(item, by) {
    const all = item.category ? this.page.boxes : this.page.frames;
    const peers = all.filter(({ category }) => category === item.category);
    const other = peers[peers.indexOf(item) + by] ?? item;
    const [from, to] = [all.indexOf(item), all.indexOf(other)];
    [all[from], all[to]] = [other, item];
    this.chosen = item;
  }

  /** Link the boxes at a line's ends. It may run from a person to a text as well. */
  linkAlong(line) {
    const at = (end, test) => boxAt(this.page, line[end], test);
    const from = Number(!at(0, isText) && Boolean(at(1, isText)));
    const box = at(from, isText) ?? at(from, () => true);
    if (!box) return warn("Draw the line from a text to its speaker, or from a face to its body.");
    link(this.page, box, at(1 - from, ({ category }) => category !== "text" && category !== box.category));
    this.chosen = box;
  }

  get heldCorner() {
    return this.tool === "select" && this.held?.item === this.chosen ? this.held.place : undefined;
  }

  /** Returns whether the key moved a corner. */
  nudge(key, far) {
    const place = this.heldCorner;
    if (!Object.hasOwn(ARROWS, key) || place === undefined || this.drag) return false;
    const corner = cornersOf(this.chosen)[place];
    movingCorner(this.chosen, place)(corner.map((value, axis) => value + ARROWS[key][axis] * (far ? 10 : 1)));
    this.finishShape();
    return true;
  }

  contextmenu(event) {
    const { corner } = event.target.dataset;
    if (corner === undefined) return;
    event.preventDefault();
    if (this.drag?.finger) return; // a long press, which acts when it ends
    this.cancelDrag();
    if (!this.chosen) return;
    this.held = null;
    removeCorner(this.chosen, Number(corner));
    this.finishShape();
  }

  pointerdown(event) {
    if (!event.isPrimary) return this.cancelDrag(); // a pinch
    const { target, currentTarget: view, offsetX, offsetY, timeStamp: since } = event;
    const onScrollbar = target === view && (offsetX >= view.clientWidth || offsetY >= view.clientHeight);
    if (event.button !== 0 || onScrollbar) return;
    this.proof.settle();
    const [start, finger] = [pointerOf(event), event.pointerType === "touch"];
    this.drag = { start, since, finger, moved: false, ...startDrag(this.tool, this.page, this.chosen, start, event) };
    this.held = this.drag.corner === undefined ? null : { item: this.chosen, place: this.drag.corner };
    stage.setPointerCapture(event.pointerId);
    if (this.chosen === this.drag.chosen) return; // a grip must outlive this event, for `touchstart`
    this.chosen = this.drag.chosen;
    this.refresh();
  }

  /** Browsers take no notice of `touch-action` on a part of an SVG, and would scroll. */
  touchstart(event) {
    if (event.target.matches(".grip")) event.preventDefault();
  }

  pointermove(event) {
    if (!this.drag?.move) return;
    const [point, { start, finger }] = [pointerOf(event), this.drag];
    this.drag.moved ||= Math.hypot(point[0] - start[0], point[1] - start[1]) > (finger ? FINGER_SLACK : SLACK) * pixel();
    if (!this.drag.moved) return;
    this.drag.move(point);
    this.redraw();
  }

  pointerup({ timeStamp }) {
    if (!this.drag) return;
    const { line, moved, tapped, hold, finger, since } = this.drag;
    const longPress = hold && finger && !moved && timeStamp - since >= LONG_PRESS;
    this.drag = null;
    if (tapped !== undefined && !moved) this.chosen = tapped;
    if (longPress) {
      this.held = null;
      hold();
    }
    if (line && moved) this.edit(() => (this.tool === "speaker" ? this.linkAlong(line) : this.reframe(this.tool, line)));
    else if (moved || longPress || this.tool !== "select") this.finishShape();
    else this.refresh();
  }

  pointercancel() {
    this.cancelDrag();
  }

  cancelDrag() {
    if (!this.drag) return;
    if (this.drag.moved || this.tool !== "select") this.draft.revert();
    this.drag = null;
    this.refresh();
  }

  /** Keep what was done to the chosen shape, unless that has left a speck or a knot. */
  finishShape() {
    const { chosen } = this;
    if (!chosen) return this.refresh();
    const corners = withoutSpikes(cornersOf(chosen));
    if (corners.length < cornersOf(chosen).length) this.held = null;
    if (chosen.corners) chosen.corners = corners;
    else dropLeftBehind(chosen);
    const knotted = crossesItself(corners);
    if (knotted || areaOf(corners) < SMALLEST * pixel() ** 2) this.draft.revert();
    this.edit(() => {});
    if (knotted) warn("A frame's sides may not cross, so it was put back.");
  }

  redraw() {
    if (this.left) return;
    const { chosen, page } = this;
    const grabbable = chosen && this.tool === "select";
    draw([
      ...drawFrames(page, chosen),
      ...this.seams.draw(page),
      ...drawBoxes(page.boxes, chosen),
      ...drawScript(page, chosen),
      ...(grabbable ? drawHandles(chosen, chosen.category ?? hue(page.frames.indexOf(chosen)), this.heldCorner) : []),
      ...(this.drag?.line ? [shape("polyline", { points: this.drag.line.join(" "), class: "line" })] : []),
    ]);
  }

  refresh() {
    if (this.left) return;
    const { page, draft } = this;
    if (![...page.frames, ...page.boxes].includes(this.chosen)) this.chosen = null;
    byId("undo").disabled = !draft.past.length;
    byId("redo").disabled = !draft.future.length;
    byId("delete").disabled = !this.chosen;
    byId("discard").disabled = !draft.revision;
    byId("checked").checked = Boolean(page.checked);
    for (const box of byId("labelled").querySelectorAll("input")) box.checked = page.labelled.includes(box.value);
    listShapes(page, this.chosen, {
      select: (item) => this.edit(() => (this.chosen = item)),
      shift: (item, by) => this.edit(() => this.shift(item, by)),
      remove: (item) => this.edit(() => this.remove(item)),
    });
    this.proof.show(page, this.chosen, this.progress.names);
    draft.showStatus();
    this.seams.update(draft.settled);
    this.redraw();
  }
}
