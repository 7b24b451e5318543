// One package: its channels, the graph of one, the path from a version, and its description.

import * as api from "../api.js";
import { choice } from "../controls.js";
import { fill, html, scrollWithin } from "../dom.js";
import { graphPanel } from "../graph/panel.js";
import { markdown } from "../markdown.js";
import { badge, counted, empty, failure, icon, notice, prose } from "../parts.js";
import { installLink } from "../picks.js";
import { pathPanel } from "./path.js";

/** @import { Channel, View } from "../page-types.js" */
/** @import { Package } from "../types.js" */

/** @returns {View} */
export function packageView() {
  const heading = html("header", { class: "package" });
  const notices = html("div");
  const channels = html("ul");
  const about = html("section", { class: "panel about" });
  const [graph, path] = [graphPanel(), pathPanel()];
  const side = html("nav", { class: "channels", "aria-label": "Channels" }, html("h2", {}, "Channels"), channels);
  const desk = html("div", { class: "panel desk" }, side, graph.element, path.element);
  let described = "";
  let revealed = "";

  return {
    element: html("div", { class: "column full" }, heading, notices, desk, about),
    async update(query, signal) {
      const listing = await api.listing(query.get("name") ?? "", signal);
      const wanted = query.get("channel") || listing.defaultChannel;
      const channel = listing.channels.find(({ name }) => name === wanted);
      document.title = `${listing.name} · opshelf`;
      fill(heading, header(listing, channel));
      fill(
        channels,
        listing.channels.map((each) => channelLink(listing, each, each === channel)),
      );
      const current = channels.querySelector("[aria-current]");
      if (current && revealed !== wanted) scrollWithin(channels, current, 40);
      revealed = wanted;
      about.hidden = !listing.description;
      if (described !== listing.description)
        fill(about, html("h2", {}, "About"), markdown((described = listing.description)));
      const deprecations = [
        listing.deprecation !== null && notice("warn", "This package is deprecated", listing.deprecation),
        channel && channel.deprecation !== null && notice("warn", "This channel is deprecated", channel.deprecation),
      ];

      path.element.hidden = !channel;
      if (!channel) {
        fill(notices, deprecations);
        return graph.say(
          empty("No such channel", prose(`This package has no channel \`${wanted}\`. Pick one from the list.`)),
        );
      }
      const [shape, way] = await Promise.all([
        api.graph(listing.name, channel.name, signal).catch((/** @type {Error} */ error) => error),
        path.update(listing, channel, query, signal),
      ]);
      signal.throwIfAborted();
      if (shape instanceof Error) return graph.say(failure("The graph cannot be drawn", shape));
      fill(
        notices,
        deprecations,
        shape.problem && notice("bad", "OLM cannot order this channel", prose(shape.problem)),
      );
      graph.update({ listing, channel, shape, way, others: query.has("others") }, query.has("unfold"));
    },
  };
}

/**
 * @param {Package} listing
 * @param {Channel | undefined} channel
 */
function header(listing, channel) {
  const subscription = channel ? `${listing.name}/${channel.name}` : listing.name;
  const facts = [listing.provider, counted(listing.bundles.length, "release"), listing.summary].filter(Boolean);
  return [
    icon(listing),
    html(
      "div",
      { class: "titles" },
      html("h1", {}, listing.displayName || listing.name, html("code", {}, listing.name)),
      html("p", { class: "muted" }, facts.join(" · ")),
    ),
    html("a", { class: "button", href: installLink(subscription), "data-key": "install" }, "Add to install plan"),
  ];
}

/**
 * @param {Package} listing
 * @param {Channel} channel
 * @param {boolean} isCurrent
 */
function channelLink(listing, channel, isCurrent) {
  const heads = channel.heads.map((head) => listing.bundles.find(({ name }) => name === head)?.version || head);
  const link = choice(
    { channel: channel.name },
    { "aria-current": isCurrent && "true", "data-key": `channel ${channel.name}` },
    html("span", { class: "name" }, channel.name),
    channel.isDefault && badge("plain", "default"),
    channel.deprecation !== null && badge("warn", "deprecated"),
    html(
      "small",
      {},
      html("span", {}, heads.join(", ") || "no head"),
      html("span", { title: "Releases" }, `${channel.entries.length}`),
    ),
  );
  return html("li", {}, link);
}
