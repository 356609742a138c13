// The list of a result's sheets, and the chosen one with its frames outlined.
import { byId, colourOf, counted, element } from "../common.js";
import { habitOf, showParticle } from "./particle.js";
import { getJson } from "./server.js";
import { showFailure } from "./status.js";
import { number } from "./words.js";

const LISTED = 200; // at a time, for a campaign may have 100,000
const MIN_CAPTION_PX = 50;
const MAX_ZOOM = 2;
let result;
let place = { sheet: 0 }; // and its frame, if one was clicked; a new offset leaves both as they are
let loading;

export function forgetSheets() {
  loading?.abort();
  place = { sheet: 0 };
  byId("search").value = "";
}

export async function showSheets(shown) {
  result = shown;
  const count = result.summary.sheets.length;
  byId("view").hidden = !count;
  byId("browser").hidden = byId("previous").hidden = byId("next").hidden = count < 2;
  if (!count) return;
  listSheets();
  await showSheet();
}

function listSheets(around = place.sheet) {
  const sought = byId("search").value.toLowerCase();
  const { sheets } = result.summary;
  const matches = [...sheets.keys()].filter((at) => sheets[at].name.toLowerCase().includes(sought));
  const start = Math.floor(Math.max(matches.indexOf(around), 0) / LISTED) * LISTED;
  const more = (count, text, next) =>
    count > 0 ? [element("button", { className: "more", onclick: () => listSheets(next) }, `${number(count)} ${text}…`)] : [];
  byId("sheets").replaceChildren(
    ...more(start, "before", matches[start - 1]),
    ...matches.slice(start, start + LISTED).map(listEntry),
    ...more(matches.length - start - LISTED, "more", matches[start + LISTED]),
    ...(matches.length ? [] : [element("p", { className: "note" }, "No sheet has that in its name.")]),
  );
  byId("sheets").scrollTop = 0;
  markListEntry();
}

function listEntry(at) {
  const { name, frames } = result.summary.sheets[at];
  const own = name.slice(name.lastIndexOf("/") + 1);
  const folder = name.split("/").at(-2);
  const note = element("span", { className: "note" }, `${counted(frames, "frame")}${folder ? `, ${folder}` : ""}`);
  return element("button", { title: name, value: at, onclick: () => turnTo(at) }, own, note);
}

// Only the list scrolls, never the page.
function markListEntry() {
  const list = byId("sheets");
  for (const entry of list.querySelectorAll("[value]")) entry.ariaPressed = Number(entry.value) === place.sheet;
  const { offsetTop: top, offsetHeight: height } = list.querySelector('[aria-pressed="true"]') ?? {};
  if (height) list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + height - list.clientHeight));
}

function turnTo(sheet) {
  place = { sheet };
  if (byId("sheets").querySelector(`[value="${sheet}"]`)) markListEntry();
  else listSheets();
  showSheet().catch((error) => showFailure(error, true));
}

async function showSheet() {
  loading?.abort();
  loading = new AbortController();
  const signal = AbortSignal.any([loading.signal, result.signal]);
  const route = `${result.route}/sheets/${place.sheet}`;
  const count = result.summary.sheets.length;
  byId("previous").disabled = place.sheet === 0;
  byId("next").disabled = place.sheet === count - 1;
  byId("view").ariaBusy = true;
  const sheet = await getJson(route, signal);
  const image = element("img", { src: sheet.picture, alt: sheet.name });
  await image.decode();
  signal.throwIfAborted();
  Object.assign(sheet, { route, image, signal });
  byId("view").ariaBusy = false;
  byId("sheet-name").textContent = count > 1 ? `${number(place.sheet + 1)} of ${number(count)}: ${sheet.name}` : "";
  byId("sheet").style.maxWidth = `${Math.min(MAX_ZOOM * sheet.width, 792)}px`;
  byId("sheet").replaceChildren(image, ...sheet.particles.map((_, frame) => outline(sheet, frame)));
  choose(sheet, place.frame ?? mostStriking(sheet.particles));
}

function mostStriking(rows) {
  const interest = rows.map((row) => row.width * row.height * (result.facts.not_ice.includes(row.habit) ? 0.001 : 1));
  return interest.indexOf(Math.max(...interest));
}

function outline(sheet, frame) {
  const row = sheet.particles[frame];
  const [x, y, width, height] = sheet.boxes[frame];
  const habit = habitOf(row, result.facts);
  const box = element("button", { title: habit, ariaLabel: habit, colour: colourOf(result.classes, row.habit) });
  if (width >= MIN_CAPTION_PX) box.append(element("span", {}, habit));
  Object.assign(box.style, {
    left: `${(100 * x) / sheet.width}%`,
    top: `${(100 * y) / sheet.height}%`,
    width: `${(100 * width) / sheet.width}%`,
    height: `${(100 * height) / sheet.height}%`,
  });
  box.onclick = () => sheet.signal.aborted || choose(sheet, (place.frame = frame));
  return box;
}

function choose(sheet, frame) {
  byId("sheet").querySelectorAll("button").forEach((box, at) => (box.ariaPressed = at === frame));
  showParticle(result, sheet, frame);
}

byId("previous").onclick = () => turnTo(place.sheet - 1);
byId("next").onclick = () => turnTo(place.sheet + 1);
byId("search").oninput = () => listSheets();
