// Lays a picture out with dagre, newest at the top, and draws it as SVG.

import { Graph, layout } from "../../vendor/dagre.esm.js";
import { classes, svg } from "../dom.js";
import { ARROWHEAD, curve } from "./curve.js";

/** @import { Arrow, Box, Picture } from "./model.js" */
/** @import { Place, Point } from "./curve.js" */

// Text in the graph is monospaced, so its width is known without measuring. The sizes are those of graph.css.
const [LABEL_CHARACTER, SMALL_CHARACTER] = [7.85, 6.65];
const PADDING = 12;
/** How far the card behind a fold sticks out. */
const STACK = 4;
const LONGEST_TEXT = 56;

const cut = (/** @type {string} */ text) => (text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT - 1)}…` : text);

/**
 * @param {Picture} picture
 * @returns {{element: SVGSVGElement, width: number, nodes: {box: Box, element: SVGGElement}[]}} Nodes in reading order.
 */
export function draw({ boxes, arrows }) {
  const graph = new Graph({ multigraph: true });
  graph.setGraph({
    rankdir: "TB",
    ranksep: boxes.size > 8 ? 26 : 40,
    nodesep: 36,
    edgesep: 28,
    marginx: 20,
    marginy: 18,
  });
  // dagre keeps nodes in plain objects, so a name such as `__proto__` cannot be a key.
  const keys = new Map([...boxes.keys()].map((id, index) => [id, `n${index}`]));
  const key = (/** @type {string} */ id) => keys.get(id) ?? "";
  const least = Math.min(272, Math.max(...[...boxes.values()].map(widthOf)));
  for (const box of boxes.values()) {
    graph.setNode(key(box.id), {
      width: Math.max(least, widthOf(box)),
      height: (box.detail ? 44 : 32) + (box.folded.length ? STACK : 0),
    });
  }
  // Edges go in from new to old, so that dagre hangs what was skipped just below what skips it.
  arrows.forEach((arrow, index) => {
    const weight = arrow.via !== "replaces" ? 1 : arrow.other ? 4 : 16;
    const label = caption(arrow)
      ? { width: caption(arrow).length * SMALL_CHARACTER + 16, height: 20, labelpos: "c" }
      : {};
    graph.setEdge(key(arrow.to), key(arrow.from), { weight, ...label }, `e${index}`);
  });
  layout(graph);

  const lines = arrows.map((arrow, index) => ({
    arrow,
    placed: graph.edge(key(arrow.to), key(arrow.from), `e${index}`),
  }));
  lines.sort((a, b) => Number(a.arrow.lit) - Number(b.arrow.lit));
  const placed = [...boxes.values()].map((box) => ({ box, at: graph.node(key(box.id)) }));
  placed.sort((a, b) => a.at.y - b.at.y || a.at.x - b.at.x);
  const nodes = placed.map(({ box, at }) => ({ box, element: node(box, at) }));
  const { width, height } = graph.graph();
  const element = svg(
    "svg",
    { class: "graph", viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Releases, newest first" },
    lines.map(({ arrow, placed }) => line(arrow, placed, graph.node(key(arrow.to)), graph.node(key(arrow.from)))),
    nodes.map((each) => each.element),
  );
  return { element, width, nodes };
}

/**
 * The size of the layout's job: one for each box, and one for each row that an arrow crosses.
 * @param {Picture} picture
 */
export function effort({ boxes, arrows }) {
  const into = Map.groupBy(arrows, (arrow) => arrow.to);
  const waiting = new Map([...Map.groupBy(arrows, (arrow) => arrow.from)].map(([id, out]) => [id, out.length]));
  // A map's loop also visits what is added during it. A box comes after all that it leads to, so in its lowest row.
  const rows = new Map([...boxes.keys()].filter((id) => !waiting.has(id)).map((id) => [id, 0]));
  for (const [id, row] of rows) {
    for (const { from } of into.get(id) ?? []) {
      waiting.set(from, (waiting.get(from) ?? 0) - 1);
      if (waiting.get(from) === 0) rows.set(from, row + 1);
    }
  }
  // What a cycle holds up has no row, and is taken to be in the order given.
  for (const id of boxes.keys()) if (!rows.has(id)) rows.set(id, rows.size);
  return arrows.reduce((sum, { from, to }) => sum + Math.abs((rows.get(from) ?? 0) - (rows.get(to) ?? 0)), boxes.size);
}

/** @param {Arrow} arrow */
function caption({ via, count, lit }) {
  return count > 1 ? `${via} ×${count}` : lit && via !== "replaces" ? via : "";
}

/**
 * Each mark's class and text.
 * @param {Box} box
 */
function marks(box) {
  const heads = box.heads.length > 3 ? [...box.heads.slice(0, 2), `+${box.heads.length - 2}`] : box.heads;
  return [
    ...heads.map((channel, index) => ["good", index ? cut(channel) : `head of ${cut(channel)}`]),
    ...(box.start ? [["here", "you are here"]] : []),
    ...(box.deprecated ? [["warn", "deprecated"]] : []),
    ...(box.deadEnd ? [["bad", "dead end"]] : []),
  ];
}

const markWidth = (/** @type {string} */ text) => text.length * SMALL_CHARACTER + 12;

/** @param {Box} box */
function widthOf(box) {
  const first = marks(box).reduce(
    (sum, [, text]) => sum + markWidth(text) + 6,
    cut(box.label).length * LABEL_CHARACTER,
  );
  return Math.max(first + (box.folded.length ? 20 : 4), cut(box.detail).length * SMALL_CHARACTER, 72) + 2 * PADDING;
}

/**
 * @param {Box} box
 * @param {Place} at
 */
function node(box, { x, y, width, height: outer }) {
  const isFold = box.folded.length > 0;
  const height = outer - (isFold ? STACK : 0);
  const isRange = box.place === "member" && !isFold;
  const middle = box.detail ? 15 : height / 2;
  let right = width - (isFold ? 26 : 7);
  const pills = marks(box)
    .toReversed()
    .map(([tone, text]) => {
      const left = (right -= markWidth(text) + 4) + 4;
      return svg(
        "g",
        { class: `mark ${tone}`, transform: `translate(${left} ${middle})` },
        svg("rect", { y: -9, width: markWidth(text), height: 18, rx: 9 }),
        svg("text", { x: markWidth(text) / 2 }, text),
      );
    });
  const detail = box.detail && (isRange ? `skipRange ${box.detail}` : box.detail);
  // The name has the visible words in their order, for those who say them to a voice control.
  const name = [cut(box.label), cut(box.detail), ...marks(box).map(([, text]) => text)].filter(Boolean).join(", ");
  const flags = {
    fold: isFold,
    head: box.heads.length,
    lit: box.lit,
    start: box.start,
    "dead-end": box.deadEnd,
    deprecated: box.deprecated,
  };
  return svg(
    "g",
    {
      class: `node ${box.place} ${classes(flags)}`,
      transform: `translate(${x - width / 2} ${y - outer / 2})`,
      role: "button",
      tabindex: -1,
      "aria-label": name,
      "aria-expanded": isFold && "false",
      "aria-pressed": !isFold && String(box.start),
      "data-key": box.id,
    },
    svg("title", {}, isFold ? "Show these releases" : [box.id, detail].filter(Boolean).join("\n")),
    isFold && svg("rect", { class: "stack", x: STACK, y: STACK, width: width - 2 * STACK, height, rx: 8 }),
    svg("rect", { class: "body", width, height, rx: 8 }),
    svg("text", { class: "label", x: PADDING, y: middle }, cut(box.label)),
    " ",
    box.detail && svg("text", { class: isRange ? "detail range" : "detail", x: PADDING, y: 32 }, cut(box.detail)),
    isFold && svg("path", { class: "plus", d: `M${width - 20} ${middle}h10m-5 -5v10` }),
    pills.toReversed().flatMap((pill) => [" ", pill]),
  );
}

/**
 * @param {Arrow} arrow
 * @param {Point & {points: Point[]}} placed Where its caption goes, and dagre's bends.
 * @param {Place} to
 * @param {Place} from
 */
function line(arrow, { x, y, points }, to, from) {
  const { path, tip, angle } = curve(points, to, from, Boolean(caption(arrow)));
  const width = markWidth(caption(arrow));
  return svg(
    "g",
    { class: `edge ${arrow.via} ${classes({ lit: arrow.lit, other: arrow.other })}`, "aria-hidden": "true" },
    svg("path", { class: "line", d: path }),
    svg("path", { class: "tip", d: ARROWHEAD, transform: `translate(${tip.x} ${tip.y}) rotate(${angle})` }),
    caption(arrow) && [
      svg("rect", { x: x - width / 2, y: y - 10, width, height: 20, rx: 10 }),
      svg("text", { x, y }, caption(arrow)),
    ],
  );
}
