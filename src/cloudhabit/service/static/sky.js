import { byId, call, element, tableRow, warn } from "./common.js";
import { coverOf, genusOf, loadModels, overlayOf, readPhoto, segment } from "./sky-answers.js";

const FLAGS = {
  night: "This looks like night, and the models know only daylight.",
  grey_scale: "This picture is grey-scale, and the models need colour.",
  no_sky: "There is too little sky in this picture.",
};
const percent = (share) => `${Math.round(100 * share)} %`;
const withKey = () => (byId("key").value ? { Authorization: `Bearer ${byId("key").value}` } : {});
let loading = start();
let shown = {}; // the file, and its picture with and without the overlay

async function start() {
  const keeps = await keepOffline();
  const models = await loadModels((route) => call(route, { headers: withKey() }));
  warn();
  byId("lock").hidden = true;
  byId("state").textContent = keeps ? "Ready, offline too" : "Ready. Offline use needs HTTPS.";
  byId("models").textContent = `Models: ${models.genus.card.model}, ${models.cover.card.model}`;
  const swatch = (name, place) => element("span", { className: "count" },
    element("span", { className: "swatch", colour: `rgb(${models.rules.tints[place]})` }), name);
  byId("legend").replaceChildren(...["clear", "thin", "thick", "not sky"].map(swatch));
  return models;
}

// The models must load through the worker, or it could not keep them.
async function keepOffline() {
  const workers = navigator.serviceWorker;
  if (!workers) return false;
  if (workers.controller) return true;
  const claimed = new Promise((done) => workers.addEventListener("controllerchange", () => done(true)));
  const registration = await workers.register("sky-worker.js", { scope: "sky" }).catch(() => null);
  if (!registration) return false;
  return registration.active ? true : claimed; // a forced reload bypasses a worker that has it all already
}

function fail(error) {
  if (error.status === 401) byId("lock").hidden = false;
  warn(error.status === 401 ? "This service needs its API key." : error.message);
}

async function look(file) {
  if (!file) return;
  const mine = (shown = { file });
  byId("result").hidden = byId("send").hidden = true;
  const models = await loading;
  warn();
  const photo = await readPhoto(file, models.rules).catch(() => {
    byId("send").hidden = false;
    throw new Error(`This browser cannot read ${file.name} as a photo.`);
  });
  const [genus, classes] = [await genusOf(photo, models), await segment(photo, models)];
  const cover = coverOf(photo, classes, models.rules);
  mine.plain = await createImageBitmap(photo.image);
  mine.marked = cover.flag ? mine.plain : await createImageBitmap(overlayOf(photo, classes, models.rules));
  if (shown === mine) show(genus, cover, models.rules);
}

async function askServer() {
  const [mine, body] = [shown, new FormData()];
  body.append("files", mine.file);
  const ask = async (route) => (await (await call(route, { method: "POST", body, headers: withKey() })).json()).photos[0];
  const [genus, cover] = [await ask("v1/sky/genus"), await ask("v1/sky/cover?masks=true")];
  if (cover.overlay) await (mine.marked = mine.plain = Object.assign(new Image(), { src: cover.overlay })).decode();
  if (shown === mine) show(genus, cover, (await loading).rules);
}

function show(genus, cover, rules) {
  const flag = cover.flag ?? genus.flag;
  warn(flag ? `${FLAGS[flag]} It gets no answer.` : "");
  byId("send").hidden = true;
  byId("result").hidden = Boolean(flag);
  if (flag) return;
  byId("odds").replaceChildren(...["", "_2", "_3"].map((rank) => {
    const [code, share] = [genus[`genus${rank}`], genus[`confidence${rank}`]];
    return tableRow(`${rules.genera[code].name} (${code})`, element("meter", { value: share }), percent(share));
  }));
  byId("cover").textContent = `${cover.oktas} ${cover.oktas === 1 ? "okta" : "oktas"}, ${cover.amount}. ` +
    `Cloud covers ${percent(cover.cloud_fraction)} of the sky, and thin cloud ${percent(cover.thin_fraction)}.`;
  const [low, high] = rules.genera[genus.genus].base_m.map((metres) => metres.toLocaleString("en"));
  byId("height").textContent = `A ${genus.level} cloud, with its base usually at ${low} to ${high} m.`;
  draw();
}

function draw() {
  const picture = byId("marks").ariaPressed === "true" ? shown.marked : shown.plain;
  Object.assign(byId("picture"), { width: picture.width, height: picture.height }).getContext("2d").drawImage(picture, 0, 0);
}

loading.catch(fail);
for (const input of [byId("camera"), byId("file")]) input.addEventListener("change", () => look(input.files[0]).catch(fail));
byId("send").addEventListener("click", () => askServer().catch(fail));
byId("marks").addEventListener("click", ({ target }) => {
  target.ariaPressed = String(target.ariaPressed !== "true");
  draw();
});
byId("lock").addEventListener("submit", (event) => {
  event.preventDefault();
  (loading = start()).then(() => look(shown.file)).catch(fail);
});
