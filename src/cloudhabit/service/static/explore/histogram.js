// A histogram that filters: drag across its bars, or type the ends of the range.
import { counted, element } from "../common.js";
import { act, ask, state } from "./state.js";
import { clockTime, isoTime, number } from "./words.js";

const TITLES = { d_max_um: "Size, µm", confidence: "Confidence", air_temperature_c: "Temperature, °C" };

export function histogram(column) {
  const isTime = column === "time";
  const title = isTime ? `Time, ${state.about.in_utc ? "UTC" : "probe clock"}` : TITLES[column];
  const written = (value) => (isTime ? clockTime(isoTime(value)) : number(value));
  const plot = element("div", { className: "bars" });
  const ends = element("div", { className: "ends" });
  const inputs = ["from", "to"].map((end) =>
    element("input", { type: isTime ? "datetime-local" : "number", step: isTime ? 1 : "any", placeholder: end, ariaLabel: `${title} ${end}` }),
  );
  let bars = [];
  let pressed = null;

  function setRange(range) {
    act(() => {
      const ranges = { ...state.query.ranges, [column]: range };
      if (range.every((end) => end === null)) delete ranges[column];
      return ask({ ranges });
    });
  }
  function span(event) {
    const { left, width } = plot.getBoundingClientRect();
    const place = Math.min(Math.max(Math.floor((bars.length * (event.clientX - left)) / width), 0), bars.length - 1);
    pressed ??= place;
    return [Math.min(pressed, place), Math.max(pressed, place)];
  }
  plot.onpointerdown = plot.onpointermove = (event) => {
    if (!bars.length || (pressed === null && event.type !== "pointerdown")) return;
    plot.setPointerCapture(event.pointerId);
    const [low, high] = span(event);
    [...plot.children].forEach((bar, at) => bar.classList.toggle("out", at < low || at > high));
  };
  plot.onpointerup = (event) => {
    if (pressed === null) return;
    const [low, high] = span(event);
    setRange([bars[low].start, bars[high].end]);
  };
  plot.onlostpointercapture = () => (pressed = null);
  const typed = (input) => (input.value === "" ? null : input.valueAsNumber / (isTime ? 1000 : 1));
  for (const input of inputs) input.onchange = () => setRange(inputs.map(typed));

  function paint() {
    bars = state.reply.histograms[column];
    const range = state.query.ranges[column] ?? [null, null];
    const most = Math.max(...bars.map((bar) => bar.count), 1);
    const drawn = bars.map((bar, at) => {
      const box = element("div", { title: `${written(bar.start)} to ${written(bar.end)}: ${counted(bar.count, "frame")}` });
      box.classList.toggle("out", bar.end <= (range[0] ?? -Infinity) || bar.start >= (range[1] ?? Infinity));
      box.classList.toggle("after-gap", at > 0 && bars[at - 1].end < bar.start);
      box.style.setProperty("--share", `${bar.count && Math.max((100 * bar.count) / most, 4)}%`);
      return box;
    });
    plot.replaceChildren(...drawn);
    const marks = bars.length ? [bars[0].start, ...(isTime ? [] : [middle()]), bars.at(-1).end] : [];
    ends.replaceChildren(...marks.map((value) => element("span", {}, written(value))));
    inputs.forEach((input, at) => {
      if (input !== document.activeElement) input.value = range[at] === null ? "" : isTime ? isoTime(range[at]) : Number(range[at].toPrecision(6));
    });
  }
  function middle() {
    const [low, high] = [bars[0].start, bars.at(-1).end];
    return column === "d_max_um" ? Math.sqrt(low * high) : (low + high) / 2; // sizes are binned by their logarithm
  }
  const section = element("section", { id: `by-${column}` }, element("h2", {}, title), plot, ends, element("div", { className: "range" }, ...inputs));
  return { section, paint };
}
