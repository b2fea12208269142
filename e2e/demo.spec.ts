import { existsSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { expectAccessible } from "../testing/accessibility";
import { cleanUp, FREE_PORTS, start } from "../testing/command";
import { checkFigures } from "./linked-figures";
import { group, panel } from "./locators";

test.afterEach(cleanUp);

test("the demo opens on a day of simulated turns, goes on live, and leaves nothing behind", async ({ page }) => {
  test.slow();
  const startedAt = Date.now();
  const demo = await start(["demo", ...FREE_PORTS]);
  const openedAt = new Date().toISOString();
  expect((await demo.get("alerts")).alerts.map(({ evaluatedAt }) => evaluatedAt)).not.toContain(null);
  const history = await demo.allTurns(`to=${new Date(startedAt).toISOString()}`);
  expect(history.filter((turn) => turn.latencyMs !== null).length).toBeGreaterThanOrEqual(5000);
  expect(Math.ceil((startedAt - Date.parse(history[0].at)) / 1_800_000), "half hours").toBe(48);
  expect(
    history.filter(
      (turn) => turn.dimensions.simulated !== "true" || turn.answered === null || turn.warnings.length > 0,
    ),
  ).toEqual([]);
  expect(await demo.get("status")).toMatchObject({ simulated: true, problems: [] });
  expect((await demo.get("breakdown")).breakdown.worstStage).toBe("llm");
  const valuesOf = (dimension) => [...new Set(history.map((turn) => turn.dimensions[dimension]))].sort();
  expect(["tag.mode", "version", "region"].map(valuesOf)).toEqual([
    ["sequential", "speech-to-speech", "streaming"],
    ["1.4.0", "1.5.0", "1.5.1"],
    ["ap-south", "eu-west", "us-east"],
  ]);
  expect(Math.max(...history.map((turn) => turn.queueMs))).toBeGreaterThan(400);

  const queueing = await demo.get("queueing");
  expect(queueing.serving).toMatchObject({ pools: ["demo-llm"], link: "configured", gpuPools: ["demo-gpu"] });
  expect(queueing.verdict.cause).toBe("out_of_slots");
  // Fixed loads break at 27.5 calls: see docs/methods/capacity.md.
  const { breakingPoint } = queueing.capacity.looser ?? queueing.capacity;
  expect(Math.abs(breakingPoint / 27.5 - 1)).toBeLessThan(0.15);
  // As pipeline/simulation/demo.ts plants them, with the hours before now in which each lies.
  const { changes } = await demo.get(`changes?service=demo-support&to=${new Date(startedAt).toISOString()}`);
  const told = changes
    .toSorted((a, b) => a.from.localeCompare(b.from))
    .map(({ kind, stage, causes, from, to }) => {
      const middleMs = (Date.parse(from) + Date.parse(to)) / 2;
      return [kind, stage, ...causes.map(({ value }) => value), (startedAt - middleMs) / 3_600_000];
    });
  expect(told).toEqual([
    ["slower", "tool", "check_stock", expect.closeTo(20.25, 0)],
    ["slower", "transport", "ap-south", expect.closeTo(15.25, 0)],
    ["failing", "llm", "simulated-vllm", expect.closeTo(12, 0)],
    ["queueing", "llm", "simulated-vllm", expect.closeTo(9, 0)],
    ["slower", "llm", "1.5.0", expect.closeTo(4, 0)],
  ]);
  const { incidents } = await demo.get("incidents");
  expect(incidents.filter(({ cause }) => cause?.dimension?.value === "1.5.0")).not.toEqual([]);
  expect((await demo.get("alerts")).alerts.map(({ slo }) => slo)).toContain("support-latency");
  const live = async () =>
    (await demo.get(`queueing?from=${openedAt}`)).replicas.map(({ kind, state }) => [kind, state]);
  await expect.poll(live).toContainEqual(["vllm", "ready"]);

  await expect.poll(async () => (await demo.get(`summary?from=${openedAt}`)).latencyMs.count).toBeGreaterThan(0);
  await page.setViewportSize({ width: 1440, height: 900 });
  await page.goto(demo.url);
  await expect(page.getByText("Simulated data")).toBeVisible();
  await expect(group(page, "P99")).toContainText(/of \d,\d{3} turns/);
  await expect(page.getByRole("navigation", { name: "Changes" }).getByRole("link")).toHaveCount(5);
  await expect(panel(page, "SLOs").getByRole("rowheader")).toHaveCount(4);
  expect(await page.evaluate(() => document.documentElement.scrollHeight), "no scrolling").toBe(900);
  await expectAccessible(page);
  // On a slow machine the page rests for 10 s, and the count can be the same twice: old turns leave as new ones come.
  await expect(group(page, "P99")).not.toHaveText((await group(page, "P99").textContent()) ?? "", { timeout: 60_000 });

  await test.step("every linked figure opens the turns or calls that it counts", async () => {
    const range = `from=${history[0].at}&to=${new Date(startedAt - 600_000).toISOString()}`;
    expect(await checkFigures(page, demo, range, { isLive: true })).toBeGreaterThan(60);
  });

  await test.step("the turn that is offered first can be played", async () => {
    await page.goto(`${demo.url}/turns/`);
    await page.getByRole("rowheader").getByRole("link").first().click();
    await page.getByRole("button", { name: "Play this turn" }).click();
    await expect(page.locator("audio")).toHaveJSProperty("readyState", 4);
    await expect(page.getByRole("main").getByRole("alert")).toHaveCount(0);
  });
  expect(await demo.stop("SIGINT")).toBe(0);
  expect(existsSync(demo.directory)).toBe(false);
});
