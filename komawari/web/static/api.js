// Requests to the server.

import { alertBar } from "./ui.js";

const OFFLINE = "The server does not answer. Is komawari serve still running?";

/** The answer to a request. A refusal is thrown, with the server's reason. */
export async function send(address, method = "GET", body = undefined) {
  let response;
  try {
    const headers = body && { "Content-Type": "application/json" };
    response = await fetch(address, { method, headers, body: body && JSON.stringify(body) });
  } catch {
    throw Object.assign(new Error(OFFLINE), { offline: true, foreseen: true });
  }
  if (alertBar.element.textContent === OFFLINE) alertBar.hide(); // with a button, it waits for that
  if (response.ok) return response;
  const content = await response.json().catch(() => ({}));
  const gone = [404, 405].includes(response.status) && "The server now has another book. Reload to see it.";
  const message = content.error ?? (gone || `The server failed with status ${response.status}.`);
  throw Object.assign(new Error(message), { conflict: response.status === 409, foreseen: true });
}

export const request = async (...parts) => (await send(...parts)).json();

/** One page of the book, as one model sees it. */
export class PageApi {
  constructor(book, number, model) {
    const root = `api/${book.id}`;
    Object.assign(this, { number, model, root, base: `${root}/pages/${number}`, name: book.pages[number].name });
  }

  get(what, parameters = {}) {
    return request(`${this.base}/${what}?${new URLSearchParams({ model: this.model, ...parameters })}`);
  }

  /** Without a page, it is taken out of the labels. `again` says that this very save may have arrived before. */
  save(page, revision, again) {
    return request(`${this.base}/labels`, page ? "PUT" : "DELETE", { page, revision, again });
  }

  /** For each frame of a slice, the seams across which it is joined to a part on one of the `neighbours`. */
  joins(page, neighbours) {
    return request(`${this.base}/joins`, "POST", { page, ...neighbours });
  }

  /** The page's boxes, with those of the categories that it has none of. With `read`, texts get their strings. */
  completed(page, read) {
    return request(`${this.base}/boxes`, "POST", { page, read });
  }

  /** The page's frames after "order", or after "split" or "merge" along a line. */
  reframed(how, page, line) {
    return request(`${this.base}/${how}`, "POST", { page, line });
  }
}
