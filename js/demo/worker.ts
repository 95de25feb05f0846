/** Runs the package off the main thread. Its first message holds the runtime and the model, and each later one a page. */

import { env } from "onnxruntime-web/wasm";
import { detect, type Options } from "../src/browser.js";

self.onmessage = ({ data: { runtime, model } }: MessageEvent<Record<string, Uint8Array>>) => {
  env.wasm.wasmBinary = runtime;
  // Loads the model while the user looks for a file. If that fails, it will again for the first page, and be told.
  detect(new ImageData(1, 1), { model }).catch(() => {});
  self.onmessage = ({ data: { image, options }, ports: [port] }: MessageEvent<{ image: Blob; options: Options }>) =>
    detect(image, { ...options, model }).then(
      (page) => port.postMessage({ page }),
      (error) => port.postMessage({ error: error.message }),
    );
};
