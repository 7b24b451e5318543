// The graph with its controls: picking a release, opening a fold, zoom, and the keyboard.

import { toggle } from "../controls.js";
import { fill, html, keyed, svg } from "../dom.js";
import { badge, empty } from "../parts.js";
import * as route from "../route.js";
import { ARROWHEAD } from "./curve.js";
import { draw, effort } from "./draw.js";
import { fold } from "./fold.js";
import { picture } from "./model.js";

/** @import { Box, Subject } from "./model.js" */

/** Layout runs on the page's own thread, and past this would hold it for many seconds. */
const MOST_EFFORT = 2500;
/** A wide graph shrinks to fit, but only as far as it stays legible. */
const LEAST_FIT = 0.8;

export function graphPanel() {
  /** @type {{subject: Subject, unfolded: boolean} | undefined} */
  let shown;
  /** @type {ReturnType<typeof draw> | undefined} */
  let drawing;
  /** @type {Set<string>} */
  const opened = new Set();
  let zoom = 1;

  const canvas = html("div", { class: "canvas", keydown: move });
  const options = [toggle("others", "Other channels"), toggle("unfold", "Every release")];
  /** @type {(label: string, sign: string, factor: number) => HTMLElement} */
  const zoomButton = (label, sign, factor) =>
    html(
      "button",
      { "aria-label": label, title: label, click: () => scale(Math.min(3, Math.max(0.1, zoom * factor))) },
      sign,
    );
  const zooms = html("span", { class: "zoom" }, zoomButton("Zoom out", "−", 0.8), zoomButton("Zoom in", "+", 1.25));
  const bar = html("div", { class: "options" }, html("h2", {}, "Upgrade graph"), options, zooms);

  /** @param {number} factor */
  function scale(factor) {
    zoom = factor;
    const fit = Math.min(1, Math.max(LEAST_FIT, canvas.clientWidth / (drawing?.width ?? 1)));
    drawing?.element.setAttribute("width", String(Math.floor(drawing.width * fit * zoom)));
  }

  /** @param {Node} message */
  function say(message) {
    shown = drawing = undefined;
    fill(canvas, html("div", {}, message));
  }

  function render() {
    if (!shown) return;
    const whole = picture(shown.subject);
    const visible = shown.unfolded ? whole : fold(whole, opened);
    if (visible.boxes.size === 0) return say(empty("This channel is empty", "It lists no releases."));
    if (effort(visible) > MOST_EFFORT) {
      opened.clear();
      return say(
        empty(
          "This graph is too large to draw",
          "Turn off the options above, or run ",
          html("code", {}, "opshelf graph"),
          ".",
        ),
      );
    }
    const { element, nodes } = (drawing = draw(visible));
    for (const { box, element } of nodes) {
      element.addEventListener("click", () => activate(box));
      for (const name of ["pointerenter", "focus"]) element.addEventListener(name, () => showCover(box.covers));
      for (const name of ["pointerleave", "blur"]) element.addEventListener(name, () => showCover([]));
    }
    (nodes.find(({ box }) => box.start) ?? nodes[0]).element.tabIndex = 0;
    scale(zoom);
    const { scrollLeft, scrollTop } = canvas;
    fill(canvas, element);
    canvas.scrollTo(scrollLeft, scrollTop);
  }

  /** @param {Box} box */
  function activate(box) {
    if (box.folded.length) {
      for (const bundle of box.folded) opened.add(bundle);
      render();
      keyed(canvas, box.folded[0])?.focus();
    } else {
      // A version reads better in a link, but only a bundle's name is sure to mean one release.
      const namesakes = shown?.subject.listing.bundles.filter(({ version }) => version === box.label);
      route.go({ from: box.start ? "" : namesakes?.length === 1 && namesakes[0].name === box.id ? box.label : box.id });
    }
  }

  /** @param {string[]} bundles */
  function showCover(bundles) {
    const covered = new Set(bundles);
    for (const { box, element } of drawing?.nodes ?? []) {
      element.classList.toggle(
        "covered",
        [box.id, ...box.folded].some((bundle) => covered.has(bundle)),
      );
    }
  }

  /** @param {KeyboardEvent} event */
  function move(event) {
    const nodes = drawing?.nodes ?? [];
    const at = nodes.findIndex(({ element }) => element === event.target);
    if (at < 0 || event.altKey || event.ctrlKey || event.metaKey) return;
    const to = {
      ArrowUp: at - 1,
      ArrowLeft: at - 1,
      ArrowDown: at + 1,
      ArrowRight: at + 1,
      Home: 0,
      End: nodes.length - 1,
    }[event.key];
    if (event.key === "Enter" || event.key === " ") activate(nodes[at].box);
    else if (event.key === "Escape") route.go({ from: "" });
    else if (to === undefined) return;
    else if (nodes[to]) {
      nodes.forEach(({ element }, index) => (element.tabIndex = index === to ? 0 : -1));
      nodes[to].element.focus();
    }
    event.preventDefault();
  }

  /** Scrolls the canvas, and not the page, to the start of the path or else the head. */
  function reveal() {
    const target =
      drawing?.nodes.find(({ box }) => box.start) ??
      drawing?.nodes.find(({ box }) => box.heads.length && box.place === "member");
    if (!target) return;
    const [inner, outer] = [target.element.getBoundingClientRect(), canvas.getBoundingClientRect()];
    /** @type {(before: number, after: number) => number} How far to move, given the room on each side. */
    const shift = (before, after) => (before < 0 ? before - 40 : after < 0 ? 40 - after : 0);
    canvas.scrollBy(
      shift(inner.left - outer.left, outer.right - inner.right),
      shift(inner.top - outer.top, outer.bottom - inner.bottom),
    );
  }

  return {
    element: html("section", { class: "drawing", "aria-label": "Upgrade graph" }, bar, canvas, legend()),
    say,
    /**
     * @param {Subject} subject
     * @param {boolean} unfolded
     */
    update(subject, unfolded) {
      const aim = () =>
        JSON.stringify(
          shown && [shown.subject.channel.name, shown.subject.way?.from, shown.subject.others, shown.unfolded],
        );
      const before = aim();
      shown = { subject, unfolded };
      render();
      // When only the catalog changed, the reader keeps their place.
      if (aim() !== before) reveal();
    },
  };
}

function legend() {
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
