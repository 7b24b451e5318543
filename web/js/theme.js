// The button that switches between the system's theme, light and dark.

import { browserStorage } from "./storage.js";

const THEMES = ["auto", "light", "dark"];

/** @param {HTMLElement} button */
export function setUpTheme(button) {
  /** @type {string} */
  let theme = browserStorage.get("theme") ?? "auto";
  const apply = () => {
    document.documentElement.dataset.theme = theme;
    button.textContent = `Theme: ${theme}`;
  };
  button.addEventListener("click", () => {
    theme = THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length];
    browserStorage.set("theme", theme);
    apply();
  });
  apply();
}
