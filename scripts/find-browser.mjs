import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

/**
 * The browser that TURNSCOPE_BROWSER names, else one on PATH. Undefined means Playwright's own.
 * @returns {string | undefined}
 */
export function findBrowser() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return (
    process.env.TURNSCOPE_BROWSER ||
    NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync)
  );
}
