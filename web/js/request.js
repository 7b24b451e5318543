// Makes requests to the JSON API. Addresses are relative, so the page works under any prefix.

/** @import { Error as ErrorAnswer } from "./types.js" */
/** @typedef {Record<string, string> | string[][]} Query */

const RETRY_DELAY_MS = 700;
const MAX_ATTEMPTS = 3;
const NOT_FOUND = 404;
const UNAVAILABLE = 503;

export class RequestError extends Error {
  /**
   * @param {string} message
   * @param {number | undefined} status There is none if no answer came.
   * @param {ErrorAnswer["suggestions"]} suggestions
   */
  constructor(message, status, suggestions = []) {
    super(message);
    this.status = status;
    this.suggestions = suggestions;
  }

  /** Whether the server or the network is at fault, so that the same request may succeed later. */
  get isTransient() {
    return this.status === undefined || this.status >= 500;
  }
}

/** @type {(milliseconds: number) => Promise<void>} */
export const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

/**
 * Tries a busy server a few times. Once `signal` has been aborted it only throws, so the caller cannot draw an answer
 * that is out of date.
 * @param {string} route
 * @param {Query} query
 * @param {AbortSignal} signal
 * @param {RequestInit} init For a POST, which must be safe to repeat.
 * @returns {Promise<any>}
 */
export async function request(route, query, signal, init = {}) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await requestOnce(route, query, signal, init);
    } catch (error) {
      if (!isUnavailable(error) || attempt === MAX_ATTEMPTS) throw error;
    }
    await sleep(RETRY_DELAY_MS);
  }
}

/** @type {(error: unknown) => boolean} */
export const isUnavailable = (error) => error instanceof RequestError && error.status === UNAVAILABLE;

/** @type {(error: unknown) => boolean} */
export const isNotFound = (error) => error instanceof RequestError && error.status === NOT_FOUND;

/**
 * @param {string} route
 * @param {Query} query
 * @param {AbortSignal} signal
 * @param {RequestInit} init
 * @returns {Promise<any>} Fails with the server's own message, if it gave one.
 */
export async function requestOnce(route, query, signal, init = {}) {
  const response = await fetch(`api/v1/${route}?${new URLSearchParams(query)}`, { ...init, signal }).catch(() => null);
  const body = await response?.json().catch(() => null);
  signal.throwIfAborted();
  if (!response) throw new RequestError("The server cannot be reached.", undefined);
  if (!response.ok) {
    const message = body?.error ?? `The server answered with status ${response.status}.`;
    throw new RequestError(message, response.status, body?.suggestions);
  }
  if (!body) throw new RequestError("The server's answer was cut short.", undefined);
  return body;
}
