// A page's labels while they are edited: their history, and saving after every change.

import { byId, unsavedBar } from "./ui.js";

const earlier = new Map(); // each page's last draft, whose history goes on when the page is opened again

export const forgetHistories = () => earlier.clear();

export class Draft {
  past = [];
  future = [];
  unsaved = false;
  saving = null;
  unanswered = null; // the labels of a save that may or may not have arrived

  /** `changed` is called when the labels are replaced, or have been saved. */
  constructor(api, { page, revision }, changed) {
    Object.assign(this, { api, page, revision, changed, settled: JSON.stringify(page) });
    this.detected = revision ? null : this.settled; // to come back to this is to have corrected nothing
    const last = earlier.get(api.number);
    if (last?.revision === revision && (revision || last.settled === this.settled)) {
      const { past, future, detected, settled } = last;
      Object.assign(this, { past, future, detected, settled, page: JSON.parse(settled) });
    }
    earlier.set(api.number, this);
  }

  showStatus() {
    const idle = this.revision ? "Saved" : "The model's frames; not saved yet";
    byId("saved").textContent = this.saving ? "Saving…" : this.unsaved ? "Not saved" : idle;
  }

  /** Make whatever has been done to `page` one step that can be undone. Changes in a row with one `run` are one step. */
  commit(run) {
    if (JSON.stringify(this.page) === this.settled) return;
    if (!run || run !== this.run) this.past.push(this.settled);
    this.future = [];
    this.settle(run);
  }

  endRun() {
    this.run = null;
  }

  revert() {
    this.page = JSON.parse(this.settled);
  }

  /** Go back to the model's frames, which takes the page out of the labels. */
  discard(detection) {
    this.past.push(this.settled);
    Object.assign(this, { page: detection, detected: JSON.stringify(detection), future: [] });
    this.settle();
  }

  undo() {
    this.travel(this.past, this.future);
  }

  redo() {
    this.travel(this.future, this.past);
  }

  travel(from, to) {
    if (!from.length) return;
    to.push(this.settled);
    this.page = JSON.parse(from.pop());
    this.settle();
  }

  settle(run) {
    this.run = run;
    this.settled = JSON.stringify(this.page);
    this.unsaved = true;
    this.save();
  }

  /** Resolves to whether all is saved. One request runs at a time, since each needs the revision of the last. */
  save() {
    this.saving ??= this.sendAll().finally(() => {
      this.saving = null;
      this.changed();
    });
    this.showStatus();
    return this.saving;
  }

  async sendAll() {
    try {
      while (this.unsaved) {
        const again = this.unanswered !== null;
        const sent = (this.unanswered ??= this.settled);
        const page = sent === this.detected ? undefined : JSON.parse(sent);
        const { revision, arranged } = await this.api.save(page, this.revision, again);
        Object.assign(this, { revision, unsaved: sent !== this.settled, unanswered: null });
        if (arranged && sent === JSON.stringify(this.page)) this.arrange(arranged);
      }
      unsavedBar.hide();
    } catch (error) {
      if (!error.offline) this.unanswered = null;
      if (error.conflict) {
        const actions = { "Load theirs": () => this.resolve(true), "Keep mine": () => this.resolve(false) };
        unsavedBar.show("This page was changed in another tab, so your changes are not saved.", actions);
      } else {
        unsavedBar.show(`Not saved: ${error.message}`, { "Try again": () => this.save() });
      }
    }
    return !this.unsaved;
  }

  /** Take the order and the frames that the server has given the boxes. That is no step of the user's. */
  arrange(arranged) {
    this.page.boxes = arranged.map(([place, frame]) => Object.assign(this.page.boxes[place], { frame }));
    this.settled = JSON.stringify(this.page);
  }

  /** Take the stored page if another tab has changed it, and nothing here waits to be saved. */
  async sync() {
    if (this.unanswered) return this.save();
    const { settled, revision: known } = this;
    const { page, revision } = await this.api.get("labels");
    if (revision === known || known !== this.revision || settled !== this.settled || this.unsaved) return;
    this.take(page, revision);
    this.changed();
  }

  take(page, revision) {
    this.past.push(this.settled);
    Object.assign(this, { page, revision, settled: JSON.stringify(page), unsaved: false, run: null });
  }

  /** Whichever version loses is one Undo away. */
  async resolve(takeTheirs) {
    const { page, revision } = await this.api.get("labels");
    this.revision = revision;
    if (takeTheirs) this.take(page, revision);
    else this.past.push(JSON.stringify(page));
    await this.save();
  }
}
