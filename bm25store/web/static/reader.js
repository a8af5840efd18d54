// One whole document, with the working of its score.

import { byId, count, html, marked, percent, score } from "./dom.js";
import { scoring, shareBar, termLabel } from "./terms.js";

const COLUMNS = ["Term", "Weight", "tf", "df", "idf", "Score", "Share"];
const short = (number) => String(Number(number.toFixed(2)));
const section = (name, ...content) => html("section", {}, html("h3", {}, name), ...content);

function working(doc) {
  const { length, average_length: average, documents } = doc.explanation;
  const rows = scoring(doc).map((term) => [
    termLabel(term), short(term.weight), short(term.tf), count(term.df), term.idf.toFixed(2),
    score(term.score), [shareBar([term], term.share), percent(term.share)],
  ]);
  return section(`Why it scores ${score(doc.score)}`,
    html("table", {},
      html("tr", {}, COLUMNS.map((name) => html("th", { scope: "col" }, name))),
      rows.map((cells) => html("tr", {}, cells.map((cell) => html("td", {}, cell))))),
    html("p", { class: "note" },
      `Its length is ${short(length)}; the average of ${count(documents)} documents is ${short(average)}.`));
}

function metadata(doc) {
  const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const entries = Object.entries({ id: doc.id, ...doc.metadata });
  return section("Metadata",
    html("dl", {}, entries.flatMap(([key, value]) => [html("dt", {}, key), html("dd", {}, text(value))])));
}

export function showDocument(doc) {
  byId("reader-title").replaceChildren(...marked(doc.title));
  byId("reader-place").textContent = doc.place ?? "";
  const fields = Object.entries(doc.fields)
    .filter(([, runs]) => JSON.stringify(runs) !== JSON.stringify(doc.title))
    .map(([name, runs]) => section(name, html("p", { class: "text", dir: "auto" }, marked(runs))));
  const body = byId("reader-body");
  body.replaceChildren(...fields, ...(scoring(doc).length ? [working(doc)] : []), metadata(doc));
  if (!byId("reader").open) byId("reader").showModal();
  body.scrollTop = 0;
  body.querySelector("mark")?.scrollIntoView({ block: "center" });
}

byId("close").onclick = () => byId("reader").close();
// A press on the backdrop is one on the dialog itself, since its children fill it.
byId("reader").onmousedown = ({ target }) => target === byId("reader") && target.close();
