// The list of hits.

import { byId, html, marked, percent, score } from "./dom.js";
import { inColourOrder, scoring, shareBar, termLabel } from "./terms.js";

const NAMED_TERMS = 6;
const calm = matchMedia("(prefers-reduced-motion: reduce)");

function movement(rank, savedRank) {
  if (savedRank === rank || (savedRank === null && rank > 100)) return null;
  const rose = savedRank === null || savedRank > rank;
  const places = savedRank === null ? "" : Math.abs(savedRank - rank);
  const title = `Ranked ${savedRank ?? "below 100"} by the store's own settings`;
  return html("span", { class: rose ? "rose" : "fell", title }, `${rose ? "▲" : "▼"}${places}`);
}

function shares(hit, best, isTfIdf) {
  const terms = scoring(hit);
  const named = inColourOrder(terms.slice(0, NAMED_TERMS))
    .map((term) => termLabel(term, html("i", {}, percent(term.share))));
  const others = terms.length > NAMED_TERMS && html("i", {}, `+${terms.length - NAMED_TERMS}`);
  const rival = !isTfIdf && html("span", { class: "rival" }, `TF-IDF rank ${hit.ranks.tfidf ?? "100+"}`);
  return html("span", { class: "shares" },
    shareBar(terms, best ? hit.score / best : 0),
    html("span", { class: "terms" }, named, others),
    rival);
}

function row(hit, rank, best, isTfIdf) {
  const isScored = hit.explanation !== null;
  return html("li", { "data-id": hit.id },
    html("button", { class: "hit" },
      html("span", { class: "rank" }, String(rank), isScored && movement(rank, hit.ranks.saved)),
      html("span", { class: "title", dir: "auto" }, marked(hit.title)),
      isScored && html("span", { class: "score" }, score(hit.score)),
      hit.place && html("span", { class: "place" }, hit.place),
      html("span", { class: "snippet", dir: "auto" }, marked(hit.snippet)),
      isScored && shares(hit, best, isTfIdf)));
}

// With `slide`, a hit that was already listed moves to its new place.
export function showHits(hits, { offset, isTfIdf, slide }) {
  const list = byId("hits");
  const top = (item) => item.getBoundingClientRect().top;
  const before = new Map([...list.children].map((item) => [item.dataset.id, top(item)]));
  list.replaceChildren(...hits.map((hit, n) => row(hit, offset + n + 1, hits[0].score, isTfIdf)));
  if (!slide || calm.matches) return;
  for (const item of list.children) {
    const distance = before.get(item.dataset.id) - top(item);
    if (distance) {
      item.animate({ translate: [`0 ${distance}px`, "0 0"] }, { duration: 220, easing: "ease-out" });
    }
  }
}
