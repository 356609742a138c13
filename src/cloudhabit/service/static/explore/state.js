// What the page shows, and its calls to the server. The query stands in the address, so a reload keeps it.
import { byId, call, warn } from "../common.js";

export const NO_FILTERS = { campaign: null, leg: null, habits: [], labels: [], flags: {}, ranges: {}, counted: false, where: "" };
const FIRST_QUERY = { ...NO_FILTERS, sort: "d_max_um", descending: true, like: [] };
const PAGE = 48;

sessionStorage.tab ??= crypto.randomUUID();
export const state = {
  about: null,
  query: null,
  reply: null, // the latest search's counts
  page: { cards: [] },
  current: null, // a card's id
  selected: new Map(), // cards by id, from any page
  everything: false, // all that match are selected, on every page
};
const painters = [];
export const onChange = (painter) => painters.push(painter);
export const paint = () => painters.forEach((painter) => painter());
export const currentCard = () => state.page.cards.find((card) => card.particle_id === state.current);
export const say = (message = "") => (byId("status").textContent = message);
export const labeller = () => byId("by").value.trim();

export const post = (route, body) =>
  call(route, { method: "POST", body: JSON.stringify(body), headers: { "Content-Type": "application/json" } });

// Actions run one after another, so a quick typist's keys each meet the frame they were meant for.
// After a failure, those already typed are dropped.
let queue = Promise.resolve();
let failures = 0;
export function act(action) {
  const before = failures;
  queue = queue
    .then(async () => {
      if (failures !== before) return;
      await action();
      warn();
    })
    .catch((error) => {
      failures += 1;
      warn(error.message);
    })
    .then(() => {
      document.body.classList.remove("busy");
      if (state.reply) paint();
    });
}

async function search(query, more) {
  const asked = { query, tab: sessionStorage.tab, by: labeller(), count: PAGE, ...more };
  return (state.reply = await (await post("search", asked)).json());
}

export async function turnTo(start, query = state.query) {
  document.body.classList.add("busy");
  Object.assign(state, { page: await search(query, { start }), query });
  if (!currentCard()) state.current = query.view === "all" ? null : state.page.cards[0]?.particle_id;
  history.replaceState(null, "", `#${encodeURIComponent(JSON.stringify({ query, start: state.page.start }))}`);
  scrollTo({ top: Math.min(scrollY, byId("middle").offsetTop) });
}

// Nothing stays selected that a filter may hide. If the server refuses the query, the old one stands.
export async function ask(changes) {
  await turnTo(0, { ...state.query, ...changes });
  if (Object.keys(changes).some((name) => name === "view" || name in NO_FILTERS)) selectNone();
  say();
}

// The same cards in their places, with their labels as they now are.
export async function refresh() {
  const shown = state.page.cards.map((card) => card.particle_id);
  state.page.cards = (await search(state.query, { shown })).cards;
}

export const select = (cards) => cards.forEach((card) => state.selected.set(card.particle_id, card));

export function selectNone() {
  Object.assign(state, { selected: new Map(), everything: false });
}

export const selectedCount = () => (state.everything ? state.reply.total : state.selected.size);
export const selection = () => (state.everything ? { everything: state.query } : { ids: [...state.selected.keys()] });

export async function open() {
  state.about = await (await call("about")).json();
  byId("by").value = sessionStorage.by ?? state.about.by;
  const first = { ...FIRST_QUERY, view: state.about.view };
  try {
    const { query, start } = JSON.parse(decodeURIComponent(location.hash.slice(1)));
    await turnTo(start, { ...first, ...query });
  } catch {
    await turnTo(0, first); // the address is bare, or is another table's
  }
}
