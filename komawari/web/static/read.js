// Read: step through the book frame by frame.

import { boundsOf, boxCorners } from "./shapes.js";
import { draw, lookAt, shape, showPage, viewSize } from "./stage.js";
import { byId } from "./ui.js";

const GLIDE = matchMedia("(prefers-reduced-motion: reduce)").matches ? 1 : 220; // milliseconds
const ROOM = 0.05; // around a frame, for what overhangs it
const SWIPE = 50; // screen pixels

export class Read {
  constructor(api, { turn, fromEnd }) {
    Object.assign(this, { api, turn, fromEnd });
  }

  async load() {
    this.page = (await this.api.get("labels")).page;
    const direction = byId("direction").value;
    if (direction && direction !== this.page.direction) {
      this.page.direction = direction;
      this.page.frames = await this.api.sorted(this.page);
    }
    this.whole = boxCorners([0, 0, this.page.width, this.page.height]);
    this.stops = this.page.frames.length ? this.page.frames.map((frame) => frame.corners) : [this.whole];
    this.place = this.fromEnd ? this.stops.length - 1 : 0;
  }

  show() {
    byId("whole").setAttribute("aria-pressed", false);
    showPage(`${this.api.base}/image`, this.page, () => this.look(false));
  }

  leave() {
    cancelAnimationFrame(this.gliding);
    return true;
  }

  toggleWhole() {
    byId("whole").setAttribute("aria-pressed", byId("whole").getAttribute("aria-pressed") !== "true");
    this.look(true);
  }

  step(by) {
    if (!(this.place + by in this.stops)) return this.turn(by);
    this.place += by;
    byId("whole").setAttribute("aria-pressed", false);
    this.look(true);
  }

  /** Right is onwards in a book that reads left to right. */
  stepRight(by) {
    this.step(this.page.direction === "rtl" ? -by : by);
  }

  keydown(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const actions = {
      ArrowRight: () => this.stepRight(1),
      ArrowLeft: () => this.stepRight(-1),
      ArrowDown: () => this.step(1),
      ArrowUp: () => this.step(-1),
      " ": () => this.step(event.shiftKey ? -1 : 1),
      w: () => this.toggleWhole(),
    };
    if (!(event.key in actions)) return;
    event.preventDefault();
    actions[event.key]();
  }

  pointerdown(event) {
    this.pressedAt = event.button === 0 ? event.clientX : undefined;
  }

  pointerup({ clientX }) {
    const [swept, across] = [clientX - this.pressedAt, clientX / innerWidth];
    this.pressedAt = undefined;
    if (Number.isNaN(swept)) return;
    if (Math.abs(swept) > SWIPE) this.stepRight(-Math.sign(swept));
    else if (Math.abs(across - 0.5) > 0.15) this.stepRight(Math.sign(across - 0.5));
    else this.step(1);
  }

  look(glide) {
    const corners = byId("whole").getAttribute("aria-pressed") === "true" ? this.whole : this.stops[this.place];
    const frames = this.page.frames.length;
    byId("place").textContent = frames ? `Frame ${this.place + 1} of ${frames}` : "No frames";
    draw([shape("path", { class: "shade", d: `M${this.whole.join(" ")}Z M${corners.join(" ")}Z` })]);

    const [x0, y0, x1, y1] = boundsOf(corners);
    const [across, down] = viewSize();
    const scale = (1 + 2 * ROOM) * Math.max((x1 - x0) / across, (y1 - y0) / down);
    const target = [(x0 + x1 - scale * across) / 2, (y0 + y1 - scale * down) / 2, scale * across, scale * down];
    const [from, started] = [glide ? this.box : target, performance.now()];
    const advance = () => {
      const done = 1 - (1 - Math.min((performance.now() - started) / GLIDE, 1)) ** 3;
      lookAt((this.box = target.map((value, part) => from[part] + (value - from[part]) * done)));
      if (glide && done < 1) this.gliding = requestAnimationFrame(advance);
    };
    cancelAnimationFrame(this.gliding);
    advance();
  }
}
