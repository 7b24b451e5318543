// Small pieces that several views show.

import { iconAddress } from "./api.js";
import { choice } from "./controls.js";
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
 * @param {Map<string, route.Changes>} corrections The names that become links, and what each changes in the address.
 * @returns {Child[]}
 */
export function prose(message, corrections = new Map()) {
  const sentence = message.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1));
  return sentence.split(/`([^`]*)`/).map((part, index) => {
    if (index % 2 === 0) return part;
    const changes = corrections.get(part);
    const name = html("code", {}, part);
    return changes ? choice(changes, { "data-key": `correction ${part}` }, name) : name;
  });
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
 * Says why a request failed, and offers to repeat or correct it. An abort is thrown on, as it is no failure.
 * @param {string} title
 * @param {unknown} error
 */
export function failure(title, error) {
  if (error instanceof DOMException && error.name === "AbortError") throw error;
  if (!(error instanceof RequestError)) return notice("bad", title, String(error));
  const corrections = new Map(
    error.suggestions.map(({ parameter, value }) => [value, { [parameter === "package" ? "name" : parameter]: value }]),
  );
  const retry = html("button", { class: "retry", "data-key": "retry", click: route.refresh }, "Try again");
  return notice("bad", title, prose(error.message, corrections), error.isTransient && retry);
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
