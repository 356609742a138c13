// The cards, and moving among and selecting them.
import { byId, counted, element, percent, spoken } from "../common.js";
import { fetchPictures, picture } from "./pictures.js";
import { act, currentCard, select, selectNone, state, turnTo } from "./state.js";
import { clockTime, flagsOf, habitOf, number, sizeOf, thousands, whoAndHow } from "./words.js";

const SORTED_BY = {
  time: (card) => card.time && clockTime(card.time),
  air_temperature_c: (card) => card.air_temperature_c != null && `${number(card.air_temperature_c)} °C`,
  aspect_ratio: (card) => card.aspect_ratio && `aspect ratio ${card.aspect_ratio.toFixed(2)}`,
  flag: (card) => flagsOf(card).map(spoken).join(", "),
};
const EMPTY = {
  all: "No frame passes these filters.",
  queue: "No frame is left to label here.",
  labelled: "No frame here has a label.",
  disputed: "The model disputes no label here.",
  clashes: "No two people differ here.",
};
let figures = new Map(); // by id, so that a click's card outlives the painting
let anchor = null; // where a range starts

const placeOf = (id) => state.page.cards.findIndex((card) => card.particle_id === id);
const isSelected = (id) => state.everything || state.selected.has(id);

export function toggle(id, range = false) {
  const wanted = range || !isSelected(id);
  if (state.everything) {
    selectNone();
    select(state.page.cards);
  }
  const ends = [placeOf(id), range && placeOf(anchor) >= 0 ? placeOf(anchor) : placeOf(id)];
  if (wanted) select(state.page.cards.slice(Math.min(...ends), Math.max(...ends) + 1));
  else state.selected.delete(id);
  anchor = id;
}

export async function move(step) {
  const { cards, next, previous } = state.page;
  const place = state.current ? placeOf(state.current) + step : 0;
  if (cards[place]) state.current = cards[place].particle_id;
  else if (step === 1 && (next !== null || state.query.view === "queue")) await turnTo(next ?? 0).then(() => (state.current = state.page.cards[0]?.particle_id));
  else if (step === -1 && previous !== null) await turnTo(previous).then(() => (state.current = state.page.cards.at(-1)?.particle_id));
  figures.get(state.current)?.scrollIntoView({ block: "nearest" });
}

export const across = () => getComputedStyle(byId("grid")).gridTemplateColumns.split(" ").length;

// A labelled card shows no confidence, which is the model's and not the person's.
function caption(card) {
  const note = (text) => (text ? [element("span", { className: "note" }, text)] : []);
  const sorted = note(SORTED_BY[state.query.sort]?.(card));
  if (card.clash) return ["Clash", ...card.labels.flatMap((label) => note(`${label.labelled_by}: ${spoken(label.habit)}`))];
  const label = card.labels.at(-1);
  if (label) {
    const objection = card.disputed && `the model says ${habitOf(card)}`;
    return [`✓ ${spoken(label.habit)}`, ...note(`${sizeOf(card)} · ${whoAndHow(label)}`), ...note(objection), ...sorted];
  }
  const chance = card.confidence == null ? "" : ` · ${percent(card.confidence)}`;
  return [habitOf(card) + (card.habit && state.query.view === "queue" ? "?" : ""), ...note(sizeOf(card) + chance), ...sorted];
}

function newFigure(card, onOpen) {
  const id = card.particle_id;
  const tick = element("input", { type: "checkbox", ariaLabel: "Select", tabIndex: -1 });
  const figure = element("figure", { title: card.source ?? "" }, element("label", { className: "tick" }, tick), picture(card), element("figcaption"));
  figure.onclick = (event) => {
    if (event.target.matches(".tick")) return; // its checkbox gets a click of its own
    const selecting = event.target === tick || event.shiftKey || event.ctrlKey || event.metaKey;
    if (selecting) return act(() => toggle(id, event.shiftKey));
    act(() => {
      state.current = anchor = id;
      onOpen();
      requestAnimationFrame(() => figure.scrollIntoView({ block: "nearest" })); // the panel narrows the grid
    });
  };
  return figure;
}

export function paintGallery(onOpen) {
  const { cards, first, next, previous } = state.page;
  fetchPictures(cards);
  const loaded = (id) => figures.get(id)?.querySelector("img[src]") && figures.get(id);
  figures = new Map(cards.map((card) => [card.particle_id, loaded(card.particle_id) || newFigure(card, onOpen)]));
  for (const card of cards) {
    const figure = figures.get(card.particle_id);
    const marks = { card: true, labelled: card.labels.length, clash: card.clash, selected: isSelected(card.particle_id), current: card === currentCard() };
    figure.className = Object.keys(marks).filter((name) => marks[name]).join(" ");
    figure.querySelector("input").checked = marks.selected;
    figure.querySelector("figcaption").replaceChildren(...caption(card));
  }
  const wanted = cards.length ? [...figures.values()] : [element("p", {}, state.reply.with_others ? "Other tabs are labelling all that are left." : EMPTY[state.query.view])];
  const grid = byId("grid");
  if (wanted.length !== grid.children.length || wanted.some((each, at) => each !== grid.children[at])) grid.replaceChildren(...wanted);
  const others = state.reply.with_others ? ` Others are labelling ${counted(state.reply.with_others, "frame")}.` : "";
  byId("place").textContent = (cards.length ? `${thousands(first + 1)} to ${thousands(first + cards.length)}.` : "") + others;
  byId("previous").disabled = previous === null;
  byId("next").disabled = next === null;
}
