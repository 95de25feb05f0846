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

/** Show a message, with buttons given as {label: action}. */
export function warn(message, actions = {}) {
  byId("alert-text").textContent = message;
  const buttons = Object.entries(actions).map(([label, onclick]) => element("button", { onclick }, label));
  byId("alert-actions").replaceChildren(...buttons);
  byId("alert").hidden = false;
}

export function calm() {
  byId("alert").hidden = true;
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
