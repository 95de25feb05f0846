/** The demo's controls. */

import type { Direction } from "../src/page.js";
import { type Sheet, sheetsOf } from "./book.js";
import { cropsOf, marksOf } from "./drawing.js";
import { find, started } from "./finder.js";

const $ = <T extends HTMLElement = HTMLInputElement>(id: string) => document.getElementById(id) as T;

let sheets: Sheet[] = [];
let place = 0;
let wanted = 0; // counts the requests, of which only the last is shown
let queue = Promise.resolve();

function report(state: "busy" | "ready", status: string, error = "") {
  document.body.dataset.state = state;
  $("status").textContent = status;
  $("error").textContent = error;
}

async function open(files: File[]) {
  if (!files.length) return;
  try {
    sheets = await sheetsOf(files);
    turnTo(0);
  } catch (error) {
    $("error").textContent = (error as Error).message; // the book that is open stays so
  }
}

function turnTo(asked: number) {
  if (!sheets.length) return;
  place = Math.max(0, Math.min(Math.round(asked), sheets.length - 1));
  $("pages").hidden = sheets.length < 2;
  $("number").value = String(place + 1);
  $("count").textContent = `of ${sheets.length}`;
  $("previous").disabled = place === 0;
  $("next").disabled = place === sheets.length - 1;

  const [sheet, request] = [sheets[place], ++wanted];
  const isWanted = () => request === wanted;
  report("busy", `Reading ${sheet.name}…`);
  queue = queue
    .then(() => (isWanted() ? show(sheet, isWanted) : undefined))
    .catch((error) => {
      if (!isWanted()) return;
      $("result").hidden = true;
      $("welcome").hidden = false;
      report("ready", "", `${sheet.name}: ${error.message}`);
    });
}

async function show(sheet: Sheet, isWanted: () => boolean) {
  const blob = await sheet.read();
  const image = Object.assign(new Image(), { id: "image", alt: sheet.name, src: URL.createObjectURL(blob) });
  try {
    await new Promise((loaded, failed) => {
      image.onload = loaded;
      image.onerror = () => failed(new Error("it is damaged, or not an image that this browser can show."));
    });
    const page = await find(blob, { direction: $("direction").value as Direction, boxes: $("boxes").checked });
    if (!isWanted()) return;
    if ($<HTMLImageElement>("image").alt !== sheet.name) scrollTo(0, 0);
    $("image").replaceWith(image);
    $("marks").setAttribute("viewBox", `0 0 ${page.width} ${page.height}`);
    $("marks").replaceChildren(...marksOf(page));
    $("crops").replaceChildren(...cropsOf(page, image));
    $("crops").dir = page.direction;
    $("result").style.setProperty("--aspect", String(page.width / page.height));
    $("result").hidden = false;
    $("welcome").hidden = true;
    const frames = `${page.frames.length} ${page.frames.length === 1 ? "frame" : "frames"}`;
    report("ready", `${sheet.name}: ${frames}, confidence ${page.confidence.toFixed(2)}`);
  } finally {
    URL.revokeObjectURL(image.src);
  }
}

$("open").onclick = () => $("files").click();
$("files").onchange = () => {
  open([...($("files").files ?? [])]);
  $("files").value = ""; // so that the same file can be picked again
};
$("direction").onchange = $("boxes").onchange = () => turnTo(place);
$("previous").onclick = () => turnTo(place - 1);
$("next").onclick = () => turnTo(place + 1);
$("number").onchange = () => turnTo(($("number").valueAsNumber || place + 1) - 1);
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  open([...(event.dataTransfer?.files ?? [])]);
});
addEventListener("keydown", ({ key, target, altKey, metaKey }) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (!step || altKey || metaKey || target === $("number") || target === $("direction")) return;
  const asked = place + ($("direction").value === "rtl" ? -step : step);
  if (sheets[asked]) turnTo(asked);
});

started.then(
  () => wanted || report("ready", ""),
  (error) => report("ready", "", `This browser cannot run the model: ${error.message}`),
);
