// Who is who on a page. A person's face, body and speech share a `character`: a name, or digits if they have none.

import { areaOf, cornersOf, holds, middleOf } from "./shapes.js";

export const isId = (character) => /^[0-9]+$/.test(character);
export const nameOf = ({ character }) => (character && !isId(character) ? character : "");
export const isText = (item) => item?.category === "text";
export const textsOf = ({ boxes }) => boxes.filter(isText);
export const centre = (box) => middleOf(cornersOf(box));

const alike = (one, other) => one.character && one.character === other.character;
const together = (one, other) => alike(one, other) && one.frame === other.frame;

function freeId({ boxes }) {
  return String(Math.max(-1, ...boxes.map(({ character }) => (isId(character) ? Number(character) : -1))) + 1);
}

/** The smallest box at a point, among those that pass the test. */
export function boxAt({ boxes }, point, test) {
  const under = boxes.filter((box) => test(box) && holds(cornersOf(box), point));
  return under.sort((a, b) => areaOf(cornersOf(a)) - areaOf(cornersOf(b)))[0];
}

/** The face, or else the body, that speaks a text. A name recurs, so only an id may lead out of the text's frame. */
export function speakerOf({ boxes }, text) {
  const people = boxes.filter((box) => !isText(box) && alike(box, text));
  const near = people.filter((box) => box.frame === text.frame);
  const chosen = near.length || nameOf(text) ? near : people;
  return chosen.find((box) => box.category === "face") ?? chosen[0];
}

/** A box, and the others of its person. Two frames never share a person, whatever their names. */
export function personOf(page, box) {
  const shown = (isText(box) && speakerOf(page, box)) || box;
  const speaks = (text) => isText(text) && together(speakerOf(page, text) ?? {}, shown);
  return page.boxes.filter((other) => other === box || together(other, shown) || speaks(other));
}

/** Give a text to its speaker, or a face and a body to each other. With no `person`, it is nobody's. */
export function link(page, box, person) {
  if (!person) return delete box.character;
  if (isText(box)) box.kind = "speech";
  const follows = isText(box) || !box.character || (nameOf(person) && !nameOf(box));
  if (follows) box.character = person.character ||= freeId(page);
  else person.character = box.character;
}

/** A face or a body names its person. So does a text whose speaker has no name, unless another there has this one. */
export function rename(page, box, name) {
  const taken = page.boxes.some((other) => other.character === name && other.frame === box.frame);
  const alone = isText(box) && (nameOf(box) || !name || taken);
  const character = name || (alone ? undefined : freeId(page));
  for (const own of alone ? [box] : personOf(page, box)) own.character = character;
}
