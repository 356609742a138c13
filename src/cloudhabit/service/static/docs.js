import { byId, call, element, tableRow } from "./common.js";

const spec = await (await call("openapi.json")).json();
const resolved = (schema) => (schema.$ref ? spec.components.schemas[schema.$ref.split("/").pop()] : schema);

const withCode = (text) => text.split("`").map((part, at) => (at % 2 ? element("code", {}, part) : part));

function describe(parameter) {
  const schema = resolved(parameter.schema.anyOf?.[0] ?? parameter.schema);
  const kind = `${schema.enum?.join(", ") ?? schema.type}, in the ${parameter.in}. `;
  return element("span", {}, kind, ...withCode(parameter.description ?? ""));
}

function section(title, text, rows) {
  const parts = [element("h2", {}, title), element("p", {}, ...withCode(text)), element("table", {}, ...rows)];
  return element("section", { className: "route" }, ...parts);
}

const refusals = {};
for (const [path, methods] of Object.entries(spec.paths)) {
  for (const [method, operation] of Object.entries(methods)) {
    const rows = (operation.parameters ?? []).map((each) => tableRow(each.name, describe(each)));
    if (operation.requestBody) rows.unshift(tableRow("files", "one or more files, in the body."));
    for (const [status, reply] of Object.entries(operation.responses)) {
      const fields = Object.keys(resolved(reply.content?.["application/json"]?.schema ?? {}).properties ?? {});
      if (status >= 400) refusals[status] = reply.description;
      else if (fields.length) rows.push(tableRow(status, `JSON with ${fields.join(", ")}.`));
    }
    byId("routes").append(section(`${method.toUpperCase()} ${path}`, operation.description, rows));
  }
}
const rows = Object.entries(refusals).map((each) => tableRow(...each));
byId("routes").append(section("Refusals", "Each reply names its cause in `detail`.", rows));
