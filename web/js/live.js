// Follows the server's status, and shows it in the header. It polls, so an open tab holds no request open.

import { fill, html } from "./dom.js";
import { badge, counted, notice } from "./parts.js";
import { isUnavailable, requestOnce, sleep } from "./request.js";

/** @import { Status } from "./types.js" */
/** @typedef {Status | "loading" | "offline"} State */

const POLL_INTERVAL_MS = 1000;
/** A server that takes longer to answer counts as unreachable. */
const POLL_TIMEOUT_MS = 10_000;

/** @returns {Promise<State>} */
function poll() {
  const status = requestOnce("status", {}, AbortSignal.timeout(POLL_TIMEOUT_MS));
  return status.catch((error) => (isUnavailable(error) ? "loading" : "offline"));
}

/**
 * @param {HTMLElement} pulse
 * @param {HTMLElement} banner
 * @param {() => void} changed Called when the status differs from the last, or the server is back.
 */
export async function follow(pulse, banner, changed) {
  /** @type {string | undefined} */
  let last;
  for (;;) {
    if (last === undefined || !document.hidden) {
      const status = await poll();
      const now = JSON.stringify(status);
      if (now !== last) {
        show(pulse, banner, status);
        if (typeof status === "object" && last !== undefined) changed();
        last = now;
      }
    }
    await sleep(POLL_INTERVAL_MS);
  }
}

/**
 * @param {HTMLElement} pulse
 * @param {HTMLElement} banner
 * @param {State} status
 */
function show(pulse, banner, status) {
  if (status === "loading") {
    fill(pulse, html("span", { class: "dot warn" }), "loading");
    fill(banner, notice("warn", "The catalog is loading", "This page fills in as soon as it is ready."));
    return;
  }
  if (status === "offline") {
    fill(pulse, html("span", { class: "dot bad" }), "offline");
    fill(
      banner,
      notice("bad", "The server cannot be reached", "What you see may be out of date. The page keeps trying."),
    );
    return;
  }
  fill(
    pulse,
    html("span", { class: status.reloadError ? "dot bad" : "dot good" }),
    html("span", { class: "name" }, status.name),
    html("code", { title: status.digest }, status.digest.replace(/^.*:/, "").slice(0, 12)),
    status.warnings > 0 && badge("warn", counted(status.warnings, "warning")),
  );
  const details = html("a", { href: "#/status" }, "See what is wrong");
  const title = "The latest change was refused";
  fill(banner, status.reloadError && notice("bad", title, "The last good catalog is still in service. ", details));
}
