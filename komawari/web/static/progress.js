// The list of pages, how many of them are checked, and which to check next.

import { request } from "./api.js";
import { byId, element } from "./ui.js";

const UNRATED = 0.7; // the confidence of a page that the model has not seen yet: that of an average one

export class Progress {
  offered = new Set(); // by `nextUnchecked`, in this round
  asked = 0;
  names = []; // of the people on the saved pages

  constructor(book, open) {
    this.book = book;
    this.buttons = book.pages.map(({ name }, page) =>
      element("button", { title: name, onclick: () => open(page) }, element("span", {}, name)),
    );
    byId("pages").append(...this.buttons.map((button) => element("li", {}, button)));
  }

  /** Ask the server, since another tab may have saved pages too. `rate` has it rate the whole book. */
  async refresh(rate = false) {
    const turn = ++this.asked;
    const { direction, pages, names } = await request(`api/${this.book.id}/progress?rate=${rate}`);
    this.direction ??= direction;
    if (turn !== this.asked) return pages;
    byId("direction").value = this.direction = direction;
    this.names = names;
    pages.forEach(({ saved, checked }, page) => {
      this.buttons[page].className = checked ? "checked" : saved ? "saved" : "";
    });
    const done = pages.filter((page) => page.checked).length;
    this.complete = done === pages.length;
    Object.assign(byId("progress"), { max: pages.length, value: done });
    byId("tally").textContent = `${done} of ${pages.length} pages checked`;
    return pages;
  }

  mark(current) {
    this.buttons.forEach((button, page) => button.setAttribute("aria-current", page === current));
    this.buttons[current].scrollIntoView({ block: "nearest" });
  }

  /** The most doubtful unchecked page but this one. One that was passed over comes again after all the others. */
  async nextUnchecked(current) {
    const pages = await this.refresh(true);
    const confidence = (page) => pages[page].confidence ?? UNRATED;
    const left = [...pages.keys()].filter((page) => page !== current && !pages[page].checked);
    if (left.every((page) => this.offered.has(page))) this.offered.clear();
    const [next] = left.filter((page) => !this.offered.has(page)).sort((a, b) => confidence(a) - confidence(b));
    this.offered.add(current).add(next);
    return next;
  }
}
