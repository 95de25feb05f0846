import { detector } from "./detector.js";
import { rgbOf } from "./pixels.js";

export type * from "./page.js";

/**
 * Finds the frames of a page, in a window or a worker. The first call loads the model.
 *
 * The image is a `Blob` or `File`, a loaded `<img>`, a canvas, an `ImageBitmap`, or pixels. It is turned as its EXIF says.
 */
export const detect = detector<ImageBitmapSource>({
  async decode(image) {
    const bitmap = await createImageBitmap(image);
    return {
      width: bitmap.width,
      height: bitmap.height,
      // A canvas for each tile, since one cannot be as large as a long strip.
      async read([x0, y0, x1, y1], width, height) {
        const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
        if (!context) throw new Error("The browser has no room for a canvas");
        context.imageSmoothingQuality = "medium";
        context.scale(width / (x1 - x0), height / (y1 - y0));
        context.drawImage(bitmap, -x0, -y0);
        return rgbOf(context.getImageData(0, 0, width, height));
      },
      close: () => bitmap.close(),
    };
  },

  async load(model) {
    const response = await fetch(model);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  },
});
