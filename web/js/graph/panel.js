// The graph with its controls: picking a release, opening a fold, zoom, and the keyboard.

import { toggle } from "../controls.js";
import { fill, html } from "../dom.js";
import { empty, prose } from "../parts.js";
import * as route from "../route.js";
import { draw, effort } from "./draw.js";
import { fold } from "./fold.js";
import { legend } from "./legend.js";
import { picture } from "./model.js";
import { closeLinks, openFold, openedIds } from "./opened.js";
import { centreOf, viewport } from "./viewport.js";

/** @import { Box, Subject } from "./model.js" */
/** @typedef {ReturnType<typeof draw>["nodes"][number]} DrawnBox */

/** Layout runs on the page's own thread, and past this would hold it for many seconds. */
const MOST_EFFORT = 2500;
const ZOOM_STEP = 1.25;

export function graphPanel() {
  /** @type {DrawnBox[]} */
  let nodes = [];
  /** What the user had chosen when the graph was last drawn. */
  let drawnChoices = "";

  const canvas = viewport();
  canvas.element.addEventListener("keydown", keydown);
  const openFolds = html("ul", { class: "open-folds", "aria-label": "Expanded releases" });
  const bar = html(
    "div",
    { class: "options" },
    html("h2", {}, "Upgrade graph"),
    toggle("others", "Other channels"),
    toggle("unfold", "Every release"),
    html("span", { class: "zoom" }, zoomButton("Zoom out", "−", 1 / ZOOM_STEP), zoomButton("Zoom in", "+", ZOOM_STEP)),
  );

  /**
   * @param {string} label
   * @param {string} sign
   * @param {number} factor
   */
  function zoomButton(label, sign, factor) {
    const boxes = () => nodes.map(({ element }) => element);
    const click = () => canvas.zoomBy(factor, boxes(), mainNode(nodes)?.element);
    return html("button", { "aria-label": label, title: label, click }, sign);
  }

  /** @param {Node} message */
  function showMessage(message) {
    nodes = [];
    drawnChoices = "";
    canvas.showMessage(message);
  }

  /**
   * @param {Subject} subject
   * @param {boolean} unfolded
   */
  function update(subject, unfolded) {
    const whole = picture(subject);
    const boxes = [...whole.boxes.values()];
    // The link that closes a fold is about to go, and the focus with it.
    const wantsFocus = [canvas.element, openFolds].some((part) => part.contains(document.activeElement));
    fill(openFolds, !unfolded && closeLinks(boxes));

    const visible = unfolded ? whole : fold(whole, openedIds(boxes));
    if (visible.boxes.size === 0) return showMessage(empty("This channel is empty", "It lists no releases."));
    if (effort(visible) > MOST_EFFORT) {
      const advice = "Turn off the options above, collapse some releases, or run `opshelf graph`.";
      return showMessage(empty("This graph is too large to draw", prose(advice)));
    }
    const drawing = draw(visible);
    for (const { box, element } of drawing.nodes) {
      element.addEventListener("click", () => {
        if (box.folded.length === 0) return route.go({ from: box.start ? "" : shortName(box, subject) });
        openFold(boxes.filter(({ id }) => box.folded.includes(id)));
        // The next key must find the releases there, so this does not wait for the server.
        update(subject, unfolded);
      });
    }
    const choices = JSON.stringify([subject.channel.name, subject.way?.from, subject.others, unfolded]);
    replaceDrawing(drawing, wantsFocus, choices !== drawnChoices);
    drawnChoices = choices;
  }

  /**
   * The box that the user was last on stays where it is, even if it has gone into a fold or come out of one.
   * @param {ReturnType<typeof draw>} drawing
   * @param {boolean} wantsFocus
   * @param {boolean} hasNewChoices
   */
  function replaceDrawing(drawing, wantsFocus, hasNewChoices) {
    const previous = nodes.find(({ element }) => element.tabIndex === 0);
    const previousPoint = previous && centreOf(previous.element);
    const hadFocus = canvas.element.contains(document.activeElement);
    nodes = drawing.nodes;
    for (const { box, element } of nodes) {
      for (const name of ["pointerenter", "focus"]) element.addEventListener(name, () => showCover(box.covers));
      for (const name of ["pointerleave", "blur"]) element.addEventListener(name, () => showCover([]));
      element.addEventListener("focus", () => setTabStop(element));
    }
    canvas.showDrawing(drawing);

    const successor = previous && nodeOf(nodes, previous.box.folded.at(0) ?? previous.box.id);
    if (successor && previousPoint) canvas.moveTo(successor.element, previousPoint);
    const keepsPlace = hadFocus || !hasNewChoices;
    const current = ((keepsPlace && successor) || mainNode(nodes) || nodes[0]).element;
    setTabStop(current);
    if (wantsFocus) current.focus({ preventScroll: true });
    // When only the catalog changed, the reader keeps their place.
    if (hasNewChoices) canvas.reveal(current);
  }

  /**
   * Tab stops at one box, and the arrow keys lead to the others.
   * @param {SVGElement} stop
   */
  function setTabStop(stop) {
    for (const { element } of nodes) element.tabIndex = element === stop ? 0 : -1;
  }

  /** @param {string[]} bundles */
  function showCover(bundles) {
    const covered = new Set(bundles);
    for (const { box, element } of nodes) {
      const isCovered = [box.id, ...box.folded].some((bundle) => covered.has(bundle));
      element.classList.toggle("covered", isCovered);
    }
  }

  /** @param {KeyboardEvent} event */
  function keydown(event) {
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
    if (event.key === "Enter" || event.key === " ") nodes[at].element.dispatchEvent(new MouseEvent("click"));
    else if (event.key === "Escape") route.go({ from: "" });
    else if (to !== undefined) nodes[to]?.element.focus();
    else return;
    event.preventDefault();
  }

  return {
    element: html(
      "section",
      { class: "drawing", "aria-label": "Upgrade graph" },
      bar,
      canvas.element,
      openFolds,
      legend(),
    ),
    update,
    /** @param {Node} message Shown in place of a graph. */
    say(message) {
      fill(openFolds);
      showMessage(message);
    },
  };
}

/**
 * The start of the path, or else the head.
 * @param {DrawnBox[]} nodes
 */
function mainNode(nodes) {
  return nodes.find(({ box }) => box.start) ?? nodes.find(({ box }) => box.heads.length && box.place === "member");
}

/**
 * A bundle's own box, or the fold that holds it.
 * @param {DrawnBox[]} nodes
 * @param {string} bundle
 */
function nodeOf(nodes, bundle) {
  return nodes.find(({ box }) => box.id === bundle || box.folded.includes(bundle));
}

/**
 * A version reads better in a link, but only a bundle's name is sure to mean one release.
 * @param {Box} box
 * @param {Subject} subject
 */
function shortName(box, { listing }) {
  const namesakes = listing.bundles.filter(({ version }) => version === box.label);
  return namesakes.length === 1 && namesakes[0].name === box.id ? box.label : box.id;
}
