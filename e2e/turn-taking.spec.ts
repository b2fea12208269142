import { expect, test } from "@playwright/test";
import { encodeJson } from "../lib/otlp/encode";
import { expectAccessible } from "../testing/accessibility";
import { cleanUp, serve, type Server } from "../testing/command";
import { exportFiles } from "../testing/fixtures";
import { PAUSING_CALLS } from "../testing/pausing-calls";
import { TURN_TAKING_CALLS } from "../testing/turn-taking-calls";
import { checkFigures } from "./linked-figures";
import { group, panel } from "./locators";

let server: Server;
test.beforeAll(async () => {
  server = await serve();
  for (const file of exportFiles("pipecat/A")) await server.postFile(file);
  await server.post(encodeJson(TURN_TAKING_CALLS));
  await server.built();
});
test.afterAll(cleanUp);

test("a lead sees what slow calls cost, and chooses an endpointing wait", async ({ page }) => {
  await page.goto(`${server.url}/turn-taking/?range=all&source=kit`);
  await expect(page.getByText("50.0% of 10 turns with a known outcome were clean.")).toBeVisible();
  await expect(group(page, "Unanswered").getByRole("link")).toHaveAttribute("href", /outcome=unanswered/);
  await expect(page.getByRole("row", { name: /^Feels natural/ })).toContainText("12.5%");

  const tiers = panel(page, "Calls by latency tier");
  await expect(tiers.getByRole("row", { name: /^300 to 500 ms/ })).toContainText("4.50");
  await tiers
    .getByRole("row", { name: /^Unanswered/ })
    .getByRole("link")
    .click();
  await expect(page.getByRole("rowheader")).toHaveText(["outage"]);
  await page.goBack();
  await tiers.getByRole("button", { name: "By slowest turn" }).click();
  await expect(tiers.getByRole("row", { name: /^800 to 1,500 ms/ })).toBeVisible();

  const wait = group(page, "Longer waits").getByRole("row", { name: /^500 ms/ });
  await expect(wait).toContainText("+256 ms");
  await wait.getByRole("link").click();
  await expect(group(page, "Turns")).toContainText("450 ms");
  await page.goBack();
  await expect(wait).toBeVisible();
  await expectAccessible(page);

  await panel(page, "Gaps").locator(".recharts-bar-rectangle path").nth(1).click();
  await expect(page).toHaveURL(/\/turns\/.*minLatencyMs=200&maxLatencyMs=300/);
});

test("a lead sees whom a shorter endpointing wait would cut off", async ({ page }) => {
  const pausing = await serve();
  await pausing.post(encodeJson(PAUSING_CALLS));
  await pausing.built();
  const wait = group(page, "Shorter waits").getByRole("row", { name: /^300 ms/ });

  await page.goto(`${pausing.url}/turn-taking/?range=all&service=untimed`);
  await expect(wait.getByRole("cell")).toHaveText(["50.0%", "66.7%", ""]);

  await page.goto(`${pausing.url}/turn-taking/?range=all&service=timed`);
  await expect(wait.getByRole("cell")).toHaveText(["167 to 200 ms", "50.0%", "66.7%", ""]);
  await expect(page.getByText("include the 16.7% of turns and 33.3% of calls that are cut off today")).toBeVisible();
  await expectAccessible(page);
  await wait.getByRole("link", { name: "50.0%" }).click();
  await expect(page.getByText("Paused for 300 ms or more, or was cut off")).toBeVisible();
  await checkFigures(page, pausing, "service=timed");
});

test("an engineer finds the strategy that is slow to fall silent, on a phone", async ({ page }) => {
  await page.setViewportSize({ width: 390, height: 800 });
  await page.goto(`${server.url}/barge-ins/?range=all&source=kit`);
  await expect(page.getByText("typically silent 400 ms after they began, over the 380 ms target")).toBeVisible();
  await expect(group(page, "False barge-in")).toContainText("0.0%");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  await expectAccessible(page);
  await page.getByRole("link", { name: "duck" }).click();
  await expect(group(page, "Turns")).toContainText("700 ms");

  await page.goto(`${server.url}/barge-ins/?range=all&source=pipecat`);
  await expect(group(page, "False barge-in")).toContainText("not reported");
  await page.goto(`${server.url}/barge-ins/?range=all&source=nobody`);
  await expect(page.getByText("No turns match")).toBeVisible();
});
