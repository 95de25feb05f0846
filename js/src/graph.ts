/** Runs the graph, whose interface is in docs/graph.md, on one image. */

import { env, InferenceSession, Tensor } from "onnxruntime-web/wasm";
import type { Bounds, Box, Direction, Page, Pixels, Point } from "./page.js";

export type Findings = Pick<Page, "confidence" | "frames" | "boxes">;

const CATEGORIES = ["text", "face", "body"] as const;
const KINDS = ["speech", "caption", "other"] as const;
const OF_FRAMES = ["frames", "frame_scores", "confidence"];
const OF_BOXES = ["boxes", "box_scores", "box_classes", "box_frames", "box_kinds", "box_characters"];

export async function openGraph(model: Uint8Array): Promise<InferenceSession> {
  env.wasm.numThreads ??= 1; // further threads load the runtime again by its file's name, which bundlers change
  // Optimising the graph would add a third to the start, and makes no page quicker in WebAssembly.
  const session = await InferenceSession.create(model, { graphOptimizationLevel: "disabled" });
  if (session.inputNames.includes("image")) return session;
  await session.release();
  throw new Error("it is not a whole graph, such as `komawari export --model fast` writes");
}

/** `rgb` shows these `bounds` of a page, at any scale. The findings are in pixels of the page. */
export async function runGraph(
  session: InferenceSession,
  rgb: Pixels,
  [x0, y0, x1, y1]: Bounds,
  direction: Direction,
  boxes: boolean,
): Promise<Findings> {
  const inputs = {
    image: new Tensor("uint8", rgb.data as Uint8Array, [rgb.height, rgb.width, 3]),
    rtl: new Tensor("bool", [direction === "rtl"], []),
    with_boxes: new Tensor("bool", [boxes], []),
  };
  const outputs = await session.run(inputs, [...OF_FRAMES, ...OF_BOXES]);
  const numbers = (name: string) => [...(outputs[name].data as Float32Array | Int32Array)];
  const [outlines, frameScores, [confidence]] = OF_FRAMES.map(numbers);
  const [bounds, scores, classes, holders, kinds, characters] = OF_BOXES.map(numbers);
  const placed = ([x, y]: number[]): Point => [x0 + (x * (x1 - x0)) / rgb.width, y0 + (y * (y1 - y0)) / rgb.height];

  return {
    confidence,
    frames: rows(rows(outlines, 2).map(placed), outputs.frames.dims[1]).map((points, n) => ({
      corners: points.filter(([x, y], at) => x !== points[at - 1]?.[0] || y !== points[at - 1]?.[1]),
      score: frameScores[n],
    })),
    boxes: rows(rows(bounds, 2).map(placed), 2).map(
      ([low, high], n): Box => ({
        category: CATEGORIES[classes[n] - 1],
        bounds: [...low, ...high],
        score: scores[n],
        frame: holders[n] < 0 ? undefined : holders[n],
        kind: KINDS[kinds[n]],
        character: characters[n] < 0 ? undefined : String(characters[n]),
      }),
    ),
  };
}

function rows<T>(values: T[], length: number): T[][] {
  return Array.from({ length: values.length / length }, (_, n) => values.slice(n * length, (n + 1) * length));
}
