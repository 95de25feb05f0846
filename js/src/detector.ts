/** All of `detect` that browsers and Node share. */

import type { InferenceSession } from "onnxruntime-web/wasm";
import { type Findings, openGraph, runGraph } from "./graph.js";
import { joined } from "./joining.js";
import type { Options, Page, Pixels } from "./page.js";
import { isPixels, type Picture, pictureOf } from "./pixels.js";
import { tilesOf } from "./tiling.js";

// The graph would shrink a scan itself, but several times slower than a canvas or sharp does.
const SHRUNK_FROM = 3e6; // pixels
const SHRUNK_TO = 1.5e6;

export interface Platform<Image> {
  decode(image: Image): Promise<Picture>;
  load(model: URL | string): Promise<Uint8Array>;
}

export function detector<Image>({ decode, load }: Platform<Image>) {
  let current: { source: Uint8Array | string; session: InferenceSession } | undefined;
  let queue: Promise<unknown> = Promise.resolve();

  /** Only the last model stays loaded. */
  async function sessionOf(model: NonNullable<Options["model"]>): Promise<InferenceSession> {
    const source = model instanceof Uint8Array ? model : String(model);
    if (current?.source === source) return current.session;
    const session = await Promise.resolve(model instanceof Uint8Array ? model : load(model))
      .then(openGraph)
      .catch(explained(`Cannot load the model${typeof source === "string" ? ` ${source}` : ""}`));
    await current?.session.release();
    current = { source, session };
    return session;
  }

  async function detect(image: Image | Pixels, options: Options): Promise<Page> {
    const { direction = "ltr", boxes = false, model = new URL("./model.onnx", import.meta.url) } = options;
    if (direction !== "ltr" && direction !== "rtl")
      throw new TypeError(`direction is "ltr" or "rtl", not ${direction}`);
    const picture = isPixels(image) ? pictureOf(image) : await decode(image).catch(explained("Cannot read the image"));
    try {
      const { width, height } = picture;
      const session = await sessionOf(model);
      const tiles = tilesOf(width, height, direction);
      const parts: Findings[] = [];
      for (const { bounds } of tiles) {
        const size = [bounds[2] - bounds[0], bounds[3] - bounds[1]];
        const scale = size[0] * size[1] > SHRUNK_FROM ? Math.sqrt(SHRUNK_TO / size[0] / size[1]) : 1;
        const rgb = await picture.read(bounds, Math.ceil(size[0] * scale), Math.ceil(size[1] * scale));
        parts.push(await runGraph(session, rgb, bounds, direction, Boolean(boxes)));
      }
      return { width, height, direction, ...joined(parts, tiles) };
    } finally {
      picture.close?.();
    }
  }

  // Calls take turns: a session runs one image at a time, and a whole book's pixels would fill the memory.
  return (image: Image | Pixels, options: Options = {}): Promise<Page> => {
    const page = queue.then(() => detect(image, options));
    queue = page.catch(() => {});
    return page;
  };
}

function explained(what: string) {
  return (cause: unknown): never => {
    throw new Error(`${what}: ${cause instanceof Error ? cause.message : cause}`, { cause });
  };
}
