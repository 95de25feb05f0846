// Read: step through the book view by view. The server plans the views for this screen.

import { Camera, centreOf } from "./camera.js";
import { Gestures } from "./gestures.js";
import { boxCorners } from "./shapes.js";
import { draw, LONG, shape, showPage, viewSize } from "./stage.js";
import { byId } from "./ui.js";

const BACK_ZONE = 0.35; // of the screen's width: a tap there goes back, and anywhere else on
const WHEEL_DOUBLES = 300; // pixels of scrolling that double the zoom

const same = (first, second) => String(first) === String(second);

export class Read {
  static keys = {
    w: (read) => read.toggleWhole(),
    "+": (read) => read.camera.zoom(1.5),
    "=": (read) => read.camera.zoom(1.5),
    "-": (read) => read.camera.zoom(1 / 1.5),
  };

  camera = new Camera();
  gestures = new Gestures({
    tap: (x) => this.step((this.direction === "rtl" ? innerWidth - x : x) < BACK_ZONE * innerWidth ? -1 : 1),
    swipe: (sign) => this.camera.zoomed || this.step(this.direction === "rtl" ? sign : -sign),
    drag: (dx, dy) => this.scroll(dx, dy),
    flick: (dx, dy) => this.scroll(dx, dy, true),
    pinch: (factor, point) => this.camera.zoom(factor, point),
  });

  /** `view` is the one to start at; -1 for the last. */
  constructor(api, { turn, view, moved }) {
    Object.assign(this, { api, turn, moved, place: view });
  }

  async load() {
    this.screen = viewSize();
    const [width, height] = this.screen.map((side) => Math.max(side, 50));
    this.page = await this.api.get("views", { width, height });
    ({ views: this.views, direction: this.direction, skip: this.skip } = this.page);
    this.place = this.place in this.views ? this.place : this.views.length - 1;
  }

  show(ended = false) {
    byId("whole").onclick = () => this.toggleWhole();
    byId("back").onclick = () => this.step(-1);
    byId("end").hidden = !ended;
    showPage(this.page, () => this.resized());
  }

  leave() {
    this.left = true;
    this.camera.stop();
    byId("end").hidden = true;
    byId("whole").onclick = null;
    return true;
  }

  /** A screen of another shape has other views, of which the nearest is taken. */
  async resized() {
    if (this.left) return;
    const ended = !byId("end").hidden;
    this.look(false, ended);
    const [width, height] = viewSize();
    if (same([width, height], this.screen) || Math.min(width, height) < 50) return;
    const screen = (this.screen = [width, height]);
    const { views } = await this.api.get("views", { width, height });
    if (this.left || screen !== this.screen) return;
    const { bounds, frames } = this.views[this.place];
    this.views = views;
    this.place = this.nearest(centreOf(bounds), (view) => view.frames.includes(frames[0]) || same(view.frames, frames));
    this.look(false, !byId("end").hidden);
  }

  /** The place of the view whose centre is nearest, among those that pass the test if any do. */
  nearest([x, y], test) {
    const costs = this.views.map((view) => {
      const [cx, cy] = centreOf(view.bounds);
      return Math.hypot(cx - x, cy - y) + (test(view) ? 0 : 1e9);
    });
    return costs.indexOf(Math.min(...costs));
  }

  toggleWhole() {
    this.whole = !this.whole;
    this.look(true);
  }

  step(by) {
    if (this.left) return;
    if (!byId("end").hidden) return this.look(false, by > 0);
    if (!(this.place + by in this.views)) return this.turn(by) || this.look(false, by > 0);
    this.place += by;
    this.whole = false;
    this.look(true);
  }

  /** Scrolling along a long frame passes its pieces, so that the next step goes on from there. */
  scroll(dx, dy, glide) {
    this.camera.pan(dx, dy, glide);
    const { extent, frames } = this.views[this.place];
    const place = this.nearest(this.camera.centre, (view) => same(view.extent, extent) && same(view.frames, frames));
    if (this.whole || place === this.place) return;
    this.place = place;
    this.label();
  }

  wheel(event) {
    event.preventDefault();
    const unit = event.deltaMode ? 30 : 1;
    const { bounds, extent } = this.shown;
    const tall = extent[3] - extent[1] > bounds[3] - bounds[1] + 1;
    if (tall && !event.ctrlKey) this.scroll(-event.deltaX * unit, -event.deltaY * unit);
    else this.camera.zoom(2 ** ((-event.deltaY * unit) / WHEEL_DOUBLES), [event.clientX, event.clientY]);
  }

  pointerdown = (event) => this.gestures.down(event);
  pointermove = (event) => this.gestures.move(event);
  pointerup = (event) => this.gestures.up(event);
  pointercancel = (event) => this.gestures.cancel(event);

  /** Of a long page, the screenful around the present view. */
  wholePage() {
    const { width, height } = this.page;
    const extent = [0, 0, width, height];
    if (height <= LONG * width) return { bounds: extent, extent };
    const [, y] = centreOf(this.views[this.place].bounds);
    return { bounds: [0, y - 0.7 * width, width, y + 0.7 * width], extent };
  }

  look(glide, ended = false) {
    this.shown = this.whole ? this.wholePage() : this.views[this.place];
    const [page, lit] = [[0, 0, this.page.width, this.page.height], this.shown.extent].map(boxCorners);
    draw([shape("path", { class: "shade", d: `M${page.join(" ")}Z M${lit.join(" ")}Z` })]);
    this.camera.frame(this.shown, glide);
    byId("whole").setAttribute("aria-pressed", Boolean(this.whole));
    byId("end").hidden = !ended;
    this.label();
  }

  label() {
    const { frames, extent } = this.views[this.place];
    const { width, height, frames: count, uncut } = this.page;
    const numbers = frames.length > 1 ? `Frames ${frames[0] + 1}–${frames.at(-1) + 1}` : `Frame ${frames[0] + 1}`;
    const loose = uncut ? "Between frames" : same(extent, [0, 0, width, height]) ? "Whole page" : "Text";
    const other = count ? loose : "No frames";
    byId("place").textContent = frames.length ? `${numbers} of ${count}` : other;
    this.moved(this.place);
  }
}
