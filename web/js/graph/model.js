// Decides which boxes and arrows stand for a channel. Knows nothing of positions or elements.
//
// Every `replaces` is an arrow. Shortcuts would bury those, since each release may skip all before it. So a release
// shows only its skip nearest the head, a skipRange is drawn only where OLM would take it, and the shortcuts into
// one release share an arrow wherever no box is left without one.

/** @import { Channel } from "../page-types.js" */
/** @import { Graph, Package, Path, Via } from "../types.js" */

/**
 * @typedef {object} Subject
 * @property {Package} listing
 * @property {Channel} channel
 * @property {Graph} shape
 * @property {Path | undefined} way
 * @property {boolean} others Whether the package's other channels are drawn too.
 */

/**
 * @typedef {object} Box
 * @property {string} id A bundle's name, or a made-up one for a fold.
 * @property {string} label
 * @property {string} detail A second line.
 * @property {"member" | "other" | "absent"} place In this channel, only in another, or only named by an edge.
 * @property {string[]} heads The channels that it heads.
 * @property {boolean} deprecated
 * @property {boolean} deadEnd
 * @property {boolean} lit
 * @property {boolean} start
 * @property {string[]} covers The bundles that can skip straight to it.
 * @property {string[]} folded The bundles that it stands for, if it is a fold.
 */

/**
 * @typedef {object} Arrow
 * @property {string} from
 * @property {string} to
 * @property {Via} via
 * @property {number} count How many edges it stands for.
 * @property {boolean} lit
 * @property {boolean} other Whether only another channel has it.
 */

/** @typedef {{boxes: Map<string, Box>, arrows: Arrow[]}} Picture */

/**
 * @param {Subject} subject
 * @returns {Picture}
 */
export function picture({ listing, channel, shape, way, others }) {
  const bundles = new Map(listing.bundles.map((bundle, age) => [bundle.name, { ...bundle, age }]));
  /** @type {Map<string, Box>} */
  const boxes = new Map();
  /** @type {Map<string, Arrow>} */
  const arrows = new Map();

  /** @type {(id: string, place?: Box["place"]) => Box} */
  const box = (id, place = "absent") => {
    const label =
      bundles.get(id)?.version ||
      (id.startsWith(`${listing.name}.`) ? id.slice(listing.name.length).replace(/^\.v?/, "") : id);
    const deprecated = typeof bundles.get(id)?.deprecation === "string";
    const flags = { deprecated, deadEnd: false, lit: false, start: false };
    const found = boxes.get(id) ?? { id, label, detail: "", place, heads: [], covers: [], folded: [], ...flags };
    boxes.set(id, found);
    return found;
  };
  /** @type {(from: string, to: string, via: Via, more?: Partial<Arrow>) => Arrow} */
  const arrow = (from, to, via, more) => {
    const key = JSON.stringify([box(from).id, box(to).id, via]);
    const found = arrows.get(key) ?? { from, to, via, count: 1, lit: false, other: false, ...more };
    arrows.set(key, found);
    return found;
  };

  for (const node of shape.nodes) {
    const member = box(node.bundle, "member");
    member.deadEnd = !node.reachesHead && !shape.problem;
    member.deprecated ||= node.deprecated;
  }
  for (const entry of channel.entries) box(entry.bundle, "member").detail = entry.skipRange ?? "";
  const rest = others ? listing.channels.filter((each) => each !== channel) : [];
  for (const entry of rest.flatMap((each) => each.entries)) box(entry.bundle, "other");
  for (const each of [channel, ...rest]) for (const head of each.heads) box(head).heads.push(each.name);

  const rank = new Map(shape.nodes.map((node, index) => [node.bundle, index]));
  const edges = shape.edges.toSorted((a, b) => (rank.get(a.to) ?? 0) - (rank.get(b.to) ?? 0));
  /** The boxes that an arrow leaves. */
  const left = new Set();
  for (const { from, to, via } of edges) {
    if (via === "replaces") left.add(arrow(from, to, via).from);
    else box(to).covers.push(from);
  }
  const age = (/** @type {string} */ name) => bundles.get(name)?.age ?? -1;
  for (const via of /** @type {const} */ (["skips", "skipRange"])) {
    const seen = new Set();
    const wanted = edges.filter(
      (edge) => edge.via === via && (via === "skips" ? !seen.has(edge.from) && seen.add(edge.from) : edge.taken),
    );
    for (const [to, shortcuts] of Map.groupBy(wanted, (edge) => edge.to)) {
      const sources = shortcuts.map((edge) => edge.from).sort((a, b) => age(a) - age(b));
      const shared = sources.filter((from) => left.has(from));
      if (shared.length) arrow(shared[0], to, via, { count: shared.length });
      for (const from of sources) if (!left.has(from)) left.add(arrow(from, to, via).from);
    }
  }

  for (const { bundle, replaces } of rest.flatMap((each) => each.entries)) {
    if (replaces && boxes.has(replaces)) left.add(arrow(replaces, bundle, "replaces", { other: true }).from);
  }
  for (const { bundle, skips } of rest.flatMap((each) => each.entries.toReversed())) {
    for (const from of skips)
      if (boxes.has(from) && !left.has(from)) left.add(arrow(from, bundle, "skips", { other: true }).from);
  }

  if (way) {
    let at = box(way.from.bundle || way.from.version);
    at.start = at.lit = true;
    for (const step of way.steps) {
      if (step.via !== "sameVersion") Object.assign(arrow(at.id, step.bundle, step.via), { lit: true, other: false });
      (at = box(step.bundle)).lit = true;
    }
  }
  for (const each of boxes.values())
    if (each.place === "absent") each.detail = bundles.has(each.id) ? "not in this channel" : "not in the catalog";
  return { boxes, arrows: [...arrows.values()] };
}
