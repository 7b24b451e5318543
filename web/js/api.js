// The JSON API. Addresses are relative, so the page also works behind a proxy that adds a prefix.

/** @import { Finding } from "./page-types.js" */
/** @import { Graph, Hit, Package, Path, Resolution, Status } from "./types.js" */

/** How long the status may take before the server counts as unreachable, in milliseconds. */
const STATUS_TIMEOUT = 10_000;

/**
 * @param {string} route
 * @param {Record<string, string> | string[][]} parameters
 * @param {AbortSignal} signal
 * @returns {Promise<any>} Fails with the server's own message, if it gave one.
 */
async function get(route, parameters, signal) {
  const response = await fetch(`api/v1/${route}?${new URLSearchParams(parameters)}`, { signal }).catch(() => null);
  const body = await response?.json().catch(() => null);
  signal.throwIfAborted();
  if (!response) throw new Error("The server cannot be reached.");
  if (!response.ok || !body) throw new Error(body?.error ?? `The server answered with status ${response.status}.`);
  return body;
}

/** @type {() => Promise<Status>} */
export const status = () => get("status", {}, AbortSignal.timeout(STATUS_TIMEOUT));

/** @type {(signal: AbortSignal) => Promise<{findings: Finding[]}>} */
export const findings = (signal) => get("findings", {}, signal);

/** @type {(words: string, api: string, signal: AbortSignal) => Promise<{packages: Hit[]}>} */
export const search = (words, api, signal) => get("search", { words, api }, signal);

/** @type {(name: string, signal: AbortSignal) => Promise<Package>} */
export const listing = (name, signal) => get("package", { package: name }, signal);

/** @type {(name: string, channel: string, signal: AbortSignal) => Promise<Graph>} */
export const graph = (name, channel, signal) => get("graph", { package: name, channel }, signal);

/** @type {(parameters: Record<string, string>, signal: AbortSignal) => Promise<Path>} */
export const path = (parameters, signal) => get("path", parameters, signal);

/** @type {(subscriptions: string[], signal: AbortSignal) => Promise<Resolution>} */
export const resolve = (subscriptions, signal) =>
  get(
    "resolve",
    subscriptions.map((text) => ["subscribe", text]),
    signal,
  );

/** @type {(name: string) => string} */
export const iconAddress = (name) => `api/v1/icon?${new URLSearchParams({ package: name })}`;
