// The folds that the user has opened. The address holds each as a range of labels, because the folds themselves change
// with the path.

import { choice } from "../controls.js";
import { html } from "../dom.js";
import * as route from "../route.js";
import { compareLabels } from "./fold.js";

/** @import { Box } from "./model.js" */
/** @typedef {{from: string, to: string}} Range Both ends are included. */

/** @returns {Range[]} */
function openRanges() {
  const { query } = route.current();
  const ends = query.getAll("openTo");
  return query.getAll("openFrom").map((from, index) => ({ from, to: ends[index] ?? from }));
}

/** @type {(ranges: Range[]) => route.Changes} */
const asQuery = (ranges) => ({ openFrom: ranges.map(({ from }) => from), openTo: ranges.map(({ to }) => to) });

/** @type {(range: Range, box: Box) => boolean} */
const includes = ({ from, to }, { label }) => compareLabels(from, label) <= 0 && compareLabels(label, to) <= 0;

/** @param {Box[]} members The boxes that a fold stands for. */
export function openFold(members) {
  const labels = members.map((box) => box.label).sort(compareLabels);
  route.go(asQuery([...openRanges(), { from: labels[0], to: labels[labels.length - 1] }]));
}

/**
 * The ids of the boxes that must not be folded.
 * @param {Box[]} boxes
 */
export function openedIds(boxes) {
  const ranges = openRanges();
  return new Set(boxes.filter((box) => ranges.some((range) => includes(range, box))).map((box) => box.id));
}

/**
 * A link that closes each open fold of these boxes.
 * @param {Box[]} boxes
 */
export function closeLinks(boxes) {
  const ranges = openRanges();
  return ranges
    .filter((range) => boxes.some((box) => includes(range, box)))
    .map((range) => {
      const rest = asQuery(ranges.filter((other) => other !== range));
      const text = `Collapse ${range.from} … ${range.to}`;
      return html("li", {}, choice(rest, { class: "button", "data-key": text }, text));
    });
}
