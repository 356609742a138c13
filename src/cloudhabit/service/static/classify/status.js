// What the page is doing, and what went wrong.
import { byId, counted, element, warn } from "../common.js";

// Without a share, the bar moves to and fro.
export function showWorking(text, share) {
  byId("working").hidden = false;
  byId("status").textContent = text;
  if (share) byId("progress").value = share;
  else byId("progress").removeAttribute("value");
}

export const hideWorking = () => (byId("working").hidden = true);

export function showFailure(error, canRetry = false) {
  if (error.name === "AbortError") return;
  warn(error.message);
  byId("retry").hidden = !canRetry;
}

export function clearMessages() {
  warn();
  byId("retry").hidden = byId("notices").hidden = true;
  byId("notice-list").replaceChildren();
}

export function showNotices({ warnings, errors, repeats }) {
  const kinds = {
    warning: warnings.map(inPageWords),
    "skipped file": errors.map((each) => `Skipped ${each.source}: ${each.error}`),
    repeat: repeats.map((each) => `Counted once: ${each.source} repeats ${each.repeats}`),
  };
  const present = Object.entries(kinds).filter(([, lines]) => lines.length);
  byId("notices").hidden = !present.length;
  byId("notice-counts").textContent = present.map(([kind, lines]) => counted(lines.length, kind)).join(", ");
  for (const line of Object.values(kinds).flat()) byId("notice-list").append(element("li", {}, line));
}

// The service words its warnings for the command line.
const inPageWords = (warning) => warning.replace(/\. --utc-offset/g, ". Clock offset").replaceAll("--utc-offset", "clock offset");
