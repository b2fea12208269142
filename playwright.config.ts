import { defineConfig } from "@playwright/test";
import { findBrowser } from "./scripts/find-browser.mjs";

export default defineConfig({
  testDir: "e2e",
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  timeout: 120_000,
  expect: { timeout: 20_000 },
  use: {
    locale: "en-US",
    timezoneId: "UTC",
    launchOptions: { executablePath: findBrowser(), args: ["--disable-quic"] },
  },
});
