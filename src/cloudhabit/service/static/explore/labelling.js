// Giving labels to the selection, or else to the current card, and taking them back.
import { byId, counted, element, spoken } from "../common.js";
import { move } from "./gallery.js";
import { act, currentCard, labeller, post, refresh, say, selectNone, selectedCount, selection, state, turnTo } from "./state.js";
import { thousands } from "./words.js";

export const CLASS_KEYS = "1234567890qwertyiop";
const MAX_UNDONE = 200;

// This tab's actions, each with the page that it was made on. They outlast a reload.
const actions = JSON.parse(sessionStorage.actions ?? "[]");
const remember = () => (sessionStorage.actions = JSON.stringify(actions.slice(-MAX_UNDONE)));
const targetCount = () => selectedCount() || (currentCard() ? 1 : 0);
export const classNames = () => Object.keys(state.reply.classes);

function answerOf(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}

// Without a habit, the model's is accepted.
export async function label(habit = null, parent = "") {
  if (!targetCount()) return say("Click a frame first, or select some.");
  const single = !selectedCount();
  const reviewed = ["disputed", "clashes"].includes(state.query.view);
  const asked = { ...(single ? { ids: [state.current] } : selection()), by: labeller(), habit, parent, reviewed };
  let reply = await (await post("labels", asked)).json();
  if (reply.others) {
    byId("others").textContent = `${thousands(reply.others)} of these ${counted(reply.of, "frame")} ${reply.others === 1 ? "has" : "have"} another label already.`;
    const existing = await answerOf(byId("replacing"));
    if (!existing) return;
    reply = await (await post("labels", { ...asked, existing })).json();
  }
  if (reply.count) actions.push({ id: reply.decision_id, query: state.query, start: state.page.start, current: state.current });
  remember();
  selectNone();
  await refresh();
  const clash = single && currentCard().clash;
  const what = reply.habit ? `as ${spoken(reply.habit)}` : "as the model suggests";
  say(`Labelled ${counted(reply.count, "frame")} ${what}.${clash ? " Someone else gave it another label: settle that under Clashes." : ""}`);
  if (single && state.query.view !== "all") await move(1);
}

export async function withdraw(which) {
  await post("labels/withdraw", which);
  await refresh();
  say("Removed.");
}

export async function undo() {
  const last = actions.at(-1);
  if (!last) return;
  await withdraw({ decision_id: last.id });
  actions.pop();
  remember();
  state.current = last.current;
  if (!currentCard() && last.current) await turnTo(last.start, last.query);
  say("Undone.");
}

export async function newClass() {
  const roots = classNames().filter((name) => !state.reply.classes[name]);
  const chosen = state.everything ? state.page.cards : state.selected.size ? [...state.selected.values()] : [currentCard()];
  const votes = (name) => chosen.filter((card) => card?.habit === name).length;
  byId("parent").replaceChildren(...roots.map((name) => new Option(spoken(name), name)), new Option("no class", ""));
  byId("parent").value = roots.toSorted((a, b) => votes(b) - votes(a)).find(votes) ?? "";
  byId("name-class").textContent = `Label ${counted(targetCount(), "frame")}`;
  if ((await answerOf(byId("naming"))) && byId("class-name").value.trim()) await label(byId("class-name").value.trim(), byId("parent").value);
  document.activeElement.blur();
}

// The second click of a double click would label the next frame, unseen.
export const once = (action) => (event) => event.detail > 1 || act(action);

export function paintLabelling() {
  const names = classNames();
  if (byId("classes").dataset.names !== names.join()) {
    byId("classes").dataset.names = names.join();
    const key = (at) => (CLASS_KEYS[at] ? [element("kbd", {}, CLASS_KEYS[at].toUpperCase()), " "] : []);
    byId("classes").replaceChildren(...names.map((name, at) => element("button", { value: name, onclick: once(() => label(name)) }, ...key(at), spoken(name))));
  }
  for (const button of byId("labelling").querySelectorAll("button")) button.disabled = button.id === "undo" ? !actions.length : !targetCount();
  byId("target").textContent = selectedCount() ? `Label ${thousands(selectedCount())} as` : "Label it as";
  byId("mine").textContent = `${thousands(state.reply.mine)} labelled by`;
}
