// Small pieces that several views show.

import { iconAddress } from "./api.js";
import { fill, html } from "./dom.js";
import { RequestError } from "./request.js";
import * as route from "./route.js";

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

/**
 * Says why a request failed, and offers to repeat it if that could help. An abort is thrown on, as it is no failure.
 * @param {string} title
 * @param {unknown} error
 */
export function failure(title, error) {
  if (error instanceof DOMException && error.name === "AbortError") throw error;
  const canRetry = error instanceof RequestError && error.isTransient;
  return notice(
    "bad",
    title,
    prose(error instanceof Error ? error.message : String(error)),
    canRetry && html("button", { class: "retry", "data-key": "retry", click: route.refresh }, "Try again"),
  );
}

/**
 * The place for the answer to a question that the user asks, such as a path.
 * @param {string} className
 */
export function answerArea(className = "") {
  const element = html("div", { class: className, "aria-live": "polite", tabindex: -1 });
  let answered = "";
  return {
    element,
    /**
     * Scrolls the first child, which is the verdict, into view if the question is a new one.
     * @param {unknown} question Any JSON value, or `null` while nothing is asked.
     * @param {(Child | Child[])[]} children
     */
    show(question, ...children) {
      fill(element, ...children);
      const asked = JSON.stringify(question);
      if (asked === answered) return;
      answered = asked;
      element.scrollTop = 0;
      if (question !== null) element.firstElementChild?.scrollIntoView({ block: "nearest" });
    },
  };
}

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
