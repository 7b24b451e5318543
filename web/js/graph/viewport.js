// The scrolling frame around a drawing. It zooms and swaps drawings without moving what the user looks at.

import { fill, html, scrollWithin } from "../dom.js";

/** @import { Point } from "./curve.js" */

/** A wide graph shrinks to fit, but only as far as it stays legible. */
const LEAST_FIT = 0.8;
const MIN_ZOOM = 0.1;
const MAX_ZOOM = 3;
/** How far from the frame's edge a revealed box ends up, in pixels. */
const MARGIN = 40;

/** @param {Element} element */
export function centreOf(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x: x + width / 2, y: y + height / 2 };
}

export function viewport() {
  const frame = html("div", { class: "canvas" });
  /** @type {{element: SVGSVGElement, width: number} | undefined} */
  let drawing;
  let zoom = 1;

  function resize() {
    if (!drawing) return;
    const fit = Math.min(1, Math.max(LEAST_FIT, frame.clientWidth / drawing.width));
    drawing.element.setAttribute("width", String(Math.floor(drawing.width * fit * zoom)));
  }

  /** @param {Point} point */
  function isVisible({ x, y }) {
    const { left, right, top, bottom } = frame.getBoundingClientRect();
    return left <= x && x <= right && top <= y && y <= bottom;
  }

  return {
    element: frame,

    /** @param {Node} message */
    showMessage(message) {
      drawing = undefined;
      fill(frame, html("div", {}, message));
    },

    /** @param {{element: SVGSVGElement, width: number}} next */
    showDrawing(next) {
      drawing = next;
      resize();
      fill(frame, next.element);
    },

    /**
     * Zooms around the visible box nearest to the middle of the frame, or around `preferred` if that is visible.
     * @param {number} factor
     * @param {Element[]} boxes
     * @param {Element | undefined} preferred
     */
    zoomBy(factor, boxes, preferred) {
      const middle = centreOf(frame);
      const distance = (/** @type {Point} */ { x, y }) => Math.hypot(x - middle.x, y - middle.y);
      const placed = boxes.map((box) => ({ box, at: centreOf(box) }));
      placed.sort((a, b) => distance(a.at) - distance(b.at));
      const anchor = placed.find(({ box, at }) => box === preferred && isVisible(at)) ?? placed.at(0);
      zoom = Math.min(MAX_ZOOM, Math.max(MIN_ZOOM, zoom * factor));
      resize();
      if (anchor) this.moveTo(anchor.box, anchor.at);
    },

    /**
     * Scrolls until a box is at a point of the window, or as near as it can be.
     * @param {Element} box
     * @param {Point} point
     */
    moveTo(box, point) {
      const { x, y } = centreOf(box);
      frame.scrollBy(x - point.x, y - point.y);
    },

    /** @param {Element} box */
    reveal(box) {
      scrollWithin(frame, box, MARGIN);
    },
  };
}
