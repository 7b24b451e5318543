// Follows the state of the server. It polls, so an open tab holds no request open.

import { isNotFound, isUnavailable, requestOnce, sleep } from "./request.js";

/** @import { ServerState } from "./page-types.js" */
/** @import { Catalogs } from "./types.js" */

const POLL_INTERVAL_MS = 1000;
/** A server that takes longer to answer counts as unreachable. */
const POLL_TIMEOUT_MS = 10_000;

/** @param {(state: ServerState) => void} changed Called with the first state, and with each that differs. */
export async function follow(changed) {
  /** @type {string | undefined} */
  let last;
  for (;;) {
    if (last === undefined || !document.hidden) {
      const state = await poll();
      const text = JSON.stringify(state);
      if (text !== last) changed(state);
      last = text;
    }
    await sleep(POLL_INTERVAL_MS);
  }
}

/** @returns {Promise<ServerState>} */
async function poll() {
  const signal = AbortSignal.timeout(POLL_TIMEOUT_MS);
  const [status, listing] = await Promise.allSettled([
    requestOnce("status", {}, signal),
    requestOnce("catalogs", {}, signal),
  ]);
  /** @type {Catalogs} */
  const listed = listing.status === "fulfilled" ? listing.value : { catalogs: [] };
  if (status.status === "fulfilled") return { kind: "serving", status: status.value, ...listed };
  if (isUnavailable(status.reason)) return { kind: "loading", ...listed };
  const isListed = listing.status === "fulfilled" || isNotFound(listing.reason);
  return { kind: isNotFound(status.reason) && isListed ? "no-catalog" : "offline", ...listed };
}
