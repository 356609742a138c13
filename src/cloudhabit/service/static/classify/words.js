// Numbers as people say them.
const SYMBOLS = { um: "µm", um2: "µm²", "um-1": "µm⁻¹", degC: "°C", "m s-1": "m/s", degrees_north: "°N", degrees_east: "°E", 1: "" };

export const number = (value, decimals = 0) => value.toLocaleString("en", { maximumFractionDigits: decimals }).replace("-", "−");
export const micrometres = (size) => `${number(size)}\u00a0µm`;

export function withUnit(value, unit = "") {
  const rounded = typeof value === "number" && value % 1 ? Number(value.toPrecision(5)) : value;
  const text = rounded && Math.abs(rounded) < 1e-3 && typeof rounded === "number" ? rounded.toExponential(2) : rounded;
  return `${text} ${SYMBOLS[unit] ?? unit}`.trim();
}
