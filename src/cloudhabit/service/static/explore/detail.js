// One particle: its outline, labels, probabilities, measures and place on its sheet.
import { byId, call, element, percent, spoken, tableRow, warn } from "../common.js";
import { withdraw } from "./labelling.js";
import { picture } from "./pictures.js";
import { act, ask, currentCard, labeller, state } from "./state.js";
import { clockTime, flagsOf, habitOf, number, sizeOf, whoAndHow } from "./words.js";

const SVG = "http://www.w3.org/2000/svg";
const UNITS = { um: "µm", um2: "µm²", "um-1": "/µm", degC: "°C", "m s-1": "m/s", degrees_north: "°N", degrees_east: "°E", 1: "" };
let isOpen = false;
let shown = null; // the id that the panel was made for

export const openDetail = () => (isOpen = true);
export const closeDetail = () => (isOpen = false);

function outline(points, { width, height }) {
  const [drawing, line] = ["svg", "polygon"].map((tag) => document.createElementNS(SVG, tag));
  drawing.setAttribute("viewBox", `-0.5 -0.5 ${width} ${height}`);
  line.setAttribute("points", points.join(" "));
  drawing.append(line);
  return drawing;
}

function probabilities(row) {
  const known = state.about.habits.filter((habit) => row[`p_${habit}`] != null);
  const likeliest = known.toSorted((a, b) => row[`p_${b}`] - row[`p_${a}`]);
  const rows = likeliest.map((habit) => tableRow(spoken(habit), element("meter", { value: row[`p_${habit}`] }), percent(row[`p_${habit}`])));
  return rows.length ? [element("h3", {}, "The model's probabilities"), element("table", { id: "odds" }, ...rows)] : [];
}

function measures({ row, columns }) {
  const elsewhere = new Set(["habit", "confidence", "flag", ...state.about.habits.map((habit) => `p_${habit}`)]);
  const cells = Object.entries(row).filter(([name, value]) => value !== null && !elsewhere.has(name));
  const first = Math.max(cells.findIndex(([name]) => name === "d_max_um"), 0); // where it is from comes last
  const rows = [...cells.slice(first), ...cells.slice(0, first)].map(([name, value]) => {
    const { unit = "", meaning = "" } = columns[name];
    const text = typeof value === "number" ? `${number(value, 4)} ${UNITS[unit] ?? unit}` : `${value}`;
    return Object.assign(tableRow(name, text), { title: meaning });
  });
  return [element("h3", {}, "Measures"), element("table", { id: "measures" }, ...rows)];
}

function onItsSheet(row) {
  if (!row.x && !row.y) return [];
  const sheet = element("img", { src: `sheet?id=${encodeURIComponent(row.particle_id)}`, alt: "Its sheet" });
  const box = element("i", { hidden: true });
  const section = element("div", {}, element("h3", {}, "On its sheet"), element("div", { className: "sheet" }, sheet, box));
  sheet.onerror = () => section.remove();
  sheet.onload = () => {
    const [across, down] = [100 / sheet.naturalWidth, 100 / sheet.naturalHeight];
    Object.assign(box.style, { left: `${row.x * across}%`, top: `${row.y * down}%`, width: `${row.width * across}%`, height: `${row.height * down}%` });
    box.hidden = false;
  };
  return [section];
}

async function fill(card) {
  const frame = picture(card);
  const facts = [card.time && clockTime(card.time), card.air_temperature_c != null && `${number(card.air_temperature_c)} °C`];
  const flags = flagsOf(card).map((flag) => element("p", { className: "note" }, `${spoken(flag)}: ${state.about.flags[flag] ?? ""}`));
  const close = element("button", { onclick: () => act(closeDetail), ariaLabel: "Close" }, "✕");
  const like = element("button", { className: "main", onclick: () => act(() => ask({ like: [card.particle_id] })) }, "More like this");
  byId("detail").replaceChildren(
    element("div", { className: "heading" }, element("h2", { id: "habit" }), close),
    frame,
    element("div", { className: "row" }, like, facts.filter(Boolean).join(" · ")),
    element("div", { id: "given" }),
    ...flags,
  );
  const details = await (await call(`particle?id=${encodeURIComponent(card.particle_id)}`)).json();
  if (!frame.isConnected) return;
  frame.append(outline(details.outline, card));
  byId("detail").append(...probabilities(details.row), ...onItsSheet(details.row), ...measures(details));
}

function labelLine(label) {
  const line = element("p", {}, `Labelled ${spoken(label.habit)}: ${whoAndHow(label)} `);
  if (label.decision_id && label.labelled_by === labeller()) {
    line.append(element("button", { onclick: () => act(() => withdraw({ by: labeller(), particle_id: label.particle_id })) }, "Remove"));
  }
  return line;
}

export function paintDetail() {
  const card = isOpen && currentCard();
  byId("detail").hidden = !card;
  if (!card) return;
  if (shown !== card.particle_id) {
    shown = card.particle_id;
    fill(card).catch((error) => {
      shown = null;
      warn(error.message);
    });
  }
  byId("habit").textContent = `${card.labels.length && !card.clash ? spoken(card.labels.at(-1).habit) : habitOf(card)}, ${sizeOf(card)}`;
  byId("given").replaceChildren(...card.labels.map(labelLine));
}
