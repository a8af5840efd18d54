// The page's state lives in its controls; this module turns it into requests and wires the events.

import { channel } from "./api.js";
import { showCurves } from "./curves.js";
import { byId, counted, html } from "./dom.js";
import { currentFilter, showFacets } from "./facets.js";
import { showHits } from "./hits.js";
import { showDocument } from "./reader.js";
import { assignColours } from "./terms.js";

const PAGE_SIZE = 10;
const box = byId("query");
const list = byId("hits");

let store = { k1: 1.2, b: 0.75 };
let typed = ""; // The box's text, less whatever an input method is still composing.
let isTuned = false;
let offset = 0;
let shown = { hits: [], key: null };
let chosen = 0;
let searching = null;

const matching = () => ({
  q: typed,
  where: currentFilter(),
  match: byId("all").checked ? "all" : "any",
  fuzzy: byId("fuzzy").checked,
  prefix: !/\s$/.test(typed),
});

const ranking = () => ({
  k1: byId("k1").valueAsNumber,
  b: byId("b").valueAsNumber,
  isTfIdf: byId("tfidf").checked,
});

function scorer() {
  const { k1, b, isTfIdf } = ranking();
  if (isTfIdf) return { scorer: "tfidf" };
  return isTuned ? { k1, b } : {};
}

function choose(index) {
  chosen = Math.max(0, Math.min(index, shown.hits.length - 1));
  [...list.children].forEach((item, n) => item.classList.toggle("chosen", n === chosen));
  showCurves(ranking(), shown.hits, shown.hits[chosen]);
}

const focusChosen = () => list.children[chosen]?.firstChild.focus();

function showEmpty({ hits, suggestions }, { q }) {
  byId("empty").hidden = hits.length > 0;
  const hint = suggestions.length ? "Nothing matches. Did you mean:" : "Nothing matches.";
  byId("empty").firstChild.textContent = q || store.documents ? hint : "This store has no documents yet.";
  byId("suggestions").replaceChildren(...suggestions.map((text) => {
    const button = html("button", {}, text);
    button.onclick = () => {
      box.value = text;
      box.focus();
      readBox();
    };
    return button;
  }));
}

function showResults(answer, asked) {
  const { hits, total, milliseconds } = answer;
  const key = JSON.stringify([asked.q, asked.where, asked.match, asked.fuzzy, asked.offset]);
  const isReranked = key === shown.key;
  const former = isReranked && shown.hits[chosen]?.id;
  const hadFocus = list.contains(document.activeElement);
  if (!isReranked) assignColours(hits);
  shown = { hits, key };
  showHits(hits, { offset: asked.offset, isTfIdf: asked.scorer === "tfidf", slide: isReranked });
  choose(hits.findIndex((hit) => hit.id === former));
  if (hadFocus) focusChosen();
  showEmpty(answer, asked);
  byId("status").replaceChildren(...(asked.q.trim()
    ? [html("b", {}, counted(total, "match", "matches")), ` ranked in ${milliseconds.toFixed(1)} ms`]
    : [html("b", {}, counted(total, "document", "documents"))]));
  byId("previous").hidden = asked.offset === 0;
  byId("next").hidden = asked.offset + hits.length >= total;
  byId("error").hidden = true;
}

const askSearch = channel("search", showResults);
const askFacets = channel("facets", ({ facets }) => showFacets(facets, searchAfresh));
const askDocument = channel("document", showDocument);

function search() {
  searching = askSearch({ ...matching(), ...scorer(), k: PAGE_SIZE, offset });
}

function searchAfresh() {
  offset = 0;
  search();
  askFacets(matching());
  scrollTo(0, 0);
}

function readBox() {
  typed = box.value;
  searchAfresh();
  history.replaceState(null, "", `#${new URLSearchParams({ q: typed })}`);
}

function showRanking() {
  const { k1, b, isTfIdf } = ranking();
  byId("k1-value").value = k1.toFixed(2);
  byId("b-value").value = b.toFixed(2);
  byId("ranking").classList.toggle("by-tfidf", isTfIdf);
  choose(chosen);
}

function resetRanking() {
  byId("k1").max = Math.max(4, Math.ceil(store.k1));
  byId("k1").value = store.k1;
  byId("b").value = store.b;
  byId("bm25").checked = true;
  isTuned = false;
  showRanking();
}

function open(index) {
  if (!shown.hits[index]) return;
  choose(index);
  askDocument({ ...matching(), ...scorer(), id: shown.hits[index].id });
}

function turnPage(pages) {
  offset = Math.max(0, offset + pages * PAGE_SIZE);
  search();
  scrollTo(0, 0);
  box.focus();
}

async function onKey(event) {
  // These keys belong to the input method. Safari marks the last one only by its code.
  if (event.isComposing || event.keyCode === 229) return;
  if (byId("reader").open || event.ctrlKey || event.metaKey || event.altKey) return;
  const inList = list.contains(event.target);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "/" && event.target !== box) {
    event.preventDefault();
    box.focus();
    box.select();
  } else if (step && (inList || event.target === box)) {
    event.preventDefault();
    await searching; // The step is among the hits of all that was typed.
    choose(chosen + step);
    focusChosen();
  } else if (event.key === "Enter" && event.target === box) {
    await searching;
    open(chosen);
  }
}

const indexOf = ({ target }) => [...list.children].indexOf(target.closest("li"));

box.oninput = (event) => event.isComposing || readBox();
box.addEventListener("compositionend", readBox);
byId("all").onchange = byId("fuzzy").onchange = searchAfresh;
byId("ranking").oninput = ({ target }) => {
  if (target.type === "range") isTuned = byId("bm25").checked = true;
  showRanking();
  search();
};
byId("reset").onclick = () => {
  resetRanking();
  search();
};
byId("previous").onclick = () => turnPage(-1);
byId("next").onclick = () => turnPage(1);
// A click that ends a drag across a snippet is for copying it.
list.onclick = (event) => (event.detail && !getSelection().isCollapsed) || open(indexOf(event));
list.addEventListener("focusin", (event) => choose(indexOf(event)));
document.onkeydown = onKey;

const narrow = matchMedia("(max-width: 1040px)");
narrow.onchange = () => {
  byId("filters").open = byId("ranking").open = !narrow.matches;
};
narrow.onchange();

box.value ||= new URLSearchParams(location.hash.slice(1)).get("q") ?? "";
channel("store", (answer) => {
  store = answer;
  document.title = `${store.name} · bm25store`;
  byId("name").textContent = store.name;
  byId("size").textContent = counted(store.documents, "document", "documents");
  resetRanking();
  readBox();
})({});
