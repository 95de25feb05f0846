// What part of the page fills the screen in Read: a view, which can be zoomed, and scrolled within its extent.

import { lookAt, stage, viewSize } from "./stage.js";

const GLIDE = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 220; // milliseconds
const MARGIN = 6; // screen pixels around a view
const MOST_ZOOM = 6;

export const centreOf = ([x0, y0, x1, y1]) => [(x0 + x1) / 2, (y0 + y1) / 2];

export class Camera {
  get zoomed() {
    return this.scale > 1.02 * this.fitted;
  }

  frame({ bounds, extent }, glide) {
    const scales = viewSize().map((side, axis) => (side - 2 * MARGIN) / (bounds[axis + 2] - bounds[axis]));
    this.scale = this.fitted = Math.min(...scales);
    Object.assign(this, { extent, centre: centreOf(bounds) });
    this.show(glide);
  }

  /** Move the picture by screen pixels. Sideways only when zoomed, since otherwise a swipe that way turns. */
  pan(dx, dy, glide = false) {
    this.centre = [this.centre[0] - (this.zoomed ? dx : 0) / this.scale, this.centre[1] - dy / this.scale];
    this.show(glide);
  }

  /** The point of the screen that is given, by default its middle, stays where it is. */
  zoom(factor, point) {
    const { left, top, right, bottom } = stage.getBoundingClientRect();
    const offset = centreOf([left, top, right, bottom]).map((middle, axis) => (point?.[axis] ?? middle) - middle);
    const scale = Math.min(Math.max(this.scale * factor, this.fitted), MOST_ZOOM * this.fitted);
    this.centre = this.centre.map((value, axis) => value + offset[axis] * (1 / this.scale - 1 / scale));
    this.scale = scale;
    this.show(false);
  }

  show(glide) {
    const size = viewSize().map((side) => side / this.scale);
    this.centre = this.centre.map((value, axis) => {
      const reach = size[axis] / 2 - MARGIN / this.scale;
      const [least, most] = [this.extent[axis] + reach, this.extent[axis + 2] - reach];
      return least > most ? (least + most) / 2 : Math.min(Math.max(value, least), most);
    });
    const target = [...this.centre.map((value, axis) => value - size[axis] / 2), ...size];
    const [from, started] = [this.box ?? target, performance.now()];
    const advance = () => {
      const done = glide && GLIDE ? 1 - (1 - Math.min((performance.now() - started) / GLIDE, 1)) ** 3 : 1;
      lookAt((this.box = target.map((value, part) => from[part] + (value - from[part]) * done)));
      if (done < 1) this.gliding = requestAnimationFrame(advance);
    };
    this.stop();
    advance();
  }

  stop() {
    cancelAnimationFrame(this.gliding);
  }
}
