// The Download dialog: has the server write the book with its corrections, and shows how far it is.

import { request } from "./api.js";
import { byId, element } from "./ui.js";

const POLL = 300; // milliseconds
const STAGES = { reading: "Reading page", writing: "Writing page" };
const [dialog, kind, device, bar, status, file] = ["download", "kind", "device", "download-bar", "download-status", "file"].map(byId);

export class Download {
  job = null; // the one that is running; its `address` resolves when the server has taken it

  /** `prepare` resolves to the model that is to be used, once all is saved. */
  constructor(book, prepare) {
    Object.assign(this, { book, prepare });
    const options = (rows) => Object.entries(rows).map(([value, { title }]) => element("option", { value }, title));
    kind.append(...options(book.downloads));
    device.append(...options(book.devices));
    kind.onchange = device.onchange = () => this.show("");
    byId("download-start").onclick = () => this.start();
    byId("download-cancel").onclick = () => (this.job ? this.cancel() : dialog.close());
    dialog.onclose = () => this.cancel();
    addEventListener("pagehide", () => this.cancel());
    for (const button of document.querySelectorAll("button.download")) button.onclick = () => this.open();
  }

  get isOpen() {
    return dialog.open;
  }

  open(message = "") {
    this.show(message);
    dialog.showModal();
  }

  show(message, omissions = []) {
    const { hint, format, for_device: forDevice, may_read: mayRead } = this.book.downloads[kind.value];
    byId("kind-hint").textContent = hint;
    device.hidden = !forDevice;
    byId("with-words").hidden = !mayRead;
    byId("with-language").hidden = format !== "epub";
    for (const control of dialog.querySelectorAll("select, input, #download-start")) control.disabled = Boolean(this.job);
    byId("download-cancel").textContent = this.job ? "Cancel" : "Close";
    byId("omissions").replaceChildren(...omissions.map((text) => element("li", {}, text)));
    bar.hidden = !this.job;
    file.hidden = true;
    status.textContent = message;
  }

  async start() {
    const root = `api/${this.book.id}/downloads`;
    const wanted = { kind: kind.value, device: device.value, read: byId("read-words").checked, language: byId("language").value };
    const asked = this.prepare().then((model) => request(`${root}?model=${model}`, "POST", wanted));
    const job = (this.job = { address: asked.then(({ id }) => `${root}/${id}`) });
    bar.removeAttribute("value");
    this.show("Starting…");
    try {
      await this.follow(job);
    } catch (error) {
      if (job !== this.job) return;
      this.job = null;
      this.show(`No file was made. ${error.message}`);
    }
  }

  async follow(job) {
    const [address, total] = [await job.address, this.book.pages.length];
    while (job === this.job) {
      const { stage, done, omissions, name } = await request(address);
      if (job !== this.job) return;
      if (stage === "ready") return this.deliver(`${address}/file`, name, omissions);
      bar.value = (done / total + (stage === "writing")) / 2;
      status.textContent = `${STAGES[stage]} ${Math.min(done + 1, total)} of ${total}`;
      await new Promise((resolve) => setTimeout(resolve, POLL));
    }
  }

  /** The link stays, for a browser that allows no download without a click. */
  deliver(href, name, omissions) {
    this.job = null;
    this.show(omissions.length ? "Done, but with these problems:" : "Done.", omissions);
    Object.assign(file, { href, download: name, textContent: name, hidden: false }).click();
  }

  cancel() {
    if (!this.job) return;
    // If this fails, the next download stops it.
    this.job.address.then((address) => fetch(address, { method: "DELETE", keepalive: true })).catch(() => {});
    this.job = null;
    this.show("Cancelled.");
  }
}
