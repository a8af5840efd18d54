// The two curves that k1 and b bend. Both show 1 for one occurrence in a document of average length.

import { byId, svg } from "./dom.js";
import { colourClass, scoring } from "./terms.js";

const PLOT = { left: 20, right: 272, top: 8, bottom: 102 };
const STEPS = 120;

const relativeLength = ({ explanation }) => explanation.length / explanation.average_length;

function draw(id, { xTicks, yTicks, caption, unit = "", bm25, tfidf, isTfIdf, dots }) {
  const [xEnd, yEnd] = [xTicks.at(-1), yTicks.at(-1)];
  const px = (x) => PLOT.left + (x / xEnd) * (PLOT.right - PLOT.left);
  const py = (y) => PLOT.bottom - (Math.min(y, yEnd) / yEnd) * (PLOT.bottom - PLOT.top);
  const xs = Array.from({ length: STEPS + 1 }, (_, step) => Math.max(step / STEPS, 1e-4) * xEnd);
  const points = (f, part) => part.map((x) => `${px(x).toFixed(1)},${py(f(x)).toFixed(1)}`).join(" ");
  const line = (name, f) => svg("polyline", { class: name, points: points(f, xs.filter((x) => f(x) <= yEnd)) });
  const active = isTfIdf ? tfidf : bm25;
  const area = `${px(0)},${py(0)} ${points(active, xs)} ${px(xEnd)},${py(0)}`;

  byId(id).replaceChildren(
    ...yTicks.flatMap((y) => [
      svg("line", { x1: PLOT.left, x2: PLOT.right, y1: py(y), y2: py(y) }),
      svg("text", { x: PLOT.left - 7, y: py(y) + 3, "text-anchor": "end" }, String(y)),
    ]),
    ...xTicks.map((x) => svg("text", { x: px(x), y: PLOT.bottom + 15 }, `${x}${x ? unit : ""}`)),
    svg("text", { x: px(xEnd / 2), y: PLOT.bottom + 31 }, caption),
    svg("polygon", { points: area }),
    line("tfidf", tfidf),
    line("bm25", bm25),
    ...dots.filter(({ x }) => x <= xEnd && active(x) <= yEnd).map(({ x, style, radius, label }) =>
      svg("circle", { class: style, cx: px(x), cy: py(active(x)), r: radius }, svg("title", {}, label))),
  );
}

export function showCurves({ k1, b, isTfIdf }, hits, chosen) {
  const bm25 = (tf, length) => (tf * (k1 + 1)) / (tf + k1 * (1 - b + b * length));
  const terms = chosen ? scoring(chosen) : [];
  const length = terms.length ? relativeLength(chosen) : 1;
  const tfStep = Math.max(2, Math.ceil(Math.max(0, ...terms.map((term) => term.tf)) / 5));
  draw("saturation", {
    xTicks: [0, 1, 2, 3, 4, 5].map((n) => n * tfStep),
    yTicks: k1 > 2 ? (k1 > 5 ? [0, Math.ceil(k1 + 1)] : [0, 2, 4, 6]) : [0, 1, 2, 3],
    caption: "occurrences, weighted by field",
    bm25: (tf) => bm25(tf, length),
    tfidf: (tf) => tf / length,
    isTfIdf,
    dots: terms.toReversed().map((t) => ({ x: t.tf, style: colourClass(t), radius: 4.5, label: t.term })),
  });

  const scored = hits.filter((hit) => scoring(hit).length);
  const lengthStep = Math.max(1, Math.ceil(Math.max(0, ...scored.map(relativeLength)) / 3));
  draw("length", {
    xTicks: [0, 1, 2, 3].map((n) => n * lengthStep),
    yTicks: [0, 1, 2, 3],
    unit: "×",
    caption: "length against the average",
    bm25: (x) => bm25(1, x),
    tfidf: (x) => 1 / x,
    isTfIdf,
    dots: scored.toSorted((one, other) => (one === chosen) - (other === chosen)).map((hit) => ({
      x: relativeLength(hit),
      style: hit === chosen ? "chosen" : "other",
      radius: hit === chosen ? 5 : 3.5,
      label: hit.title.map(([text]) => text).join(""),
    })),
  });
}
