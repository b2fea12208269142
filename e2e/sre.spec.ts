import { expect, test } from "@playwright/test";
import { expectAccessible } from "../testing/accessibility";
import { cleanUp, scratchFile, scratchFolder, serve } from "../testing/command";
import { calls, MINUTE, send } from "../testing/recent-calls";
import { group, open, panel, pointIn } from "./locators";

test.afterEach(cleanUp);
test.use({ hasTouch: true });

test("an SRE sees trouble come on the wall, picks out the slow turns, and changes the budget", async ({ page }) => {
  const config = scratchFile("t.yaml", "services: { support: { budget: cascade, sampleRate: 0.5 } }");
  const server = await serve(scratchFolder(), "--config", config);
  const lately = { service: "support", atMs: Date.now() - 5000 };
  await send(server, calls(70, MINUTE / 2, { ...lately, latencyMs: 400 }));
  const now = page.getByRole("region", { name: "Now" });

  await test.step("the wall is calm, then names what is wrong with no reload", async () => {
    await page.goto(`${server.url}/?range=15m`);
    await expect(now).toContainText("Nothing stands out now");
    await expect(group(page, "P95")).toContainText("was 400 ms");
    await expect(group(page, "Queue P95")).toBeHidden();
    await expect(group(page, "Turns per minute")).toContainText("support sends 50.0% of its calls");
    await page.getByRole("button", { name: "Wall mode" }).click();
    await expect(page.getByRole("navigation", { name: "Views" })).toBeHidden();

    await send(server, calls(6, 1000, { ...lately, atMs: Date.now() - 4000, latencyMs: 1300, isOver: false }));
    await expect(now).toContainText(/support was over its 800 ms budget in 6 of \d+ turns.*LLM/);
    await page.getByRole("button", { name: "Leave wall mode" }).click();
    await expect(now.getByRole("link", { name: "Why slow?" })).toHaveAttribute("href", /^\/why\/.*_from=.*_minMs=801/);
    await expect(group(page, "Turns per minute")).toContainText("12 calls in progress");
    await expect(group(page, "P95")).toContainText("1,300 ms▲ from 400 ms");
    await expectAccessible(page);
  });

  await test.step("the heatmap is brushed by mouse, keys and finger", async () => {
    await open(page, "Latency");
    await expect(page.getByRole("heading", { level: 1 })).toHaveText("Latency budget");
    await page.getByLabel("Time range").selectOption("1h");
    await expect(group(page, "Under 500 ms")).toContainText("70 of 76 turns");
    const heatmap = page.getByRole("application", { name: "Turns by time and latency" });
    await heatmap.scrollIntoViewIfNeeded();
    const { x, y, width, height } = await heatmap.boundingBox();
    // Ten bands, from 250 ms up.
    await page.mouse.move(x + width * 0.8, y + height * 0.35);
    await page.mouse.down();
    await page.mouse.move(x + width - 1, y + 1);
    await expect(heatmap).toContainText(/taking 1,000 ms or moreTurns6$/);
    await page.mouse.up();
    await expect(group(page, "Selection")).toContainText("taking 1,000 ms or more");

    await heatmap.press("Escape");
    await expect(group(page, "Selection")).toBeHidden();
    for (const key of ["PageDown", "ArrowUp", "Shift+ArrowUp", "Shift+Home", "Enter"]) await heatmap.press(key);
    await expect(page).toHaveURL(/_minMs=320&_maxMs=500/);

    const touch = await page.context().newCDPSession(page);
    const box = await heatmap.boundingBox();
    for (const [type, down] of [
      ["touchStart", 0.15],
      ["touchMove", 0.45],
    ] as const) {
      const touchPoints = [{ x: box.x + box.width * down, y: box.y + box.height * down }];
      await touch.send("Input.dispatchTouchEvent", { type, touchPoints });
    }
    await touch.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    await expect(page).toHaveURL(/_minMs=800&_maxMs=2000/);
  });

  await test.step("a budget is edited, and taken back", async () => {
    await page.getByRole("button", { name: "Edit the budget of support" }).click();
    const form = page.getByRole("form", { name: "Budget of support" });
    await form.getByLabel("LLM", { exact: true }).fill("1300");
    await expect(form).toContainText("The stages add up to 1,050 ms more than the total");
    await expect(form.getByRole("button", { name: "Save" })).toBeDisabled();
    await form.getByLabel("Total").fill("2000");
    await expectAccessible(page);
    await form.getByLabel("Total").press("Enter");
    await expect(form).toBeHidden();
    await expect(panel(page, "Budgets")).toContainText(/2,000 ms edited.*0\.0%/);

    await page.getByRole("button", { name: "Edit the budget of support" }).click();
    // A form that waited for the slowest panel would close, and change the URL, after the user had moved on.
    await page.route("**/api/v1/heatmap?*", () => undefined);
    await form.getByRole("button", { name: "Go back to the file's 800 ms" }).click();
    await expect(form).toBeHidden();
    await page.unrouteAll();
    await expect(panel(page, "Budgets")).toContainText(/800 ms from the file.*7\.9%/);
  });

  await test.step("an outage, a service gone silent and a lost server never read as healthy", async () => {
    await page.getByRole("button", { name: "Clear" }).click();
    await open(page, "Overview");
    await send(
      server,
      calls(3, 1000, { service: "billing", atMs: Date.now() - 4000, latencyMs: null }),
      calls(20, 10_000, { service: "sales", atMs: Date.now() - 10.5 * MINUTE, latencyMs: 300 }),
    );
    await expect(now).toContainText("billing gave no answer to 3 of 3 turns");
    await expect(now).toContainText("Data from sales has stopped");
    await server.stop();
    await expect(now).toContainText("could not be fetched");
  });
});

test("a link shows later what its sender saw, and a chart is selected by finger and keys", async ({
  page,
  browser,
}) => {
  const server = await serve();
  const atMs = Math.floor(Date.now() / MINUTE) * MINUTE - MINUTE;
  await send(
    server,
    calls(13, MINUTE, { service: "support", atMs, latencyMs: 400 }),
    calls(1, 0, { service: "", atMs, latencyMs: 900 }),
  );
  await page.goto(`${server.url}/?range=15m`);
  const chart = panel(page, "Latency").getByRole("application");
  const selected = (name: string) => Date.parse(new URL(page.url()).searchParams.get(name));

  await test.step("a tap selects the point under it, and the keys a stretch", async () => {
    await page.touchscreen.tap(...(await pointIn(chart, 0.8)));
    await expect(group(page, "Selection")).toBeVisible();
    await page.touchscreen.tap(...(await pointIn(chart, 0.2)));
    // The axis begins at the first turn.
    const firstMs = atMs - 12 * MINUTE;
    await expect.poll(() => (selected("_from") - firstMs) / (selected("to") - firstMs)).toBeCloseTo(0.2, 1);
    const [fromMs, bucketMs] = [selected("_from"), selected("_to") - selected("_from")];
    for (const key of ["Shift+ArrowRight", "Shift+ArrowRight", "Enter"]) await chart.press(key);
    await expect.poll(() => [selected("_from"), selected("_to")]).toEqual([fromMs, fromMs + 3 * bucketMs]);
  });

  await test.step("another time zone leaves the range where it is", async () => {
    const before = ["from", "to", "_from"].map(selected);
    await page.getByRole("button", { name: "Exact times and time zone" }).click();
    await page.getByLabel("Time zone", { exact: true }).selectOption("Europe/Kyiv");
    await page.getByLabel("Time zone", { exact: true }).selectOption("Asia/Kolkata");
    await page.getByRole("button", { name: "Apply" }).click();
    await expect(group(page, "Selection")).toContainText("GMT+5:30");
    expect(["from", "to", "_from"].map(selected)).toEqual(before);
    await page.getByRole("button", { name: "Clear" }).click();
    await expect(page.getByLabel("Time range")).toHaveValue("15m");
  });

  await test.step("a copied link shows the same an hour later", async () => {
    await expect(group(page, "P99")).toContainText("14 turns");
    await page.getByRole("button", { name: "Copy link" }).click();
    const colleague = await browser.newPage();
    await colleague.clock.setSystemTime(Date.now() + 60 * MINUTE);
    await colleague.goto(await page.getByLabel("Link", { exact: true }).inputValue());
    await expect(group(colleague, "P99")).toContainText(/900 ms.*14 turns/);
    await colleague.close();
  });

  await test.step("old figures are marked until the new ones come, and an unnamed service is a filter that shows", async () => {
    let release: () => void;
    const released = new Promise<void>((resolve) => (release = resolve));
    await page.route("**/api/v1/overview?service=*", (route) => released.then(() => route.continue()));
    await page.evaluate(() => history.pushState(null, "", "/?range=15m&service="));
    await expect(page.locator("[aria-busy=true]").getByRole("group", { name: "P99", exact: true })).toContainText(
      "14 turns",
    );
    release();
    await expect(group(page, "P99")).toContainText("only 1 turn");
    await expect(page.getByLabel("Service", { exact: true }).locator(":checked")).toHaveText("Unnamed service");
  });
});
