/** x and y, in pixels of the image. */
export type Point = [number, number];
/** x0, y0, x1, y1. */
export type Bounds = [number, number, number, number];
export type Direction = "ltr" | "rtl";

export interface Frame {
  /** Clockwise. A quadrilateral has four, from its top left; a round or notched frame has up to 48. */
  corners: Point[];
  score: number;
}

export interface Box {
  category: "text" | "face" | "body";
  bounds: Bounds;
  score: number;
  /** Its frame's place in `frames`, if it lies in one. */
  frame?: number;
  /** Of a text. */
  kind?: "speech" | "caption" | "other";
  /** Who is shown, or who speaks. Boxes of one frame share it; the same person has another in the next frame. */
  character?: string;
}

/** As a page of the JSON that `komawari detect` writes. */
export interface Page {
  width: number;
  height: number;
  direction: Direction;
  /** From 0 to 1: how likely it is that the frames are right. */
  confidence: number;
  /** In reading order. */
  frames: Frame[];
  /** Texts in reading order, then faces, then bodies. */
  boxes: Box[];
}

/** Rows of RGB or RGBA, a byte for each channel. An `ImageData` is such a thing. */
export interface Pixels {
  data: Uint8Array | Uint8ClampedArray;
  width: number;
  height: number;
}

export interface Options {
  /** "rtl" for manga. The default is "ltr". */
  direction?: Direction;
  /** Whether to find text, faces and bodies too. */
  boxes?: boolean;
  /** Another graph, or the package's own from another place: its bytes, its URL in a browser, or its path in Node. */
  model?: Uint8Array | URL | string;
}
