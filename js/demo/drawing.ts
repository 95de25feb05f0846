/** A page's frames, as outlines over its image and as crops. */

import type { Page, Point } from "../src/page.js";

const COLOURS = ["#f0325a", "#1e8fe0", "#ee7a1a", "#a55be0", "#0ba57f", "#e040c0"];
const CROP_SIZE = 480; // the longer side, at most

function shape(name: string, attributes: Record<string, string | number>, ...children: (Node | string)[]): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  element.append(...children);
  return element;
}

const coloured = (place: number) => `--colour: ${COLOURS[place % COLOURS.length]}`;

export function marksOf({ width, direction, frames, boxes }: Page): SVGElement[] {
  const r = width / 32;
  const side = direction === "rtl" ? -1 : 1;
  const rectangles = boxes.map(({ category, bounds: [x, y, x1, y1] }) =>
    shape("rect", { class: category, x, y, width: x1 - x, height: y1 - y }),
  );
  const outlines = frames.map(({ corners }, place) =>
    shape("polygon", { style: coloured(place), points: corners.join(" ") }),
  );
  const numbers = frames.map(({ corners }, place) => {
    const [x, y] = corners.reduce((a, b) => (side * b[0] + b[1] < side * a[0] + a[1] ? b : a)); // where reading starts
    const transform = `translate(${x + 1.2 * r * side} ${y + 1.2 * r})`;
    const number = shape("text", { "font-size": 1.2 * r }, String(place + 1));
    return shape("g", { style: coloured(place), transform }, shape("circle", { r }), number);
  });
  return [...outlines, ...rectangles, ...numbers];
}

export function cropsOf({ frames }: Page, image: HTMLImageElement): HTMLLIElement[] {
  return frames.map(({ corners }, place) => {
    const item = document.createElement("li");
    item.setAttribute("style", coloured(place));
    item.append(String(place + 1), crop(corners, image));
    return item;
  });
}

function crop(corners: Point[], image: HTMLImageElement): HTMLCanvasElement {
  const [xs, ys] = [0, 1].map((axis) => corners.map((corner) => corner[axis]));
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  const [width, height] = [Math.max(...xs) - x, Math.max(...ys) - y];
  const scale = Math.min(1, CROP_SIZE / Math.max(width, height));
  const canvas = Object.assign(document.createElement("canvas"), { width: width * scale, height: height * scale });
  const context = canvas.getContext("2d");
  if (!context) return canvas;
  context.setTransform(scale, 0, 0, scale, -x * scale, -y * scale);
  context.clip(new Path2D(`M${corners.join(" ")}Z`));
  context.fillStyle = "white";
  context.fillRect(x, y, width, height);
  context.imageSmoothingQuality = "medium";
  context.drawImage(image, 0, 0);
  return canvas;
}
