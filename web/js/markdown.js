// Untrusted Markdown as elements. Only the tags named here are made: raw HTML is shown as text, a picture becomes
// a link, and a link must be to the web or to mail.

import { Lexer } from "../vendor/marked.esm.js";
import { html } from "./dom.js";

/** @import { MarkedToken, Token, Tokens } from "../vendor/marked.esm.js" */
/** @import { Child } from "./dom.js" */

// Some Markdown takes quadratic time to read. What is past these limits is shown as written.
const LONGEST = 65_536;
const LONGEST_PARAGRAPH = 4096;
const PARSE_TIMEOUT_MS = 1000;

/** @type {Record<string, string>} */
const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: "\u00a0" };

class BoundedLexer extends Lexer {
  #deadline = performance.now() + PARSE_TIMEOUT_MS;

  /**
   * @param {string} text
   * @param {Token[]} tokens
   */
  inlineTokens(text, tokens = []) {
    if (text.length <= LONGEST_PARAGRAPH && performance.now() < this.#deadline) return super.inlineTokens(text, tokens);
    tokens.push({ type: "text", raw: text, text });
    return tokens;
  }
}

/** @param {string} text */
export function markdown(text) {
  try {
    if (text.length <= LONGEST) return html("div", { class: "markdown" }, all(new BoundedLexer().lex(text)));
  } catch {
    // It nests deeper than the stack allows.
  }
  return html("pre", { class: "markdown" }, text);
}

/** @type {(tokens?: Token[]) => Child[]} */
const all = (tokens = []) => tokens.flatMap((token) => one(/** @type {MarkedToken} */ (token)));

/**
 * @param {MarkedToken} token
 * @returns {Child | Child[]}
 */
function one(token) {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "br":
    case "hr":
      return html(token.type);
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return html(token.type, {}, all(token.tokens));
    case "paragraph":
      return html("p", {}, all(token.tokens));
    case "heading":
      // Descriptions start at any depth and skip levels, which would break the outline for a screen reader.
      return html("h3", { class: token.depth > 2 && "minor" }, all(token.tokens));
    case "code":
      return html("pre", {}, token.text);
    case "codespan":
      return html("code", {}, token.text);
    case "list": {
      const items = token.items.map((item) => html("li", {}, all(item.tokens)));
      return token.ordered ? html("ol", { start: token.start }, items) : html("ul", {}, items);
    }
    case "table": {
      const rows = token.rows.map((cells) => row("td", cells));
      return html("div", { class: "scrolls", tabindex: 0 }, html("table", {}, row("th", token.header), rows));
    }
    case "link":
      // One link cannot hold another, as a badge's picture would be.
      return anchor(
        token.href,
        token.tokens.flatMap((inner) => (inner.type === "image" ? inner.text : all([inner]))),
      );
    case "image":
      return anchor(token.href, [token.text || "picture"]);
    case "escape":
      return token.text;
    case "text":
      return token.tokens
        ? all(token.tokens)
        : token.text.replace(/&(amp|lt|gt|quot|apos|nbsp);/g, (_, name) => ENTITIES[name]);
    default:
      return /^<br\s*\/?>\s*$/i.test(token.raw) ? html("br") : token.raw;
  }
}

/** @type {(tag: "th" | "td", cells: Tokens.TableCell[]) => Child} */
const row = (tag, cells) =>
  html(
    "tr",
    {},
    cells.map((cell) => html(tag, {}, all(cell.tokens))),
  );

/** @type {(href: string, label: Child[]) => Child | Child[]} */
const anchor = (href, label) =>
  /^(https?:\/\/|mailto:)/i.test(href)
    ? html("a", { href, target: "_blank", rel: "noopener noreferrer" }, label)
    : label;
