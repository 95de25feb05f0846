// The page on the screen, and what is drawn over it. Points are [x, y] in pixels of the page.

import { send } from "./api.js";
import { byId } from "./ui.js";

export const stage = byId("stage");
const [view, picture, marks] = ["view", "picture", "marks"].map(byId);
const MARGIN = 16;
export const LONG = 2.4; // a page taller than this scrolls

let size = [1, 1];
let zoom = 1;
let shown = null; // the picture
let onResize = () => {};

export function withAttributes(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, value);
  return target;
}

export function shape(tag, attributes, text = "") {
  const made = withAttributes(document.createElementNS(stage.namespaceURI, tag), attributes);
  made.textContent = text;
  return made;
}

export const draw = (shapes) => marks.replaceChildren(...shapes);
export const lookAt = (box) => stage.setAttribute("viewBox", box.join(" "));
export const viewSize = () => [view.clientWidth, view.clientHeight];

/** The length on the page of one pixel of the screen. */
export const pixel = () => 1 / stage.getScreenCTM().a;

/** Where the pointer is, which may be beside the page. */
export function pointerOf(event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(stage.getScreenCTM().inverse());
  return [x, y];
}

export const pointOf = (event) => onPage(pointerOf(event));

export const onPage = (point) => point.map((value, axis) => Math.min(Math.max(value, 0), size[axis]));

/** A page's image, once the browser is known to show it. `uncut` adds to a slice the rest of the frames that it cuts. */
export async function loadPicture({ base, name, model }, uncut) {
  if (shown?.base === base && !uncut) return shown;
  const content = await (await send(`${base}/image${uncut ? `?uncut=true&model=${model}` : ""}`)).blob();
  const image = Object.assign(new Image(), { src: URL.createObjectURL(content) });
  await new Promise((resolve, reject) => {
    image.onload = resolve;
    image.onerror = () => reject(new Error(`${name}: this browser cannot show the image.`));
  }).finally(() => URL.revokeObjectURL(image.src));
  return { base: uncut ? null : base, content }; // an uncut one changes with the corrections
}

export function showPicture(loaded) {
  if (loaded === shown) return;
  clearPage();
  shown = loaded;
  picture.setAttribute("href", URL.createObjectURL(loaded.content));
  view.scrollTo(0, 0);
}

/** Lay out a whole page. `redraw` is called now, and whenever its size on the screen changes. */
export function showPage({ width, height }, redraw) {
  withAttributes(picture, { width, height });
  size = [width, height];
  onResize = redraw;
  lookAt([0, 0, width, height]);
  fit();
}

export function clearPage() {
  onResize = () => {};
  shown = null;
  URL.revokeObjectURL(picture.getAttribute("href"));
  picture.removeAttribute("href");
  draw([]);
}

function fit() {
  const [across, down] = [view.offsetWidth - 2 * MARGIN, view.offsetHeight - 2 * MARGIN];
  const scale = zoom * Math.min(across / size[0], down / (size[1] > LONG * size[0] ? 1.4 * size[0] : size[1]));
  stage.style.width = `${size[0] * scale}px`;
  stage.style.height = `${size[1] * scale}px`;
  onResize();
}

function zoomBy(factor) {
  const middle = (start, shown, whole) => (start + shown / 2) / whole;
  const x = middle(view.scrollLeft, view.clientWidth, view.scrollWidth);
  const y = middle(view.scrollTop, view.clientHeight, view.scrollHeight);
  zoom = Math.min(Math.max(zoom * factor, 1), 12);
  fit();
  view.scrollTo(x * view.scrollWidth - view.clientWidth / 2, y * view.scrollHeight - view.clientHeight / 2);
}

new ResizeObserver(fit).observe(view, { box: "border-box" });
byId("zoom-in").onclick = () => zoomBy(1.5);
byId("zoom-out").onclick = () => zoomBy(1 / 1.5);
