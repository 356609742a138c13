// Keeps the latest copy of all that the sky page loads, and answers with it when the server cannot.
const CACHE = "cloudhabit-sky";
const PATIENCE_MS = 4000;
const FILES = ["style.css", "common.js", "sky.js", "sky-answers.js", "sky.webmanifest", "sky-icon.png"];
const PAGE = ["sky", ...[...FILES, "onnxruntime-web/ort.wasm.bundle.min.mjs"].map((name) => `static/${name}`)];

self.addEventListener("install", (event) => {
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(PAGE)).then(() => self.skipWaiting()));
});
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));
self.addEventListener("fetch", (event) => {
  if (event.request.method === "GET") event.respondWith(latest(event.request));
});

async function latest(request) {
  const cache = await caches.open(CACHE);
  const kept = await cache.match(request, { ignoreSearch: true, ignoreVary: true });
  const fresh = fetch(request).then(async (reply) => {
    if (!reply.ok) return kept ?? reply;
    await cache.put(request, reply.clone());
    return reply;
  });
  if (!kept) return fresh;
  return Promise.race([fresh.catch(() => kept), new Promise((done) => setTimeout(done, PATIENCE_MS, kept))]);
}
