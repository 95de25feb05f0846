// Where the user is: page, mode, model and view. It stands in the address, and the browser keeps it for the next visit.

const MODES = ["query", "correct", "read"];

function remembered(book) {
  try {
    return localStorage.getItem(book.id) ?? "";
  } catch {
    return ""; // storage is switched off
  }
}

/** What the address says. An address that names no page goes on where this book was left. */
export function savedPlace(book) {
  const inAddress = new URLSearchParams(location.hash.slice(1));
  const given = new URLSearchParams(inAddress.has("page") ? "" : remembered(book));
  for (const [name, value] of inAddress) given.set(name, value);
  const [mode, model] = [given.get("mode"), Number(given.get("model"))];
  const phone = matchMedia("(pointer: coarse)").matches;
  return {
    page: Number(given.get("page")) - 1,
    mode: MODES.includes(mode) ? mode : phone ? "read" : "query",
    model: model in book.models ? model : 0,
    view: Math.max(Math.round(given.get("view")) - 1, 0) || 0,
  };
}

export function savePlace(book, place) {
  const text = new URLSearchParams({ ...place, page: place.page + 1, view: place.view + 1 }).toString();
  try {
    history.replaceState(null, "", `#${text}`);
    localStorage.setItem(book.id, text);
  } catch {
    // Storage is switched off, or Safari has had too many changes of address in a row.
  }
}
