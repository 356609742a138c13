// A finished job as a whole: its habits and sizes, and its table.
import { byId, colourOf, counted, element, percent, spoken } from "../common.js";
import { getFile, getJson, serviceFacts } from "./server.js";
import { forgetSheets, showSheets } from "./sheets.js";
import { showFailure } from "./status.js";
import { micrometres, number } from "./words.js";

let shown; // the job, its summary, its classes, the service's facts, and the signal that ends their calls

export async function showResult(job, signal) {
  const route = `v1/jobs/${job.id}`;
  const [summary, facts] = await Promise.all([getJson(`${route}/summary`, signal), serviceFacts(signal)]);
  shown = { job, route, summary, facts, signal, classes: Object.keys(summary.habits) };
  const sheets = summary.sheets.length > 1 ? ` on ${counted(summary.sheets.length, "sheet")}` : "";
  byId("model").textContent = job.model;
  byId("title").textContent = `${job.files.length > 1 ? counted(job.files.length, "file") : job.files[0]}: ${counted(job.rows, "frame")}${sheets}`;
  byId("overview").replaceChildren(...(job.rows > 1 ? overview(summary) : []));
  byId("legend").replaceChildren(...shown.classes.filter((habit) => summary.habits[habit]).map(legendEntry));
  await showSheets(shown);
  Object.assign(byId("result"), { hidden: false, inert: false });
}

// On a phone the fields fill the first screen.
export function revealResult() {
  if (byId("title").getBoundingClientRect().top < innerHeight / 2) return;
  document.querySelector(":is(#offset-needed, #notices, #result):not([hidden])").scrollIntoView();
}

// It stays in sight while its successor is made, but cannot be used.
export const dimResult = () => (byId("result").inert = true);

export function hideResult() {
  byId("result").hidden = true;
  forgetSheets();
}

function overview({ ice, median_d_max_um: median }) {
  const habits = Object.entries(ice).sort(([, a], [, b]) => b - a);
  const total = habits.reduce((sum, [, count]) => sum + count, 0);
  const leftOut = element("span", { className: "note" }, " Spheres, fragments, artefacts, and tiny or cut-off particles are not counted here.");
  if (!total) return ["There is no whole ice particle.", leftOut];
  const commonest = habits.filter(([, count]) => count === habits[0][1]).map(([habit]) => spoken(habit));
  const share = `${percent(habits[0][1] / total)}${commonest.length > 1 ? " each" : ""} of ${counted(total, "ice particle")}`;
  return [
    commonest.length > 1 ? "The commonest habits are " : "The commonest habit is ",
    element("strong", {}, new Intl.ListFormat("en-GB").format(commonest)),
    ` (${share}).`,
    ...(median === null ? [] : [" The median size is ", element("strong", {}, micrometres(median)), "."]),
    leftOut,
  ];
}

function legendEntry(habit) {
  const swatch = element("span", { className: "swatch", colour: colourOf(shown.classes, habit) });
  return element("span", { className: "count" }, swatch, `${spoken(habit)} ${number(shown.summary.habits[habit])}`);
}

async function download() {
  const { job, route, signal } = shown;
  const format = byId("format").value;
  const stem = job.files.length > 1 ? "particles" : job.files[0].replace(/(\.tar)?\.[a-z]\w*$/i, "");
  const href = URL.createObjectURL(await getFile(`${route}/table?format=${format}`, signal));
  element("a", { href, download: format === "cocpit" ? `${stem}-cocpit.csv` : `${stem}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

byId("download").onclick = async ({ target }) => {
  const label = target.textContent;
  Object.assign(target, { disabled: true, textContent: "Making the table…" });
  await download().catch((error) => showFailure(error, true));
  Object.assign(target, { disabled: false, textContent: label });
};
