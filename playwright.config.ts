import { defineConfig } from "@playwright/test";
import { findBrowser } from "./scripts/find-browser.mjs";

const WITH_AUDIO = /(kit-browser|talk)\.spec/;

export default defineConfig({
  testDir: "e2e",
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  timeout: 120_000,
  expect: { timeout: 20_000 },
  workers: 2,
  projects: [
    // Real-time audio drops out on a busy machine, so these run alone, after the others.
    { name: "pages", testIgnore: WITH_AUDIO, teardown: "audio" },
    { name: "audio", testMatch: WITH_AUDIO, workers: 1 },
  ],
  use: {
    actionTimeout: 30_000,
    locale: "en-US",
    timezoneId: "UTC",
    launchOptions: { executablePath: findBrowser(), args: ["--disable-quic"] },
  },
});
