// Tells a tap, a swipe, a drag and a pinch apart. Lengths are pixels of the screen.

import { middleOf as middle } from "./shapes.js";

const SLIP = 10; // that a tap may move
const SWIPE = 50;
const COAST = 220; // milliseconds for which a flick goes on

const spread = ([a, b]) => Math.hypot(a[0] - b[0], a[1] - b[1]) || 1;

export class Gestures {
  fingers = new Map();

  /** `on` has press(), tap(x), swipe(sign), swipeVertically(sign), drag(dx, dy), flick(dx, dy) and pinch(factor, point). */
  constructor(on) {
    this.on = on;
  }

  pointerdown(event) {
    if (event.button !== 0) return;
    const point = [event.clientX, event.clientY];
    if (event.isPrimary) {
      this.fingers.clear();
      this.on.press();
      Object.assign(this, { start: point, kind: "tap", speed: [0, 0], time: event.timeStamp });
    } else this.kind = "pinch"; // until every finger is up
    this.fingers.set(event.pointerId, point);
    event.currentTarget.setPointerCapture(event.pointerId);
  }

  pointermove({ pointerId, clientX, clientY, timeStamp }) {
    if (!this.fingers.has(pointerId)) return;
    const before = [...this.fingers.values()];
    const after = [...this.fingers.set(pointerId, [clientX, clientY]).values()];
    if (this.kind === "tap" && spread([this.start, after[0]]) > SLIP) this.kind = "drag";
    if (this.kind === "tap") return;
    const shift = middle(after).map((value, axis) => value - middle(before)[axis]);
    this.speed = shift.map((length) => length / Math.max(timeStamp - this.time, 8));
    this.time = timeStamp;
    if (after.length > 1) this.on.pinch(spread(after) / spread(before), middle(after));
    this.on.drag(...shift);
  }

  pointerup({ pointerId, clientX, clientY, timeStamp }) {
    if (!this.fingers.delete(pointerId) || this.kind === "pinch") return;
    if (this.kind === "tap") return this.on.tap(clientX);
    const [dx, dy] = [clientX - this.start[0], clientY - this.start[1]];
    if (timeStamp - this.time < 80) this.on.flick(...this.speed.map((speed) => speed * COAST));
    if (Math.abs(dx) > Math.max(SWIPE, 1.5 * Math.abs(dy))) this.on.swipe(Math.sign(dx));
    if (Math.abs(dy) > Math.max(SWIPE, 1.5 * Math.abs(dx))) this.on.swipeVertically(Math.sign(dy));
  }

  /** Or a tap would also click the button that it brings up under the finger. */
  touchstart(event) {
    event.preventDefault();
    document.activeElement.blur();
  }

  pointercancel({ pointerId }) {
    this.fingers.delete(pointerId);
  }
}
