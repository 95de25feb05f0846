// On a slice of a webtoon, marks the frames that are joined to a part on the slice above or below.

import { hue } from "./shapes.js";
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
        const [edge, inwards, arrow] = seam === "above" ? [0, 1, "↑"] : [height, -1, "↓"];
        const [one, other] = frame.corners.toSorted((a, b) => Math.abs(a[1] - edge) - Math.abs(b[1] - edge));
        const [x, y] = [(one[0] + other[0]) / 2, edge + inwards * 16 * unit];
        const size = { width: 64 * unit, height: 18 * unit, rx: 9 * unit };
        return [
          shape("rect", { x: x - size.width / 2, y: y - size.height / 2, ...size, class: `badge ${hue(number)}` }),
          shape("text", { x, y, "font-size": 11 * unit, class: "badge" }, `joined ${arrow}`),
        ];
      }),
    );
  }
}
