// The shape of an arrow. dagre aims at the centre of each box; these meet its top or bottom squarely instead.

/** @typedef {{x: number, y: number}} Point */
/** @typedef {Point & {width: number, height: number}} Place A box, by its centre. */

/** It points right, with its tip at the origin. */
export const ARROWHEAD = "M0 0l-9 -4.5v9z";
/** How near a box's corner an arrow may come. */
const INSET = 14;

/** @type {(place: Place) => [number, number]} */
const span = ({ x, width }) => [x - width / 2 + INSET, x + width / 2 - INSET];

/** @type {(x: number, place: Place) => number} */
const within = (x, place) => Math.min(span(place)[1], Math.max(span(place)[0], x));

/**
 * @param {Point[]} points From `to` to `from`, both ends included.
 * @param {Place} to
 * @param {Place} from
 * @param {boolean} hasCaption Whether it must pass through its middle point.
 * @returns {{path: string, tip: Point, angle: number}}
 */
export function curve(points, to, from, hasCaption) {
  // Only in a cycle is the newer box the lower one.
  const down = to.y <= from.y ? 1 : -1;
  const [top, bottom] = [to.y + (down * to.height) / 2, from.y - (down * from.height) / 2];
  let bends = points.slice(1, -1);
  let [start, end] = [within(bends[0]?.x ?? from.x, to), within(bends.at(-1)?.x ?? to.x, from)];
  if (bends.length <= 1 && !hasCaption) {
    const [left, right] = [Math.max(span(to)[0], span(from)[0]), Math.min(span(to)[1], span(from)[1])];
    if (left <= right) start = end = (left + right) / 2;
    else [start, end] = [within(to.x + (from.x - to.x) / 3, to), within(from.x + (to.x - from.x) / 6, from)];
    bends = [];
  } else if (bends.length > 2) {
    // The outer bends lie halfway between two rows. Moved on to the next row's edge, they leave room to turn.
    /** @type {(bend: Point, edge: number) => Point} */
    const moved = (bend, edge) => ({
      x: bend.x,
      y: edge + Math.min(32, 2 * Math.abs(bend.y - edge)) * Math.sign(bend.y - edge),
    });
    bends = [moved(bends[0], top), ...bends.slice(1, -1), moved(bends[bends.length - 1], bottom)];
  }
  const stops = [{ x: start, y: top + 7 * down }, ...bends, { x: end, y: bottom }];
  const path = stops.map(({ x, y }, index) => {
    const before = stops[index - 1];
    return before ? `C${before.x} ${(before.y + y) / 2} ${x} ${(before.y + y) / 2} ${x} ${y}` : `M${x} ${y}`;
  });
  return { path: path.join(""), tip: { x: start, y: top }, angle: -90 * down };
}
