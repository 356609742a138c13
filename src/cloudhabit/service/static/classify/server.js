// Calls to the service. They wait while it is away, or until it has been given its key.
import { byId, call } from "../common.js";

const RETRY_MS = 1000;
const AWAY = [undefined, 502, 503, 504]; // no reply at all, or a proxy's in its place
let unlocked;
let waiting = 0; // calls that the service has not answered

export const pause = (ms) => new Promise((done) => setTimeout(done, ms));

// A header holds bytes, and the service compares them with its key's UTF-8.
function keyHeader() {
  const key = String.fromCharCode(...new TextEncoder().encode(byId("key").value));
  return key ? { Authorization: `Bearer ${key}` } : {};
}

function askForKey() {
  return (unlocked ??= new Promise((done) => {
    byId("why-locked").textContent = byId("key").value ? "That is not this service's key." : "This service needs its API key.";
    byId("lock").hidden = false;
    byId("key").select();
    byId("lock").onsubmit = (event) => {
      event.preventDefault();
      byId("lock").hidden = true;
      unlocked = undefined;
      done();
    };
  }));
}

async function patiently(attempt, signal) {
  let away = false;
  const setAway = (now) => {
    waiting += now - away;
    away = now;
    byId("offline").hidden = !waiting;
  };
  try {
    for (;;) {
      signal?.throwIfAborted();
      try {
        const reply = await attempt();
        signal?.throwIfAborted();
        return reply;
      } catch (error) {
        signal?.throwIfAborted();
        setAway(AWAY.includes(error.status));
        if (!away && error.status !== 401) throw error;
        await (away ? pause(RETRY_MS) : askForKey());
      }
    }
  } finally {
    setAway(false);
  }
}

const get = (route, signal) => call(route, { headers: keyHeader(), signal, cache: "no-store" });

export const getJson = (route, signal) => patiently(async () => (await get(route, signal)).json(), signal);
export const getFile = (route, signal) => patiently(async () => (await get(route, signal)).blob(), signal);
export const serviceFacts = (signal) => getJson("v1/probe", signal);

// What cannot be deleted now expires by itself.
export const deleteJob = (id) => call(`v1/jobs/${id}?stop=true`, { method: "DELETE", headers: keyHeader() }).catch(() => {});

// A file that has changed on disk fails as a lost connection does, but fails again while the service answers.
export async function upload(route, body, onProgress, signal) {
  for (let attempt = 0; attempt < 3; attempt++) {
    await serviceFacts(signal);
    const { status, response } = await send(route, body, onProgress, signal);
    if (status === 202 && response) return response;
    if (status >= 400 && ![401, ...AWAY].includes(status)) {
      throw Object.assign(new Error(response?.detail ?? `The service refused the upload (${status}).`), { status });
    }
    await pause(RETRY_MS);
  }
  throw new Error("The upload broke off. If a file has been changed or moved since it was chosen, choose it again.");
}

// Unlike fetch, this tells how much has been sent.
function send(route, body, onProgress, signal) {
  return new Promise((done) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json", onloadend: () => done(request) });
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.open("POST", route);
    for (const [name, value] of Object.entries(keyHeader())) request.setRequestHeader(name, value);
    signal.addEventListener("abort", () => request.abort());
    request.send(body);
  });
}
