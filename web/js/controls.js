// Controls whose value is a key of the address's query. They write it, and `syncControls` reads it back into them.

import { html } from "./dom.js";
import * as route from "./route.js";

/** @import { Attributes, Child } from "./dom.js" */

const PLAIN_TEXT = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };

/**
 * A text field for a `form`. Its text reaches the address on submit, or together with the user's next choice.
 * @param {string} key
 * @param {Attributes} attributes
 */
export function field(key, attributes) {
  const input = html("input", { ...PLAIN_TEXT, ...attributes, "data-query": key });
  input.addEventListener("input", (event) => {
    route.setDraft(key, input.value);
    const isTyping = event instanceof InputEvent && event.inputType !== "insertReplacementText";
    const isSuggested = [...(input.list?.options ?? [])].some((option) => option.value === input.value);
    if (isSuggested && !isTyping) route.go();
  });
  return input;
}

/**
 * A text field that acts as the user types.
 * @param {string} key
 * @param {Attributes} attributes
 */
export function liveField(key, attributes) {
  const input = html("input", { ...PLAIN_TEXT, ...attributes, "data-query": key });
  input.addEventListener("input", () => route.amend({ [key]: input.value }));
  return input;
}

/**
 * A form that submits its fields to the address.
 * @param {(Child | Child[])[]} children
 */
export function form(...children) {
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    route.go();
  };
  return html("form", { submit }, ...children);
}

/**
 * A checkbox that is ticked while the address has its key.
 * @param {string} key
 * @param {string} label
 */
export function toggle(key, label) {
  const box = html("input", { type: "checkbox", "data-query": key });
  box.addEventListener("change", () => route.go({ [key]: box.checked ? "1" : "" }));
  return html("label", { class: "toggle" }, box, label);
}

/**
 * A link that changes part of the present view's query. It keeps whatever was typed or ticked since it was drawn.
 * @param {route.Changes} changes
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function choice(changes, attributes, ...children) {
  const click = (/** @type {MouseEvent} */ event) => {
    const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
    if (opensElsewhere) return;
    event.preventDefault();
    route.go(changes);
  };
  return html("a", { ...attributes, href: route.changed(changes), click }, ...children);
}

/**
 * Makes the controls in an element show what the address says.
 * @param {Element} parent
 */
export function syncControls(parent) {
  for (const input of parent.querySelectorAll("input")) {
    const key = input.dataset.query;
    if (!key) continue;
    if (input.type === "checkbox") input.checked = route.current().query.has(key);
    // Setting even an equal value would end the composition of an accented letter.
    else if (input.value !== route.typed(key)) input.value = route.typed(key);
  }
}
