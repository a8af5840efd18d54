// Everything is built from nodes and text, never from markup, so a document cannot inject any.

export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

export const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const marked = (runs) =>
  runs.map(([text, isMatch]) => (isMatch ? html("mark", {}, text) : text));

export const count = (number) => number.toLocaleString("en");

export const counted = (number, one, many) => `${count(number)} ${number === 1 ? one : many}`;

export const percent = (share) => `${Math.round(share * 100)}%`;

export const score = (number) => (number >= 1 ? number.toFixed(2) : number.toPrecision(2));
