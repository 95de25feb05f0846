// Where the user is: page, mode, model, and the spot on the page. Each tab keeps it across a reload, and the browser
// for the book's next visit. It stays out of the address, where a bookmark or the next book would pick it up.

const MODES = ["query", "correct", "read"];

function remembered(book) {
  try {
    return history.state?.[book.id] ?? localStorage.getItem(book.id) ?? "";
  } catch {
    return ""; // storage is switched off
  }
}

/** Where this book was left, but for what the address says. Its page is only `offered` if the book has a place. */
export function savedPlace(book) {
  const [given, inAddress] = [remembered(book), location.hash.slice(1)].map((text) => new URLSearchParams(text));
  const linked = inAddress.has("page") ? Number(inAddress.get("page")) - 1 : null;
  for (const [name, value] of inAddress) {
    if (["mode", "model"].includes(name) || !given.has(name)) given.set(name, value);
  }
  const [page, mode, model] = [Number(given.get("page")) - 1, given.get("mode"), Number(given.get("model"))];
  const spot = given.get("spot")?.split(",").map(Number);
  const phone = matchMedia("(pointer: coarse)").matches;
  const place = {
    page,
    mode: MODES.includes(mode) ? mode : phone ? "read" : "query",
    model: model in book.models ? model : 0,
    view: Math.max(Math.round(given.get("view")) - 1, 0) || 0,
    spot: spot?.length === 3 && spot.every(Number.isFinite) ? spot : null,
  };
  return { place, offered: linked !== page && linked in book.pages ? linked : null };
}

export function savePlace(book, { page, mode, model, spot }) {
  const text = new URLSearchParams({ page: page + 1, mode, model, spot: spot ?? "" }).toString();
  try {
    localStorage.setItem(book.id, text);
  } catch {
    // Storage is switched off.
  }
  try {
    history.replaceState({ [book.id]: text }, "", location.pathname);
  } catch {
    // Safari has had too many changes in a row.
  }
}
