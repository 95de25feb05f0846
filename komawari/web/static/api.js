// Requests to the server.

export async function request(address, method = "GET", body = undefined) {
  let response;
  try {
    const headers = body && { "Content-Type": "application/json" };
    response = await fetch(address, { method, headers, body: body && JSON.stringify(body) });
  } catch {
    throw new Error("The server does not answer. Is komawari serve still running?");
  }
  const content = await response.json().catch(() => ({}));
  if (response.ok) return content;
  const gone = [404, 405].includes(response.status) && "The server now has another book. Reload to see it.";
  const message = content.error ?? (gone || `The server failed with status ${response.status}.`);
  throw Object.assign(new Error(message), { conflict: response.status === 409 });
}

/** One page of the book, as one model sees it. */
export class PageApi {
  constructor(book, number, model) {
    Object.assign(this, { number, model, base: `api/${book.id}/pages/${number}`, entry: book.pages[number] });
  }

  get(what, parameters = {}) {
    return request(`${this.base}/${what}?${new URLSearchParams({ model: this.model, ...parameters })}`);
  }

  save(page, revision) {
    return request(`${this.base}/labels`, "PUT", { page, revision });
  }

  /** The page's frames in reading order. */
  async sorted(page) {
    return (await request(`${this.base}/order`, "POST", { page })).map((place) => page.frames[place]);
  }
}
