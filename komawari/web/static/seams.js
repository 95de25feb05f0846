// On a slice of a webtoon, marks the frames that are joined to a part on the slice above or below.

import { boundsOf, hue } from "./shapes.js";
import { pixel, shape } from "./stage.js";

export class Seams {
  joins = []; // for each frame, "above" and "below" where they apply

  /** `changed` is called when there are new marks to draw. */
  constructor(api, changed) {
    Object.assign(this, { api, changed });
  }

  /** `labels` is the page as JSON text. A failure only leaves the marks out: a save says what is wrong. */
  async update(labels) {
    if (labels === this.labels) return;
    Object.assign(this, { labels, joins: [] });
    try {
      const neighbours = (this.neighbours ??= await this.api.get("neighbours"));
      if (!neighbours.above && !neighbours.below) return;
      const joins = await this.api.joins(JSON.parse(labels), neighbours);
      if (labels !== this.labels) return;
      this.joins = joins;
      this.changed();
    } catch {
      this.labels = null;
    }
  }

  draw({ frames, height }) {
    const unit = pixel();
    return frames.flatMap((frame, number) =>
      (this.joins[number] ?? []).flatMap((seam) => {
        const [x0, , x1] = boundsOf(frame.corners);
        const [x, y] = [(x0 + x1) / 2, seam === "above" ? 22 * unit : height - 22 * unit];
        const size = { width: 116 * unit, height: 22 * unit, rx: 11 * unit };
        return [
          shape("rect", { x: x - size.width / 2, y: y - size.height / 2, ...size, class: `badge ${hue(number)}` }),
          shape("text", { x, y, "font-size": 13 * unit, class: "badge" }, `joined ${seam}`),
        ];
      }),
    );
  }
}
