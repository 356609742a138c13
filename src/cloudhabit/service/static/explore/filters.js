// The filters. Beside each stands how many frames the others let pass.
import { byId, colourOf, element, spoken } from "../common.js";
import { histogram } from "./histogram.js";
import { NO_FILTERS, act, ask, state } from "./state.js";
import { clockTime, isoTime, thousands } from "./words.js";

let histograms = [];

// The rows of a list are made once, so that the keyboard's focus stays on them.
function paintChoices(id, counts, newControl, setControl) {
  const [list, names] = [byId(id), Object.keys(counts)];
  if (list.dataset.names !== names.join()) {
    list.dataset.names = names.join();
    list.replaceChildren(
      ...names.map((name) => {
        const bar = element("span", { className: "bar", colour: id === "habits" && colourOf(state.about.habits, name) }, spoken(name) || "none");
        return element("label", { title: id === "flags" ? (state.about.flags[name] ?? "") : "" }, newControl(name), bar, element("output"));
      }),
    );
  }
  const most = Math.max(...Object.values(counts), 1);
  names.forEach((name, at) => {
    const [control, bar, count] = list.children[at].children;
    setControl(control, name);
    bar.style.setProperty("--share", `${(100 * counts[name]) / most}%`);
    count.textContent = thousands(counts[name]);
  });
  list.parentElement.hidden = !names.some(Boolean);
}

function paintTicks(id, isListed) {
  const counts = Object.entries(state.reply[id]).filter(([name, count]) => isListed(name, count) || state.query[id].includes(name));
  const toggled = (name) => [...new Set(state.query[id]).symmetricDifference(new Set([name]))];
  paintChoices(
    id,
    Object.fromEntries(counts),
    (name) => element("input", { type: "checkbox", value: name, onchange: () => act(() => ask({ [id]: toggled(name) })) }),
    (tick, name) => (tick.checked = state.query[id].includes(name)),
  );
}

function flagMenu(name) {
  const menu = element("select", { name }, new Option("any", ""), new Option("only", "true"), new Option("not", "false"));
  menu.onchange = ({ target: { value } }) =>
    act(() => {
      const flags = { ...state.query.flags, [name]: value === "true" };
      if (!value) delete flags[name];
      return ask({ flags });
    });
  return menu;
}

function paintLegs() {
  const legs = state.about.legs.filter((leg) => leg.campaign === onlyCampaign());
  const named = (leg) => [`Leg ${leg.number}`, clockTime(isoTime(leg.start)).slice(0, 16), leg.kind].filter(Boolean).join(", ");
  byId("leg").replaceChildren(new Option("All legs", ""), ...legs.map((leg) => new Option(named(leg), leg.number)));
  Object.assign(byId("leg"), { value: state.query.leg ?? "", hidden: legs.length < 2 });
}

const onlyCampaign = () => state.query.campaign ?? (state.about.campaigns.length === 1 ? state.about.campaigns[0] : null);

export function setUpFilters() {
  const { campaigns } = state.about;
  const filter = (id, changes) => (byId(id).onchange = ({ target: { value, checked } }) => act(() => ask(changes(value, checked))));
  byId("campaign").append(new Option("All campaigns", ""), ...campaigns.map((name) => new Option(name, name)));
  byId("campaign").hidden = campaigns.length < 2;
  byId("where").value = state.query.where;
  filter("campaign", (value) => ({ campaign: value || null, leg: null }));
  filter("leg", (value) => ({ campaign: onlyCampaign(), leg: Number(value) || null }));
  filter("counted", (_, counted) => ({ counted }));
  filter("where", (where) => ({ where }));
  byId("clear").onclick = () => act(() => ask(NO_FILTERS).then(() => (byId("where").value = "")));
  histograms = Object.keys(state.reply.histograms).map(histogram);
  byId("histograms").append(...histograms.map((each) => each.section));
  byId("filters").open = matchMedia("(min-width: 50.01rem)").matches;
}

export function paintFilters() {
  const { query, reply } = state;
  const set = Object.keys(NO_FILTERS).filter((name) => JSON.stringify(query[name]) !== JSON.stringify(NO_FILTERS[name]));
  byId("filtering").textContent = set.length ? `: ${set.length} set` : "";
  byId("clear").disabled = !set.length && !byId("where").value;
  byId("campaign").value = query.campaign ?? "";
  byId("counted").checked = query.counted;
  paintLegs();
  paintTicks("habits", (name, count) => name || count);
  paintTicks("labels", (name, count) => !name || count);
  paintChoices("flags", reply.flags, flagMenu, (menu, name) => (menu.value = query.flags[name] ?? ""));
  histograms.forEach((each) => each.paint());
}
