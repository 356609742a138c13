// The page for exploring and labelling: its views, its toolbar and its keys.
import { byId, call, counted, element, percent } from "../common.js";
import { closeDetail, openDetail, paintDetail } from "./detail.js";
import { paintFilters, setUpFilters } from "./filters.js";
import { across, move, paintGallery, toggle } from "./gallery.js";
import { CLASS_KEYS, classNames, label, newClass, once, paintLabelling, undo } from "./labelling.js";
import { act, ask, labeller, onChange, open, post, refresh, say, select, selectNone, selectedCount, selection, state, turnTo } from "./state.js";
import { thousands } from "./words.js";

const VIEWS = { all: "Explore", queue: "To label", labelled: "Labelled", disputed: "Disputed", clashes: "Clashes" };
const POLL_MS = 700;
const HINTS = {
  disputed: "The model disagrees with these labels. Label each again, the same or otherwise, to settle it.",
  clashes: "People gave these frames different labels. Training leaves those out until you label them here.",
};
let awaiting = false; // the features

async function show(view) {
  state.current = null;
  await ask({ view });
  const withheld = view === "disputed" && state.reply.withheld;
  say(`${HINTS[view] ?? ""} ${withheld ? `${thousands(withheld)} more lie in the gate and test splits, and are not shown.` : ""}`);
}

function moreLike() {
  const like = state.selected.size ? [...state.selected.keys()] : [state.current].filter(Boolean);
  return like.length ? ask({ like }) : say("Click a frame first, or select some.");
}

async function awaitFeatures() {
  awaiting = true;
  let features = state.reply.features;
  while (!features.ready && !features.failure && state.query.like.length) {
    say(`Working out the features, once for this table: ${percent(features.progress)}`);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    features = await call("features").then((reply) => reply.json(), () => features);
  }
  act(async () => {
    try {
      await ask(features.failure ? { like: [] } : {});
    } finally {
      awaiting = false;
    }
    if (features.failure) throw new Error(features.failure);
  });
}

async function download(format) {
  say("Preparing the download…");
  const chosen = selectedCount() ? selection() : { everything: state.query };
  const file = await (await post("download", { ...chosen, format }).finally(say)).blob();
  element("a", { href: URL.createObjectURL(file), download: `selection.${format}` }).click();
}

function paintToolbar() {
  const { query, reply, about } = state;
  for (const button of byId("views").children) {
    const count = reply.views[button.value];
    Object.assign(button, { textContent: VIEWS[button.value] + (count === undefined ? "" : ` (${thousands(count)})`), ariaPressed: button.value === query.view });
  }
  byId("total").textContent = counted(reply.total, "frame");
  byId("sorting").hidden = query.like.length > 0 || query.view === "queue";
  byId("sort").value = query.sort;
  byId("direction").textContent = query.descending ? "↓ falling" : "↑ rising";
  Object.assign(byId("unlike"), { hidden: !query.like.length, textContent: `Most like ${counted(query.like.length, "example")} ✕` });
  byId("like").disabled = !state.selected.size && !state.current;
  byId("select-none").disabled = !selectedCount();
  const habits = about.model ? `Habits by ${about.model}. ` : "";
  byId("about").textContent = `${habits}Likeness by ${reply.features.model}. Labels are saved at once in ${about.saved_in}.`;
  if (query.like.length && !reply.features.ready && !awaiting) awaitFeatures();
}

const isAsking = () => ["queue", "disputed"].includes(state.query.view);
const KEYS = {
  " ": () => (isAsking() ? label() : state.current && toggle(state.current)),
  enter: () => (isAsking() ? label() : openDetail()),
  a: () => label(),
  x: () => state.current && toggle(state.current),
  m: moreLike,
  u: undo,
  backspace: undo,
  escape: () => (byId("detail").hidden ? selectNone() : closeDetail()),
  arrowright: () => move(1),
  arrowleft: () => move(-1),
  arrowdown: () => move(across()),
  arrowup: () => move(-across()),
  d: () => show(state.query.view === "disputed" ? state.about.view : "disputed"),
};

function onKey(event) {
  const key = event.key.toLowerCase();
  const control = event.target.closest("button, summary, a, input, select");
  const typing = event.target.matches("input:not([type=checkbox]), select") || document.querySelector("dialog[open]");
  if (typing) return;
  if (control && [" ", "enter"].includes(key)) return event.repeat && event.preventDefault(); // they are the control's
  const place = key.length === 1 ? CLASS_KEYS.indexOf(key) : -1;
  const byClass = place >= 0 && (() => classNames()[place] && label(classNames()[place]));
  const action = event.ctrlKey || event.metaKey || event.altKey ? key === "z" && undo : (KEYS[key] ?? byClass);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("arrow")) act(action); // a held key must not label unseen frames
}

function setUp() {
  document.title = `${state.about.name}: explore particles`;
  byId("name").textContent = state.about.name;
  byId("views").append(...Object.keys(VIEWS).map((view) => element("button", { value: view, onclick: () => act(() => show(view)) })));
  const buttons = {
    accept: () => label(),
    undo,
    "new-class": newClass,
    like: moreLike,
    unlike: () => ask({ like: [] }),
    direction: () => ask({ descending: !state.query.descending }),
    "select-page": () => select(state.page.cards),
    "select-all": () => (state.everything = true),
    "select-none": selectNone,
  };
  for (const [id, action] of Object.entries(buttons)) byId(id).onclick = once(action);
  for (const id of ["previous", "next"]) byId(id).onclick = () => act(() => state.page[id] === null || turnTo(state.page[id]));
  byId("sort").onchange = ({ target: { value } }) => act(() => ask({ sort: value, descending: value === "d_max_um" }));
  byId("download").onchange = ({ target: { value } }) => {
    byId("download").value = "";
    act(() => download(value));
  };
  byId("by").onchange = () => {
    sessionStorage.by = labeller();
    act(refresh);
  };
  // After the mouse has used a control, the keys are the page's again.
  let pointed = false;
  document.addEventListener("pointerdown", () => (pointed = true));
  document.addEventListener("keydown", () => (pointed = false), { capture: true });
  document.addEventListener("click", ({ target }) => pointed && target.closest("button, summary, [type=checkbox]")?.blur());
  document.addEventListener("change", ({ target }) => pointed && target.matches("select") && target.blur());
  document.addEventListener("keydown", onKey);
  document.addEventListener("visibilitychange", () => document.hidden || act(refresh)); // others may have labelled
  addEventListener("pagehide", () => navigator.sendBeacon(`leave?tab=${sessionStorage.tab}`)); // its frames are free again
  setUpFilters();
  for (const painter of [paintToolbar, paintFilters, paintLabelling, () => paintGallery(openDetail), paintDetail]) onChange(painter);
}

act(() => open().then(setUp));
