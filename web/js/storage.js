// Values that outlive a reload. Where the browser forbids storage, they last until then.

/** @param {() => Storage} open */
function storage(open) {
  /** @type {Map<string, unknown>} */
  const unsaved = new Map();
  return {
    /**
     * @param {string} key
     * @returns {any} `null` if there is none.
     */
    get(key) {
      if (unsaved.has(key)) return unsaved.get(key);
      try {
        return JSON.parse(open().getItem(key) ?? "null");
      } catch {
        return null;
      }
    },
    /**
     * @param {string} key
     * @param {unknown} value
     */
    set(key, value) {
      try {
        open().setItem(key, JSON.stringify(value));
        unsaved.delete(key);
      } catch {
        unsaved.set(key, value);
      }
    },
  };
}

export const tabStorage = storage(() => sessionStorage);
export const browserStorage = storage(() => localStorage);
