// From what was dropped or chosen to uploads. A listed file is { file, folder, path }, with its path in that folder.
import { counted } from "../common.js";
import { tarOf } from "./tar.js";

const MAX_UPLOADS = 500; // the server takes 1,000 files in a request
const CLUTTER = /(^|\/)(\.|(thumbs\.db|desktop\.ini|__macosx)(\/|$))/i;
const AIRCRAFT_SUFFIX = /\.(csv|tsv|ict|na)$/i;
const SHEET_SUFFIX = /\.(png|jpe?g|bmp|tiff?|gif|webp|pdf|roi|zip)$/i;
const AMES_START = /^\s*\d{1,4}[ \t,]+[1-4]\d{3}(?![\d.])/;

function listed(file, fullPath) {
  const [first, ...rest] = fullPath.split("/");
  return rest.length ? { file, folder: first, path: rest.join("/") } : { file, folder: "", path: first };
}

const isWanted = ({ folder, path }) => !folder || !CLUTTER.test(path);

export const chosenFiles = (files) => [...files].map((file) => listed(file, file.webkitRelativePath || file.name)).filter(isWanted);

// The items can be read only during the event, so all are taken before the first wait.
export async function droppedFiles(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const listings = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesUnder(entry) : chosenFiles([item.getAsFile()]);
  });
  return (await Promise.all(listings)).flat().filter(isWanted);
}

async function filesUnder(entry) {
  if (entry.isFile) return [listed(await new Promise(entry.file.bind(entry)), entry.fullPath.slice(1))];
  const reader = entry.createReader();
  const children = [];
  for (let more; (more = await new Promise(reader.readEntries.bind(reader))).length; ) children.push(...more);
  return (await Promise.all(children.filter(({ name }) => !CLUTTER.test(name)).map(filesUnder))).flat();
}

// Ames files end in anything, often the campaign's name.
export async function isAircraftFile({ file }) {
  if (AIRCRAFT_SUFFIX.test(file.name)) return true;
  return !SHEET_SUFFIX.test(file.name) && AMES_START.test(await file.slice(0, 100).text());
}

// The order of `files_under` in core/files.py, by which an exposure runs on from one sheet to the next.
function sortKey({ folder, path }) {
  const folders = `${folder}/${path}`.split("/");
  const name = folders.pop().replace(/\d+/g, (digits) => digits.padStart(20, "0")).replace(/\.jpe?g$/i, ".~");
  return `${folders.join("\x02")}\x01${name}`;
}

export function inNameOrder(files) {
  const keyed = files.map((each) => [sortKey(each), each]);
  return keyed.sort(([a], [b]) => (a > b) - (a < b)).map(([, each]) => each);
}

// A table inside a folder of sheets could be anything, so it is not taken for the aircraft's.
export async function sortOut(listing) {
  const files = inNameOrder(listing);
  const kinds = await Promise.all(files.map(isAircraftFile));
  const sheets = files.filter((_, at) => !kinds[at]);
  const withSheets = new Set(sheets.map(({ folder }) => folder).filter(Boolean));
  const tables = files.filter((_, at) => kinds[at]);
  const passedOver = tables.filter(({ folder }) => withSheets.has(folder));
  return {
    uploads: packed(sheets),
    aircraft: tables.filter(({ folder }) => !withSheets.has(folder)),
    notices: passedOver.length ? [tablesNotice(passedOver)] : [],
  };
}

function tablesNotice(tables) {
  const names = tables.map(({ folder, path }) => `${folder}/${path}`).join(", ");
  return `Passed over ${counted(tables.length, "table")}: ${names}. Aircraft files count once they are added as such.`;
}

// A folder goes as an archive under its own name, so its rows get the command line's `source` and `campaign`.
function packed(files) {
  const { "": loose = [], ...folders } = Object.groupBy(files, ({ folder }) => folder);
  const uploads = [...loose.map(({ file }) => file), ...Object.entries(folders).map(([name, own]) => tarOf(name, own))];
  return uploads.length > MAX_UPLOADS ? [tarOf("dropped", uploads.map((file) => ({ file, path: file.name })))] : uploads;
}
