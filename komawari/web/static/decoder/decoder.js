// Runs a model's point decoder in the browser, on embeddings that the server makes. Other pages may import this.

/** Load onnxruntime-web, and the decoder at an address. */
export async function loadDecoder(address) {
  const [ort, model] = await Promise.all([import("./onnxruntime/ort.wasm.bundle.min.mjs"), fetched(address)]);
  return new Decoder(ort, await ort.InferenceSession.create(await model.arrayBuffer()));
}

class Decoder {
  constructor(ort, session) {
    Object.assign(this, { ort, session });
  }

  /** A prepared page. `address` is that of its embeddings, to which a tile's number is added. */
  page(tiles, address) {
    return new Page(this, tiles, new URL(address, document.baseURI));
  }
}

class Page {
  embeddings = [];

  constructor({ ort, session }, tiles, address) {
    Object.assign(this, { ort, session, tiles, address });
  }

  /** A tile's embedding is fetched once, when it is first needed. */
  embedding(tile) {
    return (this.embeddings[tile] ??= this.download(tile).catch((error) => {
      delete this.embeddings[tile];
      throw error;
    }));
  }

  async download(tile) {
    this.address.searchParams.set("tile", tile);
    const response = await fetched(this.address);
    const shape = response.headers.get("Tensor-Shape").split(",").map(Number);
    return new this.ort.Tensor("float16", new Uint16Array(await response.arrayBuffer()), shape);
  }

  /** `{corners, score}` of the frame under a point, in pixels of the page; or null. The corners are not snapped. */
  async query(x, y) {
    const tile = this.tiles.findIndex(({ owns: [x0, y0, x1, y1] }) => x0 <= x && x <= x1 && y0 <= y && y <= y1);
    if (tile < 0) return null;
    const [x0, y0, x1, y1] = this.tiles[tile].bounds;
    const points = new this.ort.Tensor("float32", [(x - x0) / (x1 - x0), (y - y0) / (y1 - y0)], [1, 2]);
    const { corners, inside, score } = await this.session.run({ embedding: await this.embedding(tile), points });
    if (inside.data[0] <= 0.5) return null;
    const corner = (at) => [x0 + corners.data[at] * (x1 - x0), y0 + corners.data[at + 1] * (y1 - y0)];
    return { corners: [0, 2, 4, 6].map(corner), score: score.data[0] };
  }
}

/** Wrap an async function so that one call runs at a time, and of those that come meanwhile only the last follows. */
export function latestOnly(work) {
  let [waiting, running] = [null, false];
  return async (...given) => {
    waiting = given;
    if (running) return;
    running = true;
    try {
      for (let next; (next = waiting); ) {
        waiting = null;
        await work(...next);
      }
    } finally {
      running = false;
    }
  };
}

async function fetched(address) {
  const response = await fetch(address);
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).error ?? `status ${response.status}`);
  return response;
}
