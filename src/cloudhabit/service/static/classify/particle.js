// One frame: its habit and size in plain words, and then all that is known of it.
import { byId, element, percent, spoken, tableRow } from "../common.js";
import { getJson } from "./server.js";
import { micrometres, number, withUnit } from "./words.js";

const NOT_MEASURES = /^(p_.*|habit|confidence|model|source|page|time|flag)$/;
const CANVAS_PX = 400;
let explaining;

export const habitOf = (row, facts) => (row.habit ? spoken(row.habit) : `not a ${facts.name.toUpperCase()} particle`);

export function showParticle({ job, summary, facts, classes }, sheet, frame) {
  const row = sheet.particles[frame];
  const flags = row.flag?.split(";") ?? [];
  const likeliest = row.habit ? classes.toSorted((a, b) => row[`p_${b}`] - row[`p_${a}`]) : [];
  const names = Object.keys(row);
  const sizesFirst = [...names.splice(names.indexOf("d_max_um")), ...names];
  const measures = sizesFirst.filter((name) => !NOT_MEASURES.test(name) && row[name] !== null);
  byId("habit").textContent = habitOf(row, facts);
  byId("confidence").textContent = row.habit ? `${percent(row.confidence)} likely` : "";
  byId("size").textContent = row.habit ? sizeOf(row, flags) : "";
  byId("air").textContent = [timeOf(row), job.aircraft_files.length && airOf(row)].filter(Boolean).join("\n");
  byId("flags").replaceChildren(...flags.map((flag) => element("li", {}, (facts.flags[flag] ?? spoken(flag)).replaceAll("`", ""))));
  byId("odds").replaceChildren(...likeliest.map((habit) => oddsRow(habit, row[`p_${habit}`])));
  byId("measures").replaceChildren(...measures.map((name) => measureRow(name, row[name], summary.columns[name])));
  draw(byId("frame"), sheet, frame);
  draw(byId("saliency"), sheet, frame, "grayscale(1) brightness(2)");
  explain(sheet, frame);
}

function sizeOf({ d_max_um: size }, flags) {
  if (size === null) return "Size unknown";
  return `${flags.includes("size_lower_bound") ? "At least " : ""}${micrometres(size)} across`;
}

const timeOf = ({ time }) => time && `${time.slice(0, 23).replace("T", " ")} ${time.endsWith("Z") ? "UTC" : "on the probe's clock"}`;

function airOf({ air_temperature_c: temperature, pressure_altitude_m: pressureAltitude, gps_altitude_m: gpsAltitude }) {
  const altitude = pressureAltitude ?? gpsAltitude;
  const known = [temperature !== null && `${number(temperature, 1)}\u00a0°C`, altitude !== null && `${number(altitude)}\u00a0m`];
  return known.filter(Boolean).join(" at ") || "No temperature or altitude in the aircraft files";
}

const oddsRow = (habit, chance) => tableRow(spoken(habit), element("meter", { value: chance }), percent(chance));
const measureRow = (name, value, { unit, meaning }) => Object.assign(tableRow(name, withUnit(value, unit)), { title: meaning });

function draw(canvas, sheet, frame, filter = "none") {
  const [x, y, width, height] = sheet.boxes[frame].map((side) => (side * sheet.image.naturalWidth) / sheet.width);
  const zoom = CANVAS_PX / Math.max(width, height);
  Object.assign(canvas, { width: Math.ceil(width * zoom), height: Math.ceil(height * zoom) });
  delete canvas.dataset.particle;
  const pen = canvas.getContext("2d");
  pen.filter = filter;
  pen.drawImage(sheet.image, x, y, width, height, 0, 0, canvas.width, canvas.height);
  pen.filter = "none";
}

async function explain(sheet, frame) {
  const row = sheet.particles[frame];
  explaining?.abort();
  explaining = new AbortController();
  byId("saliency").hidden = byId("saliency-note").hidden = !row.habit;
  if (!row.habit) return;
  const signal = AbortSignal.any([explaining.signal, sheet.signal]);
  byId("saliency-note").textContent = "Finding what decides its habit…";
  try {
    const { saliency, habit } = await getJson(`${sheet.route}/saliency?frame=${frame}`, signal);
    overlay(byId("saliency"), saliency);
    byId("saliency").dataset.particle = row.particle_id;
    byId("saliency-note").textContent = `The orange parts speak most for “${spoken(habit)}”.`;
  } catch (error) {
    if (!signal.aborted) byId("saliency-note").textContent = error.message;
  }
}

function overlay(canvas, falls) {
  const cells = element("canvas", { width: falls.length, height: falls.length });
  const pen = cells.getContext("2d");
  const most = Math.max(...falls.flat(), 0.5);
  falls.forEach((line, y) =>
    line.forEach((fall, x) => {
      pen.fillStyle = `rgb(255 120 0 / ${(0.75 * Math.max(fall, 0)) / most})`;
      pen.fillRect(x, y, 1, 1);
    }),
  );
  canvas.getContext("2d").drawImage(cells, 0, 0, canvas.width, canvas.height);
}
