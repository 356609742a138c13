// Frames with their scale bars. Pictures are fetched a few at a time, and kept for a while.
import { element } from "../common.js";
import { post } from "./state.js";
import { thousands } from "./words.js";

const AT_ONCE = 12;
const MAX_KEPT = 600;
const kept = new Map(); // promises of data addresses, by id

export function fetchPictures(cards) {
  if (kept.size > MAX_KEPT) kept.clear();
  const ids = cards.map((card) => card.particle_id).filter((id) => !kept.has(id));
  while (ids.length) {
    const some = ids.splice(0, AT_ONCE);
    const reply = post("pictures", some).then((answer) => answer.json());
    for (const id of some) kept.set(id, reply.then((found) => found[id] ?? null, () => void kept.delete(id)));
  }
}

function scaleBar(card) {
  const side = Math.max(card.width, card.height) * card.pixel_size_um;
  if (!side) return element("div", { className: "scale" }, "scale unknown");
  const power = 10 ** Math.floor(Math.log10(side / 2));
  const length = [5, 2, 1].map((factor) => factor * power).find((each) => each <= side / 2);
  const bar = element("i");
  bar.style.width = `${(100 * length) / side}%`;
  return element("div", { className: "scale" }, bar, `${thousands(length)} µm`);
}

export function picture(card) {
  const image = element("img", { alt: card.particle_id, draggable: false });
  fetchPictures([card]);
  kept.get(card.particle_id).then((address) => {
    if (address) image.src = address;
    if (address === null) image.replaceWith(element("span", { className: "lost note" }, "Its file has moved or changed."));
  });
  return element("div", { className: "picture" }, image, scaleBar(card));
}
