// The frame under the pointer: from the model's decoder in this browser where it can run, and else from the server.

import { loadDecoder } from "./decoder/decoder.js";

const decoders = []; // by model

/** `{query(x, y), where}` for a page. It has `tiles` only if its model has a decoder, and the runtime is installed. */
export async function hoverSource(api, tiles) {
  try {
    if (tiles) {
      const decoder = await (decoders[api.model] ??= loadDecoder(`${api.root}/decoder?model=${api.model}`));
      const page = decoder.page(tiles, `${api.base}/embedding?model=${api.model}`);
      await page.query(0, 0); // the first embedding, and the runtime's slow first run
      return { query: (x, y) => page.query(x, y), where: "in this browser" };
    }
  } catch (error) {
    console.warn("The decoder does not run here:", error); // as where WebAssembly is switched off
  }
  return { query: (x, y) => api.get("query", { x, y }), where: "by the server" };
}
