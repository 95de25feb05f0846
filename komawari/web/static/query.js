// Query: the frame follows the pointer, and a click gives its snapped corners.

import { latestOnly } from "./decoder/decoder.js";
import { hoverSource } from "./hover.js";
import { drawBoxes, drawFrames, outline } from "./shapes.js";
import { draw, pixel, pointOf, shape, showPage } from "./stage.js";
import { byId, whileBusy } from "./ui.js";

export class Query {
  point = null;
  frame = null;
  pointer = null;
  preview = outline([], "hover hue1");

  constructor(api) {
    this.api = api;
  }

  async load() {
    this.size = await this.api.get("ready");
  }

  show() {
    showPage(this.size, () => this.redraw());
    byId("show-frames").onchange = byId("show-boxes").onchange = () => this.showLayers();
    this.showLayers();
    if (!matchMedia("(pointer: coarse)").matches) this.hovers(); // a finger cannot hover, so it is spared the download
  }

  hovers() {
    return (this.source ??= hoverSource(this.api, this.size.tiles).then((source) => {
      if (!this.left) byId("hovers").textContent = `Hovers are answered ${source.where}.`;
      return source;
    }));
  }

  pointermove(event) {
    if (event.pointerType === "touch") return;
    this.pointer = pointOf(event);
    this.follow();
  }

  pointerleave() {
    this.pointer = null;
    this.preview.setAttribute("points", "");
  }

  follow = latestOnly(async () => {
    const source = await this.hovers();
    if (!this.pointer || this.left) return;
    const frame = await source.query(...this.pointer).catch(() => null); // a click will say what is wrong
    if (this.pointer) this.preview.setAttribute("points", frame?.corners.join(" ") ?? "");
  });

  leave() {
    this.left = true;
    byId("show-frames").onchange = byId("show-boxes").onchange = null;
    return true;
  }

  async showLayers() {
    try {
      if (byId("show-frames").checked) this.page ??= (await whileBusy(this.api.get("labels"))).page;
      if (byId("show-boxes").checked) this.boxes ??= await whileBusy(this.api.get("boxes"));
    } catch (error) {
      if (!this.left) throw error; // or it would be shown on the next page
    }
    this.redraw();
  }

  async pointerup(event) {
    if (event.button !== 0) return;
    const point = (this.point = pointOf(event));
    const frame = await this.api.get("query", { x: point[0], y: point[1] });
    if (point !== this.point || this.left) return;
    this.frame = frame;
    const corners = frame?.corners.map(([x, y]) => `(${x.toFixed(0)},\u00a0${y.toFixed(0)})`).join(" ");
    byId("answer").textContent = frame ? `Score ${frame.score.toFixed(2)}\n${corners}` : "No frame here.";
    this.redraw();
  }

  redraw() {
    if (this.left) return;
    const [cx, cy] = this.point ?? [];
    draw([
      ...(byId("show-frames").checked && this.page ? drawFrames(this.page) : []),
      ...(byId("show-boxes").checked && this.boxes ? drawBoxes(this.boxes) : []),
      this.preview,
      ...(this.frame ? [outline(this.frame.corners, "answer hue0 chosen")] : []),
      ...(this.point ? [shape("circle", { cx, cy, r: 5 * pixel(), class: "hue0 handle badge" })] : []),
    ]);
  }
}
