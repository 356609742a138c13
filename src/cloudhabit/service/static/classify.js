// The page at "/": what the user gives it, and where that goes.
import { chosenFiles, droppedFiles, isAircraftFile, sortOut } from "./classify/files.js";
import { addAircraftFiles, onFlightChange } from "./classify/flight.js";
import { classify, followFlight, reopen, retry, stop } from "./classify/jobs.js";
import { serviceFacts } from "./classify/server.js";
import { showFailure } from "./classify/status.js";
import { byId, warn } from "./common.js";

let latest; // a large folder takes a while to list, and must not replace a later choice

async function takeSheets(listing) {
  latest = listing;
  const { aircraft, ...sheets } = await sortOut(await listing);
  if (latest !== listing) return;
  if (sheets.uploads.length || !aircraft.length) classify(sheets);
  if (aircraft.length) addAircraftFiles(aircraft);
}

async function takeAircraft(listing) {
  const found = [];
  for (const each of await listing) if (!each.folder || (await isAircraftFile(each))) found.push(each);
  if (!found.length) throw new Error("The folder holds no ICARTT, NASA Ames or CSV file.");
  warn();
  addAircraftFiles(found);
}

for (const [id, take] of [["file", takeSheets], ["folder", takeSheets], ["state", takeAircraft]]) {
  byId(id).onchange = ({ target }) => {
    take(chosenFiles(target.files)).catch(showFailure);
    target.value = ""; // or choosing the same file again would be no change
  };
}

for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    const zone = event.target.closest?.("#flight") ? "flight" : "drop";
    for (const id of ["drop", "flight"]) byId(id).classList.toggle("over", kind === "dragover" && id === zone);
    if (kind !== "drop") return;
    (zone === "flight" ? takeAircraft : takeSheets)(droppedFiles(event.dataTransfer)).catch(showFailure);
  });
}

function openAddress() {
  const [, id] = location.hash.match(/^#job=([0-9a-f]{32})$/) ?? [];
  if (id) reopen(id);
}

byId("retry").onclick = retry;
byId("stop").onclick = stop;
onFlightChange(followFlight);
window.onhashchange = openAddress;
serviceFacts().catch(showFailure); // asks for the key now, if there is one
openAddress();
