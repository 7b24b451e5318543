// The routes of the JSON API, with their types.

import { request } from "./request.js";

/** @import { Bundle, Cluster, Findings, Graph, Package, Path, Resolution, Search, Status } from "./types.js" */

/** @type {(signal: AbortSignal) => Promise<Status>} */
export const status = (signal) => request("status", {}, signal);

/** @type {(signal: AbortSignal) => Promise<Findings>} */
export const findings = (signal) => request("findings", {}, signal);

/** @type {(words: string, signal: AbortSignal) => Promise<Search>} */
export const search = (words, signal) => request("search", { words }, signal);

/** @type {(name: string, signal: AbortSignal) => Promise<Package>} */
export const listing = (name, signal) => request("package", { package: name }, signal);

/** @type {(name: string, channel: string, signal: AbortSignal) => Promise<Graph>} */
export const graph = (name, channel, signal) => request("graph", { package: name, channel }, signal);

/** @type {(parameters: Record<string, string>, signal: AbortSignal) => Promise<Path>} */
export const path = (parameters, signal) => request("path", parameters, signal);

/** @type {(parameters: Record<string, string>, signal: AbortSignal) => Promise<Bundle>} */
export const bundle = (parameters, signal) => request("bundle", parameters, signal);

/** @type {(subscriptions: string[], parameters: Record<string, string>, signal: AbortSignal) => Promise<Resolution>} */
export const resolve = (subscriptions, parameters, signal) =>
  request("resolve", [...subscriptions.map((text) => ["subscribe", text]), ...Object.entries(parameters)], signal);

/** @type {(parameters: Record<string, string>, body: Blob, signal: AbortSignal) => Promise<Cluster>} */
export const cluster = (parameters, body, signal) => request("cluster", parameters, signal, { method: "POST", body });

/** @type {(name: string) => string} */
export const iconAddress = (name) => `api/v1/icon?${new URLSearchParams({ package: name })}`;
