import type { Bounds, Pixels } from "./page.js";

/** A decoded image, from which tiles are read. */
export interface Picture {
  width: number;
  height: number;
  /** A part of it, shrunk to this size if the platform has a quick way to. */
  read(bounds: Bounds, width: number, height: number): Promise<Pixels>;
  close?(): void;
}

export function isPixels(image: unknown): image is Pixels {
  return ArrayBuffer.isView((image as Partial<Pixels> | undefined)?.data);
}

export function pictureOf(pixels: Pixels): Picture {
  const { data, width, height } = pixels;
  const sized = [width, height].every((side) => Number.isInteger(side) && side > 0);
  if (!sized || data.BYTES_PER_ELEMENT !== 1 || ![3, 4].includes(data.length / width / height)) {
    throw new TypeError(`${data.length} values are not the RGB or RGBA bytes of ${width} by ${height} pixels`);
  }
  return { width, height, read: async (bounds) => rgbOf(pixels, bounds) };
}

/** A part of an image, on white paper where it is transparent. */
export function rgbOf({ data, width, height }: Pixels, [x0, y0, x1, y1]: Bounds = [0, 0, width, height]): Pixels {
  const channels = data.length / width / height;
  const rgb = new Uint8Array((x1 - x0) * (y1 - y0) * 3);
  for (let y = y0, to = 0; y < y1; y++) {
    for (let from = (y * width + x0) * channels, end = (y * width + x1) * channels; from < end; from += channels) {
      const alpha = channels === 4 ? data[from + 3] : 255;
      for (let at = from; at < from + 3; at++) {
        rgb[to++] = alpha === 255 ? data[at] : 255.5 - ((255 - data[at]) * alpha) / 255;
      }
    }
  }
  return { data: rgb, width: x1 - x0, height: y1 - y0 };
}
