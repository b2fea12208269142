import { expect, test } from "@playwright/test";
import { MINUTE_MS } from "../lib/base/duration";
import { encodeJson } from "../lib/otlp/encode";
import { expectAccessible } from "../testing/accessibility";
import { cleanUp, scratchFile, scratchFolder, serve, type Server } from "../testing/command";
import { request, turn } from "../testing/kit-spans";
import { group, open, panel, pointIn } from "./locators";

const RANGE = "from=2026-12-01T09:00:00Z&to=2026-12-01T10:00:00Z";

/** Two calls a minute for an hour. From 09:30 to 09:45 one of them goes to a release whose LLM takes 900 ms more. */
const spans = Array.from({ length: 120 }, (_, call) => {
  const isCanary = call >= 60 && call < 90 && call % 2 === 1;
  return [0, 1, 2].flatMap((index) => {
    const end = (call * MINUTE_MS) / 2 + 2000 + index * 8000;
    const audio = end + 400 + ((call * 37 + index * 11) % 80) + (isCanary ? 900 : 0);
    return turn({ speech: [end - 1000, end], audio: [audio, audio + 2000] }, request("llm", end, audio)).map(
      (span) => ({
        ...span,
        traceId: (call + 1).toString(16).padStart(32, "0"),
        resource: { "service.name": "support", "service.version": isCanary ? "2.0.0" : "1.9.0" },
      }),
    );
  });
}).flat();

let server: Server;
test.beforeAll(async () => {
  server = await serve(
    scratchFolder(),
    "--config",
    scratchFile("t.yaml", "services: { support: { budget: default } }"),
  );
  await server.post(encodeJson(spans));
  await server.built();
});
test.afterAll(cleanUp);

test("an engineer goes from a spike to its cause and its turns", async ({ page }) => {
  await page.setViewportSize({ width: 1280, height: 800 });
  await page.goto(`${server.url}/?${RANGE}`);
  const chart = panel(page, "Latency").getByRole("application");
  await page.mouse.move(...(await pointIn(chart, 28.25 / 60)));
  await expect(chart).toContainText("09:28:00");
  await page.mouse.down();
  await page.mouse.move(...(await pointIn(chart, 46.25 / 60)));
  await page.mouse.up();
  await expect(group(page, "Selection").getByRole("link", { name: "Why slow?" })).toBeInViewport({ ratio: 1 });
  await open(page, "Latency", "Why slow");

  await expect(group(page, "Selection")).toContainText("09:28:00 to 09:47:00 UTC");
  await expect(panel(page, "Answer")).toContainText("The likely cause is “Version: 2.0.0”.");
  await expect(panel(page, "Answer")).toContainText("The LLM stage got slower");
  await expect(panel(page, "What changed").getByRole("row").nth(1)).toContainText("15 calls");
  await expect(panel(page, "Where the time went")).toContainText("Not reported: Transport");
  await expectAccessible(page);

  await page.getByRole("link", { name: "Version: 2.0.0" }).click();
  await expect(page).toHaveURL(/\/turns\/.*from=2026-12-01T09%3A3.*version=2\.0\.0/);
  await expect(page.getByRole("link", { name: /^1,3\d\d ms/ }).first()).toBeVisible();

  await page.goBack();
  await page.getByRole("button", { name: "Clear" }).click();
  await expect(page.getByRole("group", { name: "Over 500 ms" })).toContainText("45");
  await page.getByRole("combobox", { name: "Budget" }).selectOption("telephony");
  await expect(panel(page, "Answer")).toContainText("No turn is over 1,500 ms.");
});

test("the overview marks a change, one click from its cause and two from a turn", async ({ page }) => {
  await page.goto(`${server.url}/?${RANGE}`);
  await page.getByRole("navigation", { name: "Changes" }).getByRole("link", { name: "LLM slower" }).click();
  await expect(panel(page, "Answer")).toContainText("The likely cause is “Version: 2.0.0”.");
  await page.getByRole("link", { name: "Example turn" }).click();
  await expect(page).toHaveURL(/\/turn\/.*id=/);
  await expect(page.getByRole("main")).toContainText(/1,3\d\d ms/);
});

test("a slow release is not held against the provider", async ({ page }) => {
  await page.setViewportSize({ width: 390, height: 800 });
  await page.goto(`${server.url}/providers/?${RANGE}`);
  await expect(panel(page, "Answer")).toContainText("No provider got worse in this range.");
  await expect(panel(page, "LLM").getByRole("row").last()).toContainText("No change360");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  await expectAccessible(page);
});

test("a lead compares two releases, then two periods", async ({ page }) => {
  await page.setViewportSize({ width: 390, height: 800 });
  // The pair that was picked for the reader goes into the address, and a filter that cannot apply leaves it.
  const named = /Z&_by=version&_baseline=1.9.0&_candidate=2.0.0$/;
  await page.goto(`${server.url}/compare/?${RANGE}`);
  await expect(page).toHaveURL(named);
  await page.goto(`${page.url()}&version=1.9.0`);
  await expect(page).toHaveURL(named);
  const row = (name: string) =>
    page.getByRole("row").filter({ has: page.getByRole("button", { name: `About ${name}` }) });
  await expect(panel(page, "Answer")).toContainText("“Version: 2.0.0” is slower than “1.9.0”, in LLM.");
  await expect(row("Latency P50")).toContainText(/\+(89|90|91)\d ms.*Worse/);
  await expect(row("Accuracy")).toContainText("No significant difference");
  await page.getByRole("button", { name: /^Show all/ }).click();
  await expect(page.getByText(/^Not reported by either group:.*TTS P50.*Cost per turn/)).toBeVisible();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  await expectAccessible(page);

  await page.getByRole("button", { name: "Swap" }).click();
  await page.reload();
  await expect(row("Latency P50")).toContainText("Better");

  await page.getByRole("button", { name: "This period and the last" }).click();
  await expect(panel(page, "Answer")).toContainText("The baseline has no turns.");
  await page.getByLabel("or one that starts at").fill("2026-12-01T08:30");
  await page.getByRole("button", { name: "Compare", exact: true }).click();
  await expect(panel(page, "Differences")).toContainText("180 turns in 60 calls");
});
