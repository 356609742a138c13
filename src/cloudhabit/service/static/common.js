// Paul Tol's "muted" scheme, in the order that the reports use.
const COLOURS = ["#332288", "#CC6677", "#882255", "#117733", "#999933", "#DDCC77", "#44AA99", "#AA4499", "#88CCEE", "#EE7733", "#0077BB", "#332211", "#CC3311"];

export const colourOf = (classes, name) => COLOURS[classes.indexOf(name) % COLOURS.length] ?? "#bbbbbb";
export const spoken = (name) => name.replaceAll("_", " ");
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(100 * share)}\u00a0%`;
export const byId = (id) => document.getElementById(id);

// Children that are strings become text, never markup.
export function element(tag, properties = {}, ...children) {
  const { colour, ...own } = properties;
  const made = Object.assign(document.createElement(tag), own);
  if (colour) made.style.setProperty("--colour", colour);
  made.append(...children);
  return made;
}

export const tableRow = (...cells) => element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));

export function warn(message = "") {
  Object.assign(byId("warning"), { textContent: message, hidden: !message });
}

// A refusal is thrown with the server's own words.
export async function call(route, options) {
  const reply = await fetch(route, options).catch(() => {
    throw new Error("The server does not answer. Is it still running?");
  });
  if (reply.ok) return reply;
  const body = await reply.json().catch(() => ({}));
  const causes = body.errors?.map((each) => `${each.source}: ${each.error}`).join("\n");
  throw Object.assign(new Error(causes || body.detail || reply.statusText), { status: reply.status });
}
