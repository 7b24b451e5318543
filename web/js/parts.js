// Small pieces that several views show.

import { iconAddress } from "./api.js";
import { html } from "./dom.js";

/** @import { Child } from "./dom.js" */
/** @import { About } from "./types.js" */
/** @typedef {"good" | "warn" | "bad" | "plain"} Tone */

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(tone: Tone, text: string) => HTMLElement} */
export const badge = (tone, text) => html("span", { class: `badge ${tone}` }, text);

/**
 * A message from the server, which starts in lower case and puts names in backticks.
 * @param {string} message
 * @returns {Child[]}
 */
export function prose(message) {
  const sentence = message.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1));
  return sentence.split(/`([^`]*)`/).map((part, index) => (index % 2 ? html("code", {}, part) : part));
}

/** @type {(messages: string[], kind?: string) => Child} */
export const points = (messages, kind = "") =>
  messages.length > 0 &&
  html(
    "ul",
    { class: `points ${kind}` },
    messages.map((text) => html("li", {}, prose(text))),
  );

/**
 * @param {Tone} tone
 * @param {string} title
 * @param {(Child | Child[])[]} body
 */
export function notice(tone, title, ...body) {
  return html("div", { class: `notice ${tone}` }, html("strong", {}, title), html("div", {}, ...body));
}

/**
 * @param {string} title
 * @param {(Child | Child[])[]} advice
 */
export function empty(title, ...advice) {
  return html("div", { class: "empty" }, html("h2", {}, title), html("p", {}, ...advice));
}

/** @type {(error: unknown) => Child[]} */
export const explain = (error) => prose(error instanceof Error ? error.message : String(error));

/**
 * A package's icon, or its initial if it has none that can be shown. In an `img`, an SVG runs and loads nothing.
 * @param {About} named
 */
export function icon(named) {
  const [initial = "?"] = named.displayName || named.name;
  const letter = html("span", { class: "icon letter", "aria-hidden": "true" }, initial.toUpperCase());
  if (!named.hasIcon) return letter;
  const image = html("img", { class: "icon", alt: "", loading: "lazy", src: iconAddress(named.name) });
  image.addEventListener("error", () => image.replaceWith(letter));
  return image;
}

/**
 * @param {string} label
 * @param {(checked: boolean) => void} change
 */
export function toggle(label, change) {
  const box = html("input", { type: "checkbox", change: () => change(box.checked) });
  return { box, element: html("label", { class: "toggle" }, box, label) };
}
