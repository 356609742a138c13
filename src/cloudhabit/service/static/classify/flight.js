// The clock offset and the aircraft files. A file that only the service still has is known by its name alone.
import { byId, element } from "../common.js";
import { inNameOrder } from "./files.js";

const TYPING_MS = 700;
let aircraft = []; // each is { label, file }
let edition = 0; // of that list
let changed = () => {};
let typing;

export const onFlightChange = (listener) => (changed = listener);

// Two readings with the same `signature` give the same table.
export function readFlight() {
  const { value, validity } = byId("offset");
  if (!validity.valid) throw new Error("The clock offset is a number of hours, from −14 to 14.");
  const offset = value === "" ? null : Number(value);
  const joined = offset === null ? [] : aircraft;
  return { offset, aircraft: joined, signature: `${offset} ${joined.length && edition}` };
}

export function addAircraftFiles(files) {
  const added = inNameOrder(files).map(({ file, folder, path }) => ({ label: folder ? `${folder}/${path}` : path, file }));
  setAircraft([...aircraft.filter((old) => !added.some(({ label }) => label === old.label)), ...added]);
  changed();
}

export function showFlightOf(job) {
  byId("offset").value = job.options.utc_offset ?? "";
  setAircraft([...new Set(job.aircraft_files)].map((label) => ({ label })));
}

function setAircraft(files) {
  aircraft = files;
  edition++;
  byId("aircraft").replaceChildren(...aircraft.map(listItem));
  showWhetherJoined();
}

function listItem(entry) {
  const remove = element("button", { ariaLabel: `Remove ${entry.label}` }, "×");
  remove.onclick = () => {
    setAircraft(aircraft.filter((each) => each !== entry));
    changed();
  };
  return element("li", {}, entry.label, remove);
}

function showWhetherJoined() {
  byId("offset-needed").hidden = !aircraft.length || byId("offset").value !== "";
}

function offsetChanged() {
  clearTimeout(typing);
  showWhetherJoined();
  changed();
}

byId("offset").onchange = offsetChanged;
byId("offset").oninput = ({ target }) => {
  clearTimeout(typing);
  if (!target.validity.badInput) typing = setTimeout(offsetChanged, TYPING_MS); // a lone minus is no fault yet
};
