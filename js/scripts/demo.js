// Writes the demo as one file, site/index.html. With all that it needs inside, it opens from a disk as from any host.

import { mkdir, readFile, writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { gunzipSync, gzipSync } from "node:zlib";
import { build } from "esbuild";

/** @param {string} entry */
async function bundled(entry) {
  const { outputFiles } = await build({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    write: false,
    // From a disk, only a classic worker starts, and that has no import.meta. Nothing is loaded from this address.
    define: { "import.meta.url": '"demo:/"' },
  });
  return outputFiles[0].text;
}

/** @param {string | Buffer} content */
const packed = (content) => gzipSync(content).toString("base64");
/** @param {string} path */
const text = (path) => readFile(path, "utf8");

const runtime = fileURLToPath(import.meta.resolve("onnxruntime-web/ort-wasm-simd-threaded.wasm"));
const runtimeLicence = await text("../komawari/web/static/decoder/onnxruntime/LICENSE.txt");
const licences = {
  "Komawari and its model": await text("../LICENSE"),
  "zip.js": await text("node_modules/@zip.js/zip.js/LICENSE"),
  "ONNX Runtime Web": runtimeLicence.slice(runtimeLicence.indexOf("MIT License")),
  // ThirdPartyNotices.txt of the Python package onnxruntime. The npm package leaves it out.
  "What ONNX Runtime builds on": gunzipSync(await readFile("demo/onnxruntime-notices.txt.gz")),
};

/** @type {Record<string, string>} */
const parts = {
  style: await bundled("demo/style.css"),
  main: await bundled("demo/main.ts"),
  licences: Object.entries(licences)
    .map(([name, licence]) => `==== ${name} ====\n\n${licence}`.replaceAll("&", "&amp;").replaceAll("<", "&lt;"))
    .join("\n\n"),
  worker: packed(await bundled("demo/worker.ts")),
  runtime: packed(await readFile(runtime)),
  model: packed(await readFile("../komawari/weights/fast.onnx")),
};
const page = (await text("demo/index.html")).replace(/\/\* (\w+) \*\//g, (_, name) => parts[name]);
await mkdir("site", { recursive: true });
await writeFile("site/index.html", page);
