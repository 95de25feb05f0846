// The box with the page's number. Nothing happens until Enter, or until the box is left.

import { byId } from "./ui.js";

const box = byId("number");

/** What is being typed is left alone. */
export function showPageNumber(page) {
  const typing = document.activeElement === box && box.value !== box.defaultValue;
  box.defaultValue = page + 1;
  if (!typing) box.value = box.defaultValue;
}

export function listenToPageBox(open) {
  box.onfocus = box.onclick = () => box.select();
  box.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== "Escape") return;
    if (event.key === "Escape") box.value = box.defaultValue;
    event.preventDefault();
    box.blur();
  };
  box.onblur = () => {
    const typed = box.value.normalize("NFKC").trim();
    box.value = box.defaultValue;
    if (/^\d+$/.test(typed) && typed !== box.defaultValue) open(Number(typed) - 1);
  };
}
