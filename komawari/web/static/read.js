// Read: step through the book view by view. The server plans the views for this screen.

import { Camera, centreOf } from "./camera.js";
import { boxCorners } from "./shapes.js";
import { draw, LONG, shape, showPage, viewSize } from "./stage.js";
import { byId } from "./ui.js";

const WHEEL_DOUBLES = 300; // pixels of scrolling that double the zoom

const same = (first, second) => String(first) === String(second);
const isTall = ({ bounds, extent }) => extent[3] - extent[1] > bounds[3] - bounds[1] + 1;

export class Read {
  static keys = {
    w: (read) => read.toggleWhole(),
    "+": (read) => read.camera.zoom(1.5),
    "=": (read) => read.camera.zoom(1.5),
    "-": (read) => read.camera.zoom(1 / 1.5),
  };

  camera = new Camera();
  travelled = 0; // how far the present gesture has scrolled

  /** It starts at `spot` if there is one, and else at `view`; -1 for the last. A spot is [x, y, frame], or -1 for none. */
  constructor(api, { turn, view, spot, moved }) {
    Object.assign(this, { api, turn, moved, spot, place: view });
  }

  async load() {
    this.screen = viewSize();
    const [width, height] = this.screen.map((side) => Math.max(side, 50));
    this.page = await this.api.get("views", { width, height });
    ({ views: this.views, direction: this.direction, skip: this.skip } = this.page);
    if (this.spot) this.place = this.placeOfSpot();
    else this.moveTo(this.place in this.views ? this.place : this.views.length - 1);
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
    this.views = views;
    this.place = this.placeOfSpot();
    this.look(false, !byId("end").hidden);
  }

  moveTo(place) {
    const { bounds, frames } = this.views[place];
    Object.assign(this, { place, spot: [...centreOf(bounds).map(Math.round), frames[0] ?? -1] });
  }

  placeOfSpot() {
    const [x, y, frame] = this.spot;
    return this.nearest([x, y], ({ frames }) => (frame < 0 ? !frames.length : frames.includes(frame)));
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
    const place = this.scrolled ? this.placeBeyondScreen(by) : this.place + by;
    if (!(place in this.views)) return this.turn(by) || (by > 0 && (byId("end").hidden = false));
    this.moveTo(place);
    this.whole = false;
    this.look(true);
  }

  isPieceOfThis({ extent, frames }) {
    return same(extent, this.views[this.place].extent) && same(frames, this.views[this.place].frames);
  }

  /** The first piece of a tall frame that reaches past the screen's end, or else the view after them all. */
  placeBeyondScreen(by) {
    const [, top, , height] = this.camera.box;
    const passed = ({ bounds }) => (by > 0 ? bounds[3] <= top + height + 1 : bounds[1] >= top - 1);
    const pieces = [...this.views.keys()].filter((place) => this.isPieceOfThis(this.views[place]));
    if (by < 0) pieces.reverse();
    return pieces.find((place) => !passed(this.views[place])) ?? pieces.at(-1) + by;
  }

  /** Scrolling along a tall frame passes its pieces, so that a reload comes back there. */
  scroll(dx, dy, glide) {
    if (!byId("end").hidden) return;
    const [, from] = this.camera.centre;
    this.camera.pan(dx, dy, glide);
    this.travelled += Math.abs(this.camera.centre[1] - from);
    if (this.whole || !isTall(this.shown)) return;
    this.scrolled = true;
    const place = this.nearest(this.camera.centre, (view) => this.isPieceOfThis(view));
    if (place === this.place) return;
    this.moveTo(place);
    this.label();
  }

  /** In a webtoon, a swipe that finds nothing left to scroll takes a step. */
  swipeVertically(sign) {
    const { uncut, width, height } = this.page;
    if ((uncut || height > LONG * width) && this.travelled < 1 && !this.camera.zoomed) this.step(-sign);
  }

  wheel(event) {
    event.preventDefault();
    const unit = event.deltaMode ? 30 : 1;
    if (isTall(this.shown) && !event.ctrlKey) this.scroll(-event.deltaX * unit, -event.deltaY * unit);
    else this.camera.zoom(2 ** ((-event.deltaY * unit) / WHEEL_DOUBLES), [event.clientX, event.clientY]);
  }

  /** Of a long page, the screenful around the present view. */
  wholePage() {
    const { width, height } = this.page;
    const extent = [0, 0, width, height];
    if (height <= LONG * width) return { bounds: extent, extent };
    const [, y] = centreOf(this.views[this.place].bounds);
    return { bounds: [0, y - 0.7 * width, width, y + 0.7 * width], extent };
  }

  look(glide, ended = false) {
    this.scrolled = false;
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
    const { width, height, frames: count } = this.page;
    const numbers = frames.length > 1 ? `Frames ${frames[0] + 1}–${frames.at(-1) + 1}` : `Frame ${frames[0] + 1}`;
    const loose = !this.page.uncut && same(extent, [0, 0, width, height]) ? "Whole page" : "Between frames";
    const other = count ? loose : "No frames";
    byId("place").textContent = frames.length ? `${numbers} of ${count}` : other;
    this.moved(this.spot);
  }
}
