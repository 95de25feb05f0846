// The panel of the selected box: its magnified crop, a text's string and kind, and its person's name.

import { isId, isText, nameOf, rename, textsOf } from "./people.js";
import { withAttributes } from "./stage.js";
import { byId, element, noticeBar, press, warn } from "./ui.js";

const AROUND = 0.06; // of a box's longer side: what its crop shows beyond it
const [panel, crop, string, person] = ["proof", "crop", "string", "person"].map(byId);

/** A field keeps its caret, and an input method its letters, unless the value is another. */
function fill(field, value) {
  if (field.value !== value) field.value = value;
}

export class Proof {
  /** `correct` has the `page` and its `chosen` shape, and makes each `edit`. */
  constructor(correct) {
    this.correct = correct;
    const edit = (change, run) => this.box && correct.edit(() => change(this.box), run);
    string.oninput = () => edit((text) => Object.assign(text, { text: string.value || undefined, unread: undefined }), string);
    string.onblur = () => correct.draft.endRun();
    person.onchange = () => this.name(person.value.trim());
    byId("kinds").onclick = ({ target: { value: kind } }) =>
      kind && edit((text) => Object.assign(text, { kind }, kind !== "speech" && { character: undefined }));
    byId("text-earlier").onclick = () => edit((text) => correct.shift(text, -1));
    byId("text-later").onclick = () => edit((text) => correct.shift(text, 1));
    byId("text-before").onclick = () => this.step(-1);
    byId("text-after").onclick = () => this.step(1);
    byId("proof-close").onclick = () => correct.edit(() => (correct.chosen = null));
    panel.onkeydown = (event) => {
      if (this.pressed(event)) event.preventDefault();
    };
  }

  /** A name counts once its field is left. */
  settle() {
    if (panel.contains(document.activeElement)) document.activeElement.blur();
  }

  hide() {
    this.settle();
    this.box = null;
    panel.hidden = true;
  }

  name(name) {
    const { box, correct } = this;
    if (!box) return;
    if (!isId(name)) return correct.edit(() => rename(correct.page, box, name));
    person.value = nameOf(box);
    warn("A name needs more than digits, which are taken for the model's ids.");
  }

  /** Returns whether the key meant something. */
  pressed({ key, target, altKey, ctrlKey, metaKey, shiftKey, isComposing, keyCode }) {
    if (isComposing || keyCode === 229 || ![string, person].includes(target)) return false; // Safari has only the code
    const by = altKey && { ArrowUp: -1, ArrowDown: 1 }[key];
    if (by && isText(this.box)) this.correct.edit(() => this.correct.shift(this.box, by));
    else if (key === "Escape" || (key === "Enter" && !isText(this.box))) this.settle();
    else if (key === "Enter" && !shiftKey) this.step(ctrlKey || metaKey ? -1 : 1);
    else return false;
    return true;
  }

  /** Go to a neighbour of the chosen text, or else to the first text, and into its string. */
  step(by) {
    const { correct } = this;
    const [texts, from] = [textsOf(correct.page), correct.chosen];
    if (document.activeElement === person) string.focus(); // a phone's keyboard stays up
    const next = isText(from) ? texts[texts.indexOf(from) + by] : texts[0];
    if (!next) return by < 0 || this.finish(texts.length ? "That was the last text." : "This page has no texts.");
    correct.draft.endRun();
    correct.chosen = next;
    correct.refresh();
    string.focus();
  }

  /** Unless a page's texts are complete, one that was deleted comes back with those that the model finds. */
  finish(message) {
    const { correct } = this;
    this.settle();
    if (correct.page.labelled.includes("text")) return noticeBar.show(message);
    const complete = () => byId("labelled").querySelector("[value=text]:not(:checked)")?.click();
    noticeBar.show(`${message} Exports will add any other that the model finds.`, { "None is missing": complete });
  }

  /** `names` are those that the book's saved pages use. */
  show(page, chosen, names) {
    if (!chosen?.category) return this.hide();
    const [other, texts, text] = [chosen !== this.box, textsOf(page), isText(chosen)];
    this.box = chosen;
    panel.hidden = false;
    panel.dataset.category = chosen.category;
    this.showCrop(page, chosen.bounds);
    byId("proof-title").textContent = text ? `${texts.indexOf(chosen) + 1} of ${texts.length}` : chosen.category;
    byId("text-before").disabled = byId("text-earlier").disabled = chosen === texts[0];
    byId("text-later").disabled = chosen === texts.at(-1);
    fill(string, chosen.text ?? "");
    string.placeholder = chosen.unread ? "It could not be read. Type it here" : "Type its words, or press Proofread";
    press(byId("kinds"), chosen.kind);
    if (other || document.activeElement !== person) fill(person, nameOf(chosen));
    person.disabled = text && (chosen.kind ?? "speech") !== "speech";
    person.placeholder = !text || chosen.character ? "No name yet" : "Not shown";
    byId("person-title").textContent = text ? "Speaker" : "Name";
    const offered = [...new Set([...names, ...page.boxes.map(nameOf)])].filter(Boolean);
    if (document.activeElement !== person) byId("names").replaceChildren(...offered.map((value) => element("option", { value })));
    if (other) panel.scrollIntoView({ block: "start" });
  }

  showCrop({ width, height }, [x0, y0, x1, y1]) {
    const margin = AROUND * Math.max(x1 - x0, y1 - y0) + 2;
    crop.setAttribute("viewBox", [x0 - margin, y0 - margin, x1 - x0 + 2 * margin, y1 - y0 + 2 * margin].join(" "));
    const [image, outline] = crop.children;
    const href = byId("picture").getAttribute("href");
    if (image.getAttribute("href") !== href) withAttributes(image, { href, width, height });
    withAttributes(outline, { x: x0, y: y0, width: x1 - x0, height: y1 - y0 });
  }
}
