// Makes a long channel short: releases where nothing branches become one box, until the user opens it.

import { counted } from "../parts.js";

/** @import { Arrow, Box, Picture } from "./model.js" */

/** A picture with no more boxes than this keeps its runs. */
const SMALL = 12;
/** The fewest releases that are worth a fold. */
const FEWEST = 3;
/** A run that would take more boxes than this, cut by minor version, is folded whole. */
const MOST_ROWS = 7;

export const compareLabels = new Intl.Collator("en", { numeric: true }).compare;

/**
 * @param {Picture} picture
 * @param {Set<string>} opened Bundles that must stay in sight.
 * @returns {Picture}
 */
export function fold({ boxes, arrows }, opened) {
  const [into, outOf] = [Map.groupBy(arrows, (arrow) => arrow.to), Map.groupBy(arrows, (arrow) => arrow.from)];
  /** @type {(map: Map<string, Arrow[]>, box: Box) => Arrow | undefined} */
  const only = (map, box) => (map.get(box.id)?.length === 1 ? map.get(box.id)?.[0] : undefined);
  const plain = [...boxes.values()].filter((box) => !box.heads.length && !box.start && !opened.has(box.id));

  const leaves = plain.filter((box) => !into.has(box.id) && only(outOf, box)?.count === 1);
  const fans = Map.groupBy(leaves, (box) => JSON.stringify([only(outOf, box)?.to, only(outOf, box)?.via, look(box)]));
  const groups = [...fans.values()].filter((fan) => fan.length >= FEWEST);

  const isLink = (/** @type {Box} */ box) => [into, outOf].every((map) => only(map, box)?.via === "replaces");
  const links = new Map(boxes.size > SMALL ? plain.filter(isLink).map((box) => [box.id, box]) : []);
  /** @type {(box: Box, neighbour: string | undefined) => Box | undefined} */
  const alike = (box, neighbour) => {
    const other = links.get(neighbour ?? "");
    return other && look(other) === look(box) ? other : undefined;
  };
  for (const newest of links.values()) {
    if (alike(newest, only(outOf, newest)?.to)) continue;
    const run = [];
    for (let at = /** @type {Box | undefined} */ (newest); at; at = alike(at, only(into, at)?.from)) run.push(at);
    groups.push(...split(run).filter((group) => group.length >= FEWEST));
  }

  const standIn = new Map(
    groups.flatMap((group) => {
      const box = foldOf(group);
      return group.map((member) => /** @type {const} */ ([member.id, box]));
    }),
  );
  const shown = [...boxes.values()].map((box) => standIn.get(box.id) ?? box);
  const moved = arrows
    .filter(({ from, to }) => !standIn.has(from) || standIn.get(from) !== standIn.get(to))
    .map((arrow) => ({
      ...arrow,
      from: standIn.get(arrow.from)?.id ?? arrow.from,
      to: standIn.get(arrow.to)?.id ?? arrow.to,
    }));
  return {
    boxes: new Map(shown.map((box) => [box.id, box])),
    arrows: [...new Map(moved.map((arrow) => [JSON.stringify([arrow.from, arrow.to, arrow.via]), arrow])).values()],
  };
}

/** Only boxes that look the same are folded together, so a fold hides no mark. */
const look = (/** @type {Box} */ box) => [box.place, box.deprecated, box.deadEnd, box.lit].join();

const seriesOf = (/** @type {Box} */ box) => /^\d+\.\d+(?=\.)/.exec(box.label)?.[0];

/**
 * Cuts a run where the minor version changes, unless that leaves it long.
 * @param {Box[]} run Newest first.
 */
function split(run) {
  /** @type {Box[][]} */
  const series = [];
  run.forEach((box, index) =>
    index && seriesOf(box) === seriesOf(run[index - 1]) ? series.at(-1)?.push(box) : series.push([box]),
  );
  const rows = series.reduce((sum, group) => sum + (group.length < FEWEST ? group.length : 1), 0);
  return rows <= MOST_ROWS ? series : [run];
}

/**
 * @param {Box[]} group
 * @returns {Box}
 */
function foldOf(group) {
  const labels = group.map((box) => box.label).sort(compareLabels);
  const series = group.every((box) => seriesOf(box) === seriesOf(group[0])) && seriesOf(group[0]);
  const [first] = group;
  return {
    ...first,
    id: `\n${first.id}`,
    label: `${series ? `${series}.x · ` : ""}${counted(group.length, "release")}`,
    detail: first.place === "absent" ? "not in this channel" : `${labels[0]} … ${labels.at(-1)}`,
    covers: [],
    folded: group.map((box) => box.id),
  };
}
