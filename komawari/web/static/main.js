// Opens the page, mode and model that are asked for, and hands each input to the open mode.

import { PageApi, request } from "./api.js";
import { Correct } from "./correct.js";
import { Download } from "./download.js";
import { forgetHistories } from "./draft.js";
import { Gestures } from "./gestures.js";
import { listenToKeys } from "./keys.js";
import { listenToPageBox, showPageNumber } from "./pagebox.js";
import { savedPlace, savePlace } from "./place.js";
import { Progress } from "./progress.js";
import { Query } from "./query.js";
import { Read } from "./read.js";
import { clearPage, loadPicture, showPicture, stage } from "./stage.js";
import { byId, calm, element, noticeBar, press, warn, whileBusy } from "./ui.js";

const MODES = { query: Query, correct: Correct, read: Read };
const BACK_ZONE = 0.35; // of the screen's width: in Read a tap there goes back, and anywhere else on

addEventListener("unhandledrejection", (event) => {
  warn(event.reason.message);
  if (event.reason.foreseen) event.preventDefault(); // the console is for our own faults
});
const book = await request("api/book");
const progress = new Progress(book, (page) => go({ page }));
const download = new Download(book, async () => {
  if (active?.flush && !(await active.flush())) throw new Error("This page's changes are not saved yet.");
  return chosenModel();
});
let place = {};
let active = null; // the mode's object, once its page is shown
let latest = null; // and the one that was last asked for
let openedAs = null; // the book's direction when the page was opened
let retry = null; // opens the page again, if the server did not answer
let opening = Promise.resolve();
let inputs = Promise.resolve();

/** Where the menu is hidden, it has no say. */
const chosenModel = () => (byId("model").offsetParent ? place.model : 0);

/** `change` holds parts of the place, or `by`, a number of pages to turn. `first` runs once the old page is left. */
function go(change, first = () => {}) {
  return (opening = open(change, first));
}

async function open({ by = 0, bounced = null, ...change }, first) {
  if (active && !(await active.leave())) return showPlace();
  const page = Math.min(Math.max(Math.round(change.page ?? place.page + by) || 0, 0), book.pages.length - 1);
  const elsewhere = page !== place.page || "view" in change;
  place = { ...place, ...(elsewhere && { view: 0, spot: null }), ...change, page };
  showPlace();
  const api = new PageApi(book, page, chosenModel());
  const mode = new MODES[place.mode](api, { progress, turn, nextUnchecked, view: place.view, spot: place.spot, moved });
  [active, latest, retry] = [null, mode, null];
  document.body.dataset.state = "loading";
  for (const output of document.querySelectorAll("output")) output.textContent = "";
  calm();
  try {
    await first();
    const loading = [loadPicture(api, place.mode === "read"), mode.load(), progress.refresh(place.mode === "correct")];
    const [picture] = await whileBusy(Promise.all(loading));
    if (latest !== mode) return;
    if (mode.skip && passOver(by, change.view ?? 0, bounced)) return;
    openedAs = progress.direction;
    showPicture(picture);
    (active = mode).show(bounced?.ended);
    document.body.dataset.state = "ready";
  } catch (error) {
    if (latest !== mode) return;
    clearPage();
    if (error.offline) retry = () => go({});
    const [label, way] = place.view < 0 ? ["Previous page", -1] : ["Next page", 1];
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

function moved(spot) {
  place.spot = spot;
  savePlace(book, place);
}

async function nextUnchecked() {
  await active?.flush?.();
  const page = await progress.nextUnchecked(place.page);
  if (page !== undefined) go({ page });
  else if (progress.complete) download.open("Every page is checked.");
  else noticeBar.show("No other page is unchecked.");
}

async function openAddress() {
  const saved = savedPlace(book);
  await go(saved.place);
  if (saved.offered === null) return;
  const actions = { [`Go to page ${saved.offered + 1}`]: () => go({ page: saved.offered }), Stay: calm };
  noticeBar.show("This is where you left the book.", actions);
}

/** Take up what another tab, or the server, has done meanwhile. */
async function catchUp() {
  if (retry) return retry();
  await progress.refresh();
  if (!active || progress.direction === openedAs) return active?.sync?.();
  await go({ view: 0 }, forgetHistories);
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

/** From view to view in Read, and else from page to page. A page that never came is not passed over. */
const step = (by) => whenOpen(() => (active?.step ? active.step(by) : (retry ?? turn)(by)));
const isRightToLeft = () => (active?.direction ?? progress.direction) === "rtl";
const stepRight = (by) => step(isRightToLeft() ? -by : by);

// Read's gestures outlive its pages, so that one made while a page loads counts.
const gestures = new Gestures({
  press: () => active && (active.travelled = 0),
  tap: (x) => step((isRightToLeft() ? innerWidth - x : x) < BACK_ZONE * innerWidth ? -1 : 1),
  swipe: (sign) => active?.camera.zoomed || stepRight(-sign),
  swipeVertically: (sign) => whenOpen(() => active?.swipeVertically?.(sign)),
  drag: (dx, dy) => active?.scroll(dx, dy),
  flick: (dx, dy) => active?.scroll(dx, dy, true),
  pinch: (factor, point) => active?.camera.zoom(factor, point),
});

function pointed(event) {
  const surface = place.mode === "correct" ? byId("view") : stage; // a line may start beside the picture
  const listener = place.mode === "read" && event.type !== "wheel" ? gestures : active;
  if (event.currentTarget === surface) listener?.[event.type]?.(event);
}

function pressed({ key, shiftKey, ctrlKey, metaKey, repeat }) {
  const name = `${ctrlKey || metaKey ? "ctrl+" : ""}${key.toLowerCase()}`;
  if (active?.nudge?.(name, shiftKey)) return true;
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
  for (const surface of [stage, byId("view")]) surface.addEventListener(kind, pointed, { passive: false });
}
listenToKeys((event) => !download.isOpen && pressed(event));
listenToPageBox((page) => go({ page }));
addEventListener("focus", catchUp);
document.addEventListener("visibilitychange", () => document.hidden || catchUp());
addEventListener("hashchange", openAddress);
addEventListener("beforeunload", (event) => active?.unsaved && event.preventDefault());
openAddress();
