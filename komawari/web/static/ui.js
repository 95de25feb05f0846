// Small helpers for the page's elements. Text always goes in as text, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Show which button of a group is the chosen one. */
export function press(group, value) {
  for (const button of group.children) button.setAttribute("aria-pressed", button.value === value);
}

/** A bar above the page, for a message with buttons given as {label: action}. */
class Bar {
  constructor(id) {
    this.element = byId(id);
  }

  show(message, actions = {}) {
    const buttons = Object.entries(actions).map(([label, onclick]) => element("button", { onclick }, label));
    this.element.replaceChildren(element("span", {}, message), ...buttons);
    this.element.hidden = false;
  }

  hide() {
    this.element.hidden = true;
  }
}

// Unsaved work has a bar of its own, so that no other message takes its place.
export const [alertBar, noticeBar, unsavedBar] = ["alert", "notice", "unsaved"].map((id) => new Bar(id));

export const warn = (message, actions) => alertBar.show(message, actions);

export function calm() {
  alertBar.hide();
  noticeBar.hide();
}

let working = 0;

/** Await work, and say so if it takes long enough to notice. */
export async function whileBusy(work) {
  working++;
  const timer = setTimeout(() => (byId("busy").hidden = false), 250);
  try {
    return await work;
  } finally {
    clearTimeout(timer);
    if (--working === 0) byId("busy").hidden = true;
  }
}
