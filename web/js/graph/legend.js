// Explains the graph's arrows and marks.

import { html, svg } from "../dom.js";
import { badge } from "../parts.js";
import { ARROWHEAD } from "./curve.js";

export function legend() {
  /** @type {(kind: string, label: string) => HTMLElement} */
  const sample = (kind, label) => {
    const edge = svg(
      "g",
      { class: `edge ${kind}` },
      svg("path", { class: "line", d: "M1 5h22" }),
      svg("path", { class: "tip", d: ARROWHEAD, transform: "translate(30 5)" }),
    );
    return html("li", {}, svg("svg", { width: 30, height: 10, "aria-hidden": "true" }, edge), label);
  };
  const samples = ["replaces", "skips", "skipRange"].map((via) => sample(via, via));
  const marks = html("li", {}, badge("good", "head"), badge("warn", "deprecated"), badge("bad", "dead end"));
  return html("ul", { class: "legend", "aria-label": "Legend" }, samples, sample("lit", "your path"), marks);
}
