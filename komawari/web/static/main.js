// Opens the page, mode and model that are asked for, and hands each input to the open mode.

import { PageApi, request } from "./api.js";
import { Correct } from "./correct.js";
import { forgetHistories } from "./draft.js";
import { listenToKeys } from "./keys.js";
import { listenToPageBox, showPageNumber } from "./pagebox.js";
import { savedPlace, savePlace } from "./place.js";
import { Progress } from "./progress.js";
import { Query } from "./query.js";
import { Read } from "./read.js";
import { clearPage, loadPicture, showPicture, stage } from "./stage.js";
import { byId, calm, element, press, warn, whileBusy } from "./ui.js";

const MODES = { query: Query, correct: Correct, read: Read };

addEventListener("unhandledrejection", (event) => warn(event.reason.message));
const book = await request("api/book");
const progress = new Progress(book, (page) => go({ page }));
let place = savedPlace(book);
let active = null; // the mode's object, once its page is shown
let latest = null; // and the one that was last asked for
let opening = Promise.resolve();
let inputs = Promise.resolve();

/** `change` holds parts of the place, or `by`, a number of pages to turn. `first` runs once the old page is left. */
function go(change, first = () => {}) {
  return (opening = open(change, first));
}

async function open({ by = 0, bounced = null, ...change }, first) {
  if (active && !(await active.leave())) return showPlace();
  const page = Math.min(Math.max(Math.round(change.page ?? place.page + by) || 0, 0), book.pages.length - 1);
  place = { ...place, ...(page !== place.page && { view: 0 }), ...change, page };
  const api = new PageApi(book, page, place.model);
  const mode = new MODES[place.mode](api, { progress, turn, nextUnchecked, view: place.view, moved });
  place.view = Math.max(place.view, 0);
  [active, latest] = [null, mode];
  document.body.dataset.state = "loading";
  for (const output of document.querySelectorAll("output")) output.textContent = "";
  showPlace();
  calm();
  try {
    await first();
    const loading = [loadPicture(api, place.mode === "read"), mode.load(), progress.refresh(place.mode === "correct")];
    const [picture] = await whileBusy(Promise.all(loading));
    if (latest !== mode) return;
    if (mode.skip && passOver(by, change.view ?? 0, bounced)) return;
    showPicture(picture);
    (active = mode).show(bounced?.ended);
    document.body.dataset.state = "ready";
  } catch (error) {
    if (latest !== mode) return;
    clearPage();
    const [label, way] = change.view < 0 ? ["Previous page", -1] : ["Next page", 1];
    warn(error.message, { "Try again": () => go({}), ...(page + way in book.pages && { [label]: () => turn(way) }) });
    document.body.dataset.state = "failed";
  }
}

/** Go on from a slice that has no view of its own. At the book's end, go back to the nearest that has one. */
function passOver(by, view, bounced) {
  const way = Math.sign(by) || 1;
  if (place.page + way in book.pages) return go({ by: way, view, bounced });
  if (bounced || !(place.page - way in book.pages)) return null;
  return go({ by: -way, view: way > 0 ? -1 : 0, bounced: { ended: by > 0 } });
}

/** As a reader does: backwards, onto the last view. Returns whether there is such a page. */
function turn(by) {
  if (!(place.page + by in book.pages)) return false;
  go({ by, view: by < 0 && place.mode === "read" ? -1 : 0 });
  return true;
}

function moved(view) {
  place.view = view;
  savePlace(book, place);
}

async function nextUnchecked() {
  const page = await progress.nextUnchecked(place.page);
  if (page === undefined) warn("No other page is unchecked.");
  else go({ page });
}

function showPlace() {
  document.body.dataset.mode = place.mode;
  savePlace(book, place);
  press(byId("modes"), place.mode);
  showPageNumber(place.page);
  byId("model").value = place.model;
  const slot = byId(place.mode).querySelector(".direction");
  if (!slot.contains(byId("direction"))) slot.append(byId("direction"));
  byId("previous").disabled = place.page === 0;
  byId("next").disabled = place.page === book.pages.length - 1;
  progress.mark(place.page);
}

/** An input that comes while a page is loading waits for it, so none is lost. */
function whenOpen(action) {
  const opened = async () => {
    for (let awaited; awaited !== opening; ) await (awaited = opening);
  };
  inputs = inputs.then(opened).then(action).catch((error) => warn(error.message));
}

/** From view to view in Read, and else from page to page. */
const step = (by) => whenOpen(() => (active?.step ? active.step(by) : turn(by)));
const stepRight = (by) => step((active?.direction ?? progress.direction) === "rtl" ? -by : by);

function pressed({ key, shiftKey, ctrlKey, metaKey, repeat }) {
  const name = `${ctrlKey || metaKey ? "ctrl+" : ""}${key.toLowerCase()}`;
  const leaf = (by) => place.page + by in book.pages && go({ by });
  const reading = { arrowdown: () => step(1), arrowup: () => step(-1), " ": () => step(shiftKey ? -1 : 1) };
  const turning = {
    pagedown: () => leaf(1),
    pageup: () => leaf(-1),
    arrowright: () => stepRight(1),
    arrowleft: () => stepRight(-1),
    ...(place.mode === "read" && reading),
  };
  const own = MODES[place.mode].keys?.[name];
  const action = turning[name] ?? (own && (() => whenOpen(() => active && own(active, shiftKey))));
  if (!(repeat && document.body.dataset.state === "loading")) action?.(); // or a held key would run on after it is let go
  return Boolean(action);
}

byId("model").append(...book.models.map((name, value) => element("option", { value }, name)));
byId("title").textContent = book.title;
byId("count").textContent = `/ ${book.pages.length}`;
byId("folder").textContent = book.labels;
document.title = `${book.title} · Komawari`;

byId("modes").onclick = ({ target }) => target.value && go({ mode: target.value });
byId("model").onchange = ({ target }) => go({ model: Number(target.value) });
byId("previous").onclick = () => go({ by: -1 });
byId("next").onclick = () => go({ by: 1 });
byId("again").onclick = () => go({ page: 0, view: 0 });
byId("left").onclick = () => stepRight(-1);
byId("right").onclick = () => stepRight(1);
byId("direction").onchange = ({ target: { value } }) =>
  go({ view: 0 }, () => {
    forgetHistories();
    return request(`api/${book.id}/direction`, "PUT", { direction: value }).catch((error) => warn(error.message));
  });
const POINTER_EVENTS = ["pointerdown", "pointermove", "pointerup", "pointercancel", "pointerleave"];
for (const kind of [...POINTER_EVENTS, "contextmenu", "touchstart", "wheel"]) {
  stage.addEventListener(kind, (event) => active?.[kind]?.(event), { passive: false });
}
listenToKeys(pressed);
listenToPageBox((page) => go({ page }));
addEventListener("focus", () => Promise.all([progress.refresh(), active?.sync?.()]));
addEventListener("hashchange", () => go(savedPlace(book)));
addEventListener("beforeunload", (event) => active?.unsaved && event.preventDefault());
go(place);
