import { byId, call, element, spoken, warn } from "./common.js";

const CLASS_KEYS = "1234567890qwertyiop";
const history = []; // this tab's decisions, each with the page that it was made on
let page = { view: "new", frames: [], at: 0 };
let left = {};

// Actions run one after another, so a quick typist's keys each meet the frame they were meant for.
// After a failure, those already typed are dropped.
let queue = Promise.resolve();
let failures = 0;
function act(action) {
  const before = failures;
  queue = queue
    .then(async () => {
      if (failures !== before) return;
      await action();
      warn();
      render();
    })
    .catch((error) => {
      failures += 1;
      warn(`That did not go through. ${error.message}`);
    });
}

async function load(view, start = 0) {
  const reply = await (await call(`frames?view=${view}&start=${start}`)).json();
  if (start && !reply.frames.length) return load(view); // round again, to those that were skipped
  page = { ...reply, view, at: 0 };
  left = reply.left;
}

async function move(step) {
  if (page.at + step < page.frames.length) page.at = Math.max(page.at + step, 0);
  else if (page.frames.length && step === 1) await load(page.view, page.frames.at(-1).place + 1);
}

async function decide(habit) {
  const frame = page.frames[page.at];
  if (!frame || !habit) return;
  const body = JSON.stringify({ particle_id: frame.particle_id, habit });
  const reply = await call("decisions", { method: "POST", body, headers: { "Content-Type": "application/json" } });
  history.push({ ...(await reply.json()), page, at: page.at, before: frame.decided });
  if (!frame.decided) left[page.view] -= 1;
  frame.decided = habit;
  await move(1);
}

async function undo() {
  const last = history.at(-1);
  if (!last) return;
  await call(`decisions/${last.decision_id}`, { method: "DELETE" });
  history.pop();
  page = Object.assign(last.page, { at: last.at });
  page.frames[page.at].decided = last.before;
  if (!last.before) left[page.view] += 1;
}

function card(frame, at) {
  const chance = frame.confidence === null ? "" : `${(100 * frame.confidence).toFixed(0)} % · `;
  const suggestion = frame.suggestion ? `${spoken(frame.suggestion)}?` : "no suggestion";
  const note = chance + (frame.label ? `labelled ${spoken(frame.label)}` : `${frame.width} × ${frame.height} px`);
  frame.picture ??= element("img", { src: `frames/${frame.particle_id}.png`, alt: frame.particle_id });
  return element(
    "figure",
    {
      className: `${at === page.at ? "current" : ""} ${frame.decided ? "decided" : ""}`,
      title: frame.source,
      onclick: () => act(() => (page.at = at)),
    },
    frame.picture,
    element(
      "figcaption",
      {},
      frame.decided ? `✓ ${spoken(frame.decided)}` : suggestion,
      element("span", { className: "note" }, note),
    ),
  );
}

function render() {
  for (const [view, name] of [["new", "Unlabelled"], ["disputed", "Disputed"]]) {
    Object.assign(byId(view), { textContent: `${name} (${left[view].toLocaleString("en")})`, ariaPressed: view === page.view });
  }
  byId("status").textContent = `${history.length} saved as ${page.labeller}`;
  byId("about").textContent = `Suggestions by ${page.suggester}`;
  if (!byId("classes").children.length) {
    byId("classes").append(
      ...page.classes.map((habit, at) =>
        element("button", { onclick: () => act(() => decide(habit)) }, element("kbd", {}, CLASS_KEYS[at] ?? ""), ` ${spoken(habit)}`),
      ),
    );
  }
  byId("grid").replaceChildren(...page.frames.map(card));
  if (!page.frames.length) byId("grid").append(element("p", {}, "Nothing is left in this view."));
  document.querySelector(".current")?.scrollIntoView({ block: "nearest" });
}

const across = () => getComputedStyle(byId("grid")).gridTemplateColumns.split(" ").length;
const accept = () => decide(page.frames[page.at]?.suggestion);
const KEYS = {
  " ": accept,
  enter: accept,
  u: undo,
  backspace: undo,
  arrowright: () => move(1),
  arrowleft: () => move(-1),
  arrowdown: () => move(across()),
  arrowup: () => move(-across()),
  d: () => load(page.view === "new" ? "disputed" : "new"),
};

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  const habit = key.length === 1 && page.classes?.[CLASS_KEYS.indexOf(key)];
  const action = modified ? key === "z" && undo : (KEYS[key] ?? (habit && (() => decide(habit))));
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("arrow")) act(action); // a held key must not label unseen frames
});
// A focused button would take the next Space as a click.
document.addEventListener("click", () => document.activeElement.blur());
for (const [id, action] of Object.entries({ accept, undo, skip: () => move(1), new: () => load("new"), disputed: () => load("disputed") })) {
  byId(id).onclick = () => act(action);
}
act(() => load("new"));
