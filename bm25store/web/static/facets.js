// The filters: any of a key's ticked values, and all of the keys.

import { byId, count, html } from "./dom.js";

const ticked = new Map();

export function currentFilter() {
  const keys = [...ticked].filter(([, values]) => values.size);
  return JSON.stringify(Object.fromEntries(keys.map(([key, values]) => [key, { $in: [...values] }])));
}

// An absolute path is shown by the shortest ending that tells it from the others.
function shortName(value, others) {
  const text = String(value);
  if (!/^(\/|[A-Z]:\\)/.test(text)) return text || "(empty)";
  const endings = [...text.matchAll(/[\\/](?=.)/g)].map(({ index }) => text.slice(index));
  const isOwn = (ending) => !others.some((other) => other !== value && String(other).endsWith(ending));
  return endings.findLast(isOwn)?.slice(1) ?? text;
}

function option(key, value, name, number, most, onChange) {
  const values = ticked.get(key);
  const box = html("input", { type: "checkbox", id: JSON.stringify([key, value]) });
  box.checked = values.has(value);
  box.onchange = () => {
    values[box.checked ? "add" : "delete"](value);
    onChange();
  };
  const label = html("label", { title: value }, box,
    html("span", { class: "value" }, name),
    html("span", { class: "count" }, number === undefined ? "" : count(number)));
  label.style.setProperty("--share", (number ?? 0) / most);
  return label;
}

function group({ key, values }, onChange) {
  if (!ticked.has(key)) ticked.set(key, new Set());
  const counts = new Map(values);
  const listed = [...new Set([...counts.keys(), ...ticked.get(key)])];
  const most = Math.max(1, ...counts.values());
  const options = listed.map((value) =>
    option(key, value, shortName(value, listed), counts.get(value), most, onChange));
  return options.length && html("fieldset", {}, html("legend", {}, key), options);
}

export function showFacets(facets, onChange) {
  const focused = byId("facets").contains(document.activeElement) && document.activeElement.id;
  byId("facets").replaceChildren(...facets.map((facet) => group(facet, onChange)).filter(Boolean));
  byId("filters").hidden = !facets.length;
  if (focused) byId(focused)?.focus();
}
