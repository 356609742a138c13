// Taking the chosen files through a job, and through another whenever the offset or the aircraft files change.
import { counted, percent } from "../common.js";
import { readFlight, showFlightOf } from "./flight.js";
import { dimResult, hideResult, revealResult, showResult } from "./result.js";
import { deleteJob, getJson, pause, serviceFacts, upload } from "./server.js";
import { clearMessages, hideWorking, showFailure, showNotices, showWorking } from "./status.js";
import { number } from "./words.js";

const FIRST_POLL_MS = 150;
const LAST_POLL_MS = 1000;
const GONE = "The service no longer has this result. Drop the files again.";

// uploads: the files, if this page has them. reopened: else the job that the address named, which keeps them.
// job: the latest one. signature: of the flight that it was given. shown: the job on the page.
let current;

export function classify({ uploads, notices }) {
  begin({ uploads, notices });
  if (uploads.length) return settle(current);
  current = undefined;
  showFailure(new Error("The folder holds no files."));
}

export function reopen(id) {
  begin({ job: { id }, reopened: { id }, notices: [] });
  settle(current);
}

export function followFlight() {
  if (current && !current.busy && !isUpToDate(current)) settle(current);
}

export function retry() {
  current.signature = null;
  if (!current.busy) settle(current);
}

export function stop() {
  const { job, reopened } = current;
  if (job && job.id === reopened?.id && isUnderWay(job)) deleteJob(job.id);
  begin();
}

function begin(work) {
  current?.controller.abort();
  if (current) discardJob(current);
  current = work && { ...work, controller: new AbortController() };
  setAddress(work?.reopened);
  clearMessages();
  hideWorking();
  hideResult();
}

// A reopened job may be open in another tab too.
function discardJob({ job, reopened }) {
  if (job && job.id !== reopened?.id) deleteJob(job.id);
}

const setAddress = (job) => history.replaceState(null, "", job ? `#job=${job.id}` : location.pathname);
const isUnderWay = (job) => ["queued", "running"].includes(job.state);

function isUpToDate(work) {
  try {
    return Boolean(work.job) && work.signature === readFlight().signature;
  } catch {
    return false; // settling says what is wrong with the offset
  }
}

async function settle(work) {
  const { signal } = work.controller;
  work.busy = true;
  clearMessages();
  dimResult();
  showWorking("Starting…");
  try {
    do {
      if (work.job) await waitForJob(work, signal);
      if (!isUpToDate(work)) await startJob(work, readFlight(), signal);
      else await showJob(work, signal);
    } while (!isUpToDate(work) || work.shown !== work.job);
  } catch (error) {
    if (signal.aborted) return;
    work.signature = null;
    hideResult();
    showFailure(error, error.message !== GONE);
  }
  work.busy = false;
  hideWorking();
}

async function waitForJob(work, signal) {
  for (let wait = FIRST_POLL_MS; ; wait = Math.min(1.15 * wait, LAST_POLL_MS)) {
    work.job = await getJson(`v1/jobs/${work.job.id}`, signal).catch(unlessGone);
    if (!work.job) return;
    if (work.reopened && !work.reopened.options) {
      work.reopened = work.job;
      showFlightOf(work.job);
      work.signature = readFlight().signature;
    }
    if (!isUnderWay(work.job)) return;
    const { state, progress, rows } = work.job;
    const done = `${percent(progress)} read${rows ? `, ${counted(rows, "frame")} so far` : ""}`;
    showWorking(state === "queued" ? "Waiting for its turn…" : `Classifying: ${done}`, progress);
    await pause(wait);
  }
}

function unlessGone(error) {
  if (error.status !== 404) throw error;
}

async function startJob(work, flight, signal) {
  const earlier = work.reopened ?? work.job;
  let job = earlier?.options && (await rerun(earlier, flight, signal).catch(unlessGone));
  job ??= await submit(work.uploads, flight, signal);
  discardJob(work);
  Object.assign(work, { job, signature: flight.signature });
  setAddress(job);
}

async function submit(uploads, flight, signal) {
  if (!uploads) throw new Error(GONE);
  const { max_job_bytes: most } = await serviceFacts(signal);
  if (uploads.reduce((bytes, file) => bytes + file.size, 0) > most) {
    throw new Error(`The files are over ${number(most / 2 ** 30)} GB. Take them in parts, or use the command cloudhabit classify.`);
  }
  return post("v1/jobs", [["keep_files", true]], uploads, flight, signal);
}

async function rerun(job, flight, signal) {
  if (!job.keep_files) throw new Error("This job did not keep its files. Drop them again to change the offset or the aircraft files.");
  const kept = flight.aircraft.filter(({ file }) => !file).map(({ label }) => ["keep_state", label]);
  const options = Object.entries(job.options).filter(([name]) => name !== "utc_offset");
  return post(`v1/jobs/${job.id}/rerun`, [...options, ...kept], [], flight, signal);
}

function post(route, parameters, uploads, { offset, aircraft }, signal) {
  const query = new URLSearchParams([...parameters, ["utc_offset", offset]].filter(([, value]) => value !== null));
  const body = new FormData();
  for (const file of uploads) body.append("files", file, file.name);
  for (const { file } of aircraft) if (file) body.append("state", file, file.name);
  return upload(`${route}?${query}`, body, (share) => showWorking(`Uploading: ${percent(share)}`, share), signal);
}

async function showJob(work, signal) {
  const { job } = work;
  clearMessages();
  if (job.state === "failed") {
    const causes = job.errors.map((each) => `${each.source}: ${each.error}`);
    throw new Error([job.detail, ...causes, ...job.warnings, ...work.notices].join("\n"));
  }
  showWorking("Fetching the result…");
  await showResult(job, signal);
  showNotices({ ...job, warnings: [...job.warnings, ...work.notices] });
  hideWorking();
  if (!work.shown) revealResult();
  work.shown = job;
}
