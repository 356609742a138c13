// What cloudhabit.sky does to a photo, done in the browser. A test holds the two to the same answers.
import * as ort from "./onnxruntime-web/ort.wasm.bundle.min.mjs";

const [SKY, THIN, THICK, NOT_SKY] = [0, 1, 2, 3];

export async function loadModels(get) {
  const packed = (await get("static/onnxruntime-web/runtime.wasm.gz")).body;
  const wasmBinary = await new Response(packed.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  Object.assign(ort.env.wasm, { wasmBinary, numThreads: 1 });
  const cards = (await (await get("v1/models")).json()).models;
  const loaded = { rules: await (await get("v1/sky/rules")).json() };
  for (const answer of ["genus", "cover"]) {
    const weights = await (await get(`v1/sky/${answer}/model.onnx`)).arrayBuffer();
    const card = cards.find((each) => each.task === `sky-${answer}`);
    loaded[answer] = { card, session: await ort.InferenceSession.create(weights) };
  }
  return loaded;
}

export async function readPhoto(file, rules) {
  const bitmap = await createImageBitmap(file, { colorSpaceConversion: "none" });
  const scale = Math.min(rules.workingSide / Math.max(bitmap.width, bitmap.height), 1);
  const [width, height] = [bitmap.width, bitmap.height].map((side) => Math.max(Math.round(side * scale), 1));
  if (Math.min(bitmap.width, bitmap.height) < rules.minSide) throw new Error("too small");
  const pen = new OffscreenCanvas(width, height).getContext("2d");
  pen.imageSmoothingQuality = "high";
  pen.drawImage(bitmap, 0, 0, width, height);
  bitmap.close();
  const image = pen.getImageData(0, 0, width, height);
  const opaque = Uint8Array.from({ length: width * height }, (_, at) => image.data[4 * at + 3] >= 128);
  const planes = [0, 1, 2].map((channel) => opaque.map((seen, at) => seen * image.data[4 * at + channel]));
  return { image, width, height, opaque, planes, flag: flagOf(planes, opaque, width, height, rules) };
}

function flagOf(planes, opaque, width, height, rules) {
  const [brightest, spreads] = [[], []];
  for (let y = 0; y < height; y += 4) {
    for (let at = y * width; at < (y + 1) * width; at += 4) {
      if (!opaque[at]) continue;
      const colour = planes.map((plane) => plane[at]);
      brightest.push(Math.max(...colour));
      spreads.push(Math.max(...colour) - Math.min(...colour));
    }
  }
  const quantile = (values, share) => Uint8Array.from(values).sort()[Math.round(share * (values.length - 1))];
  if (!brightest.length) return "no_sky";
  if (quantile(brightest, 0.9) < rules.nightLevel) return "night";
  return quantile(spreads, 0.99) <= rules.greySpread ? "grey_scale" : null;
}

// For each new cell, the old cells and their weights: an average where a side shrinks, else a line.
function taps(from, to) {
  const step = from / to;
  return Array.from({ length: to }, (_, cell) => {
    if (step <= 1) {
      const centre = Math.min(Math.max((cell + 0.5) * step - 0.5, 0), from - 1);
      return [[Math.floor(centre), 1 - (centre % 1)], [Math.ceil(centre), centre % 1]];
    }
    const [start, end, parts] = [cell * step, Math.min((cell + 1) * step, from), []];
    for (let old = Math.floor(start); old < end; old++) parts.push([old, (Math.min(end, old + 1) - Math.max(start, old)) / step]);
    return parts;
  });
}

// Resizes each row, and transposes. Twice over, that resizes a picture.
function pass(plane, from, to) {
  const rows = plane.length / from;
  const resized = new Float32Array(rows * to);
  taps(from, to).forEach((parts, cell) => {
    for (const [old, weight] of parts) {
      for (let row = 0; row < rows; row++) resized[cell * rows + row] += weight * plane[row * from + old];
    }
  });
  return resized;
}

const resize = (plane, [width, height], [across, down]) => pass(pass(plane, width, across), height, down);

async function logitsOf(photo, { card, session }) {
  const { size } = card.preprocessing;
  const input = new Uint8Array(3 * size * size);
  photo.planes.forEach((plane, channel) => {
    input.set(resize(plane, [photo.width, photo.height], [size, size]).map(Math.round), channel * size * size);
  });
  const { logits } = await session.run({ images: new ort.Tensor("uint8", input, [1, 3, size, size]) });
  return logits.data.map((each) => each / card.calibration.temperature);
}

export async function genusOf(photo, { genus, rules }) {
  const odds = Array.from(await logitsOf(photo, genus), Math.exp);
  const total = odds.reduce((sum, each) => sum + each);
  const ranked = genus.card.classes.map((code, place) => [code, odds[place] / total]).sort((a, b) => b[1] - a[1]);
  const row = { flag: photo.flag, level: rules.genera[ranked[0][0]].level };
  ["", "_2", "_3"].forEach((rank, place) => {
    Object.assign(row, { [`genus${rank}`]: ranked[place][0], [`confidence${rank}`]: photo.flag ? null : ranked[place][1] });
  });
  return row;
}

export async function segment(photo, { cover, rules }) {
  const { size } = cover.card.preprocessing;
  const logits = await logitsOf(photo, cover);
  const [sky, thin, thick, other] = [SKY, THIN, THICK, NOT_SKY].map((place) =>
    resize(logits.subarray(place * size * size, (place + 1) * size * size), [size, size], [photo.width, photo.height]));
  const classes = photo.opaque.map((seen, at) => {
    const [clear, cloud] = [Math.exp(sky[at]), Math.exp(thin[at]) + Math.exp(thick[at])];
    if (!seen || Math.exp(other[at]) > clear + cloud) return NOT_SKY;
    return cloud <= clear ? SKY : thin[at] > thick[at] ? THIN : THICK;
  });
  const { cloud, whole } = tally(classes);
  if (cloud < rules.specks * whole) return classes.map((each) => (each === NOT_SKY ? each : SKY));
  return whole - cloud < rules.specks * whole ? classes.map((each) => (each === SKY ? THIN : each)) : classes;
}

function tally(classes) {
  const counts = [0, 0, 0, 0];
  for (const each of classes) counts[each]++;
  return { thin: counts[THIN], cloud: counts[THIN] + counts[THICK], whole: classes.length - counts[NOT_SKY] };
}

export function coverOf(photo, classes, rules) {
  const { thin, cloud, whole } = tally(classes);
  const flag = photo.flag ?? (whole < rules.minSky * classes.length ? "no_sky" : null);
  if (flag) return { flag };
  const fraction = cloud / whole;
  const oktas = fraction % 1 ? Math.min(Math.max(Math.round(8 * fraction), 1), 7) : 8 * fraction;
  return { flag, cloud_fraction: fraction, thin_fraction: thin / whole, oktas, amount: rules.words[oktas] };
}

export function overlayOf({ image, width, height }, classes, { tints, tintShare }) {
  const tinted = image.data.map((level, at) =>
    at % 4 === 3 ? level : level + tintShare * (tints[classes[at >> 2]][at % 4] - level));
  return new ImageData(tinted, width, height);
}
