import { byId, call, colourOf, element, spoken, tableRow, warn } from "./common.js";

const MIN_CAPTION_PX = 50;
const NOT_MEASURES = /^(p_.*|habit|confidence|model|source|campaign|page)$/;
let shown = {}; // the file, its picture, its probe, its rows and the chosen one

function keyHeader() {
  const key = byId("key").value;
  return key ? { Authorization: `Bearer ${key}` } : {};
}

function post(route, file) {
  const body = new FormData();
  body.append("files", file);
  return call(route, { method: "POST", body, headers: keyHeader() });
}

function fail(error) {
  if (error.status === 401) byId("lock").hidden = false;
  warn(error.status === 401 ? "This service needs its API key." : error.message);
}

async function classify(file) {
  if (!file) return;
  const mine = (shown = { file, picture: new Image() });
  warn();
  byId("result").hidden = true;
  const reply = await (await post("v1/particles", file)).json();
  mine.probe = await (await call("v1/probe", { headers: keyHeader() })).json();
  mine.picture.src = URL.createObjectURL(file);
  mine.picture.alt = "The uploaded picture";
  const drawable = await mine.picture.decode().then(() => true, () => false);
  URL.revokeObjectURL(mine.picture.src);
  if (shown !== mine) return;
  mine.rows = reply.particles;
  mine.classes = Object.keys(mine.rows[0]).filter((name) => name.startsWith("p_")).map((name) => name.slice(2));
  const notices = reply.errors.map((each) => `Skipped ${each.source}: ${each.error}`);
  if (!drawable) notices.push("The browser cannot draw this kind of file, but its table is ready.");
  warn(notices.join("\n"));
  byId("model").textContent = reply.model;
  byId("title").textContent = `${file.name}: ${mine.rows.length} ${mine.rows.length === 1 ? "frame" : "frames"}`;
  byId("legend").replaceChildren(...mine.classes.flatMap(legendEntry));
  byId("lock").hidden = true;
  byId("result").hidden = false;
  byId("view").hidden = !drawable;
  if (!drawable) return;
  byId("sheet").replaceChildren(mine.picture, ...mine.rows.map(outline));
  const interest = (row) => row.width * row.height * (mine.probe.not_ice.includes(row.habit) ? 0.001 : 1);
  await choose(mine.rows.reduce((a, b) => (interest(b) > interest(a) ? b : a)));
}

function legendEntry(habit) {
  const count = shown.rows.filter((row) => row.habit === habit).length;
  const swatch = element("span", { className: "swatch", colour: colourOf(shown.classes, habit) });
  return count ? [element("span", { className: "count" }, swatch, `${spoken(habit)} ${count}`)] : [];
}

const nameOf = (row) => (row.habit ? spoken(row.habit) : `not a ${shown.probe.name.toUpperCase()} particle`);

function outline(row) {
  const { naturalWidth: width, naturalHeight: height } = shown.picture;
  const box = element("button", { title: nameOf(row), colour: colourOf(shown.classes, row.habit) });
  if (row.width >= MIN_CAPTION_PX) box.append(element("span", {}, nameOf(row)));
  Object.assign(box.style, {
    left: `${(100 * row.x) / width}%`,
    top: `${(100 * row.y) / height}%`,
    width: `${(100 * row.width) / width}%`,
    height: `${(100 * row.height) / height}%`,
  });
  box.onclick = () => {
    choose(row).catch(fail);
    byId("habit").scrollIntoView({ block: "nearest" });
  };
  return box;
}

async function choose(row) {
  shown.chosen = row;
  byId("sheet").querySelectorAll("button").forEach((box, at) => (box.ariaPressed = shown.rows[at] === row));
  byId("habit").textContent = nameOf(row);
  const likeliest = row.habit ? shown.classes.toSorted((a, b) => row[`p_${b}`] - row[`p_${a}`]) : [];
  byId("odds").replaceChildren(
    ...likeliest.map((habit) => {
      const chance = row[`p_${habit}`];
      return tableRow(spoken(habit), element("meter", { value: chance }), `${(100 * chance).toFixed(0)} %`);
    }),
  );
  const measures = Object.entries(row).filter(([name, value]) => !NOT_MEASURES.test(name) && value !== null);
  const rounded = (value) => (typeof value === "number" && value % 1 ? Number(value.toPrecision(4)) : value);
  byId("measures").replaceChildren(...measures.map(([name, value]) => tableRow(name, `${rounded(value)}`)));
  draw(byId("frame"), row);
  draw(byId("saliency"), row, "grayscale(1) brightness(2)");
  const route = `v1/saliency?particle_id=${encodeURIComponent(row.particle_id)}`;
  const { saliency } = await (await post(route, shown.file)).json();
  if (shown.chosen === row) overlay(byId("saliency"), saliency, row);
}

function draw(canvas, row, filter = "none") {
  const zoom = 400 / Math.max(row.width, row.height);
  Object.assign(canvas, { width: Math.ceil(row.width * zoom), height: Math.ceil(row.height * zoom) });
  delete canvas.dataset.particle;
  const pen = canvas.getContext("2d");
  pen.filter = filter;
  pen.drawImage(shown.picture, row.x, row.y, row.width, row.height, 0, 0, canvas.width, canvas.height);
  pen.filter = "none";
}

function overlay(canvas, falls, row) {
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
  canvas.dataset.particle = row.particle_id;
}

async function download() {
  const format = byId("format").value;
  const table = await (await post(`v1/particles?format=${format}`, shown.file)).blob();
  const name = `${shown.file.name.replace(/\.\w+$/, "")}.${format === "cocpit" ? "csv" : format}`;
  element("a", { href: URL.createObjectURL(table), download: name }).click();
}

byId("download").onclick = () => download().catch(fail);
byId("file").onchange = (event) => classify(event.target.files[0]).catch(fail);
byId("lock").onsubmit = (event) => {
  event.preventDefault();
  classify(shown.file).catch(fail);
};
for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    event.preventDefault();
    byId("drop").classList.toggle("over", kind === "dragover");
    if (kind === "drop") classify(event.dataTransfer.files[0]).catch(fail);
  });
}
