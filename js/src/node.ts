import { readFile } from "node:fs/promises";
import { detector } from "./detector.js";

export type * from "./page.js";

/**
 * Finds the frames of a page. The first call loads the model.
 *
 * The image is pixels; or, if `sharp` is installed, a file's path or contents, which are turned as their EXIF says.
 */
export const detect = detector<string | Uint8Array | Blob>({
  async decode(image) {
    const { default: sharp } = await import("sharp").catch((cause) => {
      throw new Error("Node decodes no files by itself. Run `npm install sharp`, or pass pixels", { cause });
    });
    const file = sharp(image instanceof Blob ? await image.arrayBuffer() : image, { autoOrient: true });
    const { data, info } = await file.flatten({ background: "white" }).raw().toBuffer({ resolveWithObject: true });
    const raw = { width: info.width, height: info.height, channels: info.channels };
    return {
      ...raw,
      async read([left, top, right, bottom], width, height) {
        const tile = sharp(data, { raw }).extract({ left, top, width: right - left, height: bottom - top });
        return { data: await tile.resize(width, height, { fit: "fill" }).raw().toBuffer(), width, height };
      },
    };
  },

  load: (model) => readFile(model),
});
