// Numbers, times and labels as the page writes them.
import { spoken } from "../common.js";

const METHODS = { accepted: "accepted", bulk: "in bulk", bulk_accepted: "accepted in bulk", file: "from a file" };

export const thousands = (count) => count.toLocaleString("en");
export const number = (value, digits = 3) =>
  (value && Math.abs(value) < 1e-4 ? value.toExponential(digits - 1) : value.toLocaleString("en", { maximumSignificantDigits: Math.max(digits, `${Math.abs(Math.trunc(value))}`.length) })).replace(/^-/, "−");
export const isoTime = (seconds) => new Date(1000 * seconds).toISOString().slice(0, 19);
export const clockTime = (iso) => iso.slice(0, 19).replace("T", " ");
export const flagsOf = (row) => row.flag?.split(";") ?? [];
export const whoAndHow = (label) => [label.labelled_by, METHODS[label.method]].filter(Boolean).join(", ");
export const habitOf = (row) => (row.habit ? spoken(row.habit) : "no habit");

export function sizeOf(row) {
  if (!row.d_max_um) return "size unknown";
  return `${flagsOf(row).includes("size_lower_bound") ? "≥ " : ""}${thousands(Math.round(row.d_max_um))} µm`;
}
