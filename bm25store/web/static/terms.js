// The terms behind a score: their colours, and the bar of their shares.

import { html } from "./dom.js";

const COLOURS = 6;
let colours = new Map();

export const scoring = (hit) =>
  (hit.explanation?.terms ?? []).filter((term) => term.score > 0).sort((a, b) => b.score - a.score);

// The terms that earn most get a colour each; the rest are grey.
export function assignColours(hits) {
  const totals = new Map();
  for (const { term, score } of hits.flatMap(scoring)) {
    totals.set(term, (totals.get(term) ?? 0) + score);
  }
  const best = [...totals.keys()].sort((a, b) => totals.get(b) - totals.get(a)).slice(0, COLOURS);
  colours = new Map(best.map((term, index) => [term, index]));
}

const order = ({ term }) => colours.get(term) ?? COLOURS;

export const inColourOrder = (terms) => terms.toSorted((a, b) => order(a) - order(b));

export const colourClass = (term) => `term-${order(term)}`;

// `width` is the part of its track that the whole bar fills.
export function shareBar(terms, width) {
  const segments = inColourOrder(terms).map((term) => {
    const segment = html("span", { class: colourClass(term), title: term.term });
    segment.style.flexGrow = term.share * 1000;
    return segment;
  });
  const bar = html("span", { class: "bar" }, segments);
  bar.style.width = `${width * 100}%`;
  return html("span", { class: "track", "aria-hidden": "true" }, bar);
}

export const termLabel = (term, ...rest) =>
  html("span", { class: `term ${colourClass(term)}` }, html("bdi", {}, term.term), ...rest);
