// The subscriptions of the install plan. The plan's address holds them, and the tab remembers the last plan shown,
// so that the user can go back, or reload, while looking for more packages.

import * as route from "./route.js";
import { tabStorage } from "./storage.js";

/** Each catalog of a server has a path of its own, and so has picks of its own. */
const KEY = `picks ${location.pathname}`;

/** @type {(subscription: string) => string} */
export const packageOf = (subscription) => subscription.split(/[/@]/)[0];

/** @param {string[]} subscriptions */
export function rememberPicks(subscriptions) {
  tabStorage.set(KEY, subscriptions);
}

/**
 * A link to the plan. `added` takes the place of any other subscription to its package.
 * @param {string} added
 */
export function installLink(added = "") {
  /** @type {string[]} */
  const picks = tabStorage.get(KEY) ?? [];
  const others = picks.filter((pick) => packageOf(pick) !== packageOf(added));
  return route.link("install", { subscribe: [...others, added] });
}
