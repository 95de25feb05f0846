// Which page, mode and model are shown. They stand in the address, so a reload comes back to them.

import { PageApi, request } from "./api.js";
import { Correct } from "./correct.js";
import { Query } from "./query.js";
import { Read } from "./read.js";
import { clearPage, stage } from "./stage.js";
import { byId, calm, element, press, warn, whileBusy } from "./ui.js";

const MODES = { query: Query, correct: Correct, read: Read };

addEventListener("unhandledrejection", (event) => warn(event.reason.message));
const book = await request("api/book");
let place = { page: 0, mode: "query", model: 0 };
let active = null; // the mode's object, once its page is shown
let latest = null; // and the one that was last asked for

function placeInAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const [mode, model] = [given.get("mode"), Number(given.get("model"))];
  return {
    page: Number(given.get("page")) - 1,
    mode: Object.hasOwn(MODES, mode) ? mode : "query",
    model: model in book.models ? model : 0,
  };
}

async function go(change, fromEnd = false) {
  if (active && !(await active.leave())) return showPlace();
  place = { ...place, ...change };
  place.page = Math.min(Math.max(Math.round(place.page) || 0, 0), book.pages.length - 1);
  const mode = new MODES[place.mode](new PageApi(book, place.page, place.model), { listPages, turn, fromEnd });
  [active, latest] = [null, mode];
  document.body.dataset.state = "loading";
  showPlace();
  calm();
  try {
    await whileBusy(mode.load());
    if (latest !== mode) return;
    (active = mode).show();
    document.body.dataset.state = "ready";
  } catch (error) {
    if (latest !== mode) return;
    clearPage();
    const onwards = fromEnd ? { "Previous page": () => turn(-1) } : { "Next page": () => turn(1) };
    warn(error.message, { "Try again": () => go({}), ...onwards });
    document.body.dataset.state = "failed";
  }
}

function turn(by) {
  if (place.page + by in book.pages) go({ page: place.page + by }, by < 0 && place.mode === "read");
}

function showPlace() {
  document.body.dataset.mode = place.mode;
  history.replaceState(null, "", `#${new URLSearchParams({ ...place, page: place.page + 1 })}`);
  press(byId("modes"), place.mode);
  byId("number").value = place.page + 1;
  byId("model").value = place.model;
  byId("previous").disabled = place.page === 0;
  byId("next").disabled = place.page === book.pages.length - 1;
  listPages();
  pageButtons[place.page].scrollIntoView({ block: "nearest" });
}

function listPages() {
  book.pages.forEach(({ saved, checked }, page) => {
    pageButtons[page].className = checked ? "checked" : saved ? "saved" : "";
    pageButtons[page].setAttribute("aria-current", page === place.page);
  });
}

function keydown(event) {
  if (event.target.matches("select, input[type=number]")) return;
  const leaf = { PageDown: 1, PageUp: -1 }[event.key];
  const arrow = place.mode !== "read" && { ArrowRight: 1, ArrowLeft: -1 }[event.key];
  if (!(leaf || arrow) || event.altKey) return active?.keydown?.(event);
  event.preventDefault();
  go({ page: place.page + (leaf || arrow) });
}

const pageButtons = book.pages.map(({ name }, page) =>
  element("button", { title: name, onclick: () => go({ page }) }, element("span", {}, name)),
);
byId("pages").append(...pageButtons.map((button) => element("li", {}, button)));
byId("model").append(...book.models.map((name, value) => element("option", { value }, name)));
byId("title").textContent = book.title;
byId("count").textContent = `/ ${book.pages.length}`;
byId("folder").textContent = book.labels;
document.title = `${book.title} · Komawari`;

byId("modes").onclick = ({ target }) => target.value && go({ mode: target.value });
byId("model").onchange = ({ target }) => go({ model: Number(target.value) });
byId("number").onchange = ({ target }) => go({ page: target.value - 1 });
byId("previous").onclick = () => go({ page: place.page - 1 });
byId("next").onclick = () => go({ page: place.page + 1 });
byId("direction").onchange = () => go({});
byId("left").onclick = () => active?.stepRight(-1);
byId("right").onclick = () => active?.stepRight(1);
byId("whole").onclick = () => active?.toggleWhole();
for (const kind of ["pointerdown", "pointermove", "pointerup", "pointercancel", "contextmenu"]) {
  stage.addEventListener(kind, (event) => active?.[kind]?.(event));
}
addEventListener("change", ({ target }) => target.matches("select, input[type=number]") && target.blur());
addEventListener("keydown", keydown);
addEventListener("hashchange", () => go(placeInAddress()));
addEventListener("beforeunload", (event) => active?.unsaved && event.preventDefault());
go(placeInAddress());
