/** The worker, from the parts that scripts/demo.js has put at the end of the page. */

import type { Options, Page } from "../src/page.js";

async function unpacked(id: string): Promise<ArrayBuffer> {
  const { body } = await fetch(`data:;base64,${document.getElementById(id)?.textContent}`);
  return new Response(body?.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

async function start() {
  await new Promise((parsed) => addEventListener("DOMContentLoaded", parsed));
  const [code, runtime, model] = await Promise.all(["worker", "runtime", "model"].map(unpacked));
  const worker = new Worker(URL.createObjectURL(new Blob([code], { type: "text/javascript" })));
  const crashed = new Promise<never>((_, reject) => {
    worker.onerror = ({ message }) => reject(new Error(`this browser cannot run the model (${message}).`));
  });
  worker.postMessage({ runtime, model: new Uint8Array(model) }, [runtime, model]);
  return { worker, crashed };
}

export const started = start();

export async function find(image: Blob, options: Options): Promise<Page> {
  const { worker, crashed } = await started;
  const { port1, port2 } = new MessageChannel();
  worker.postMessage({ image, options }, [port2]);
  return new Promise((resolve, reject) => {
    port1.onmessage = ({ data: { page, error } }) => (page ? resolve(page) : reject(new Error(error)));
    crashed.catch(reject);
  });
}
