// Makes sure that the browser tests have a browser.
import { existsSync } from "node:fs";
import { findBrowser } from "./find-browser.mjs";
import { runTool } from "./run.mjs";

const browser = findBrowser();
if (browser === undefined) {
  console.log("Neither TURNSCOPE_BROWSER nor PATH has a Chromium, so Playwright's own is used.");
  runTool("@playwright/test/cli.js", ["install", "--only-shell", "chromium"]);
} else if (!existsSync(browser)) {
  console.error(`TURNSCOPE_BROWSER must be the full path of a Chromium or Chrome, and there is no file at ${browser}.`);
  process.exit(2);
}
