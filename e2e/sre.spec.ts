import { expect, test } from "@playwright/test";
import { expectAccessible } from "../testing/accessibility";
import { cleanUp, scratchFile, scratchFolder, serve } from "../testing/command";
import { calls, MINUTE, send } from "../testing/recent-calls";
import { group } from "./locators";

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
    await expect(group(page, "Queue P95")).toContainText("not reported");
    await expect(page.getByText("support sends 50.0% of its calls")).toBeVisible();

    await send(server, calls(6, 1000, { ...lately, atMs: Date.now() - 4000, latencyMs: 1300, isOver: false }));
    await expect(now).toContainText(/support was over its 800 ms budget in 6 of \d+ turns.*LLM/);
    await expect(now.getByRole("link", { name: "Why slow?" })).toHaveAttribute("href", /^\/why\/.*_from=.*_minMs=801/);
    await expect(group(page, "Calls in progress").getByRole("link")).toHaveText("12");
    await expect(group(page, "P95")).toContainText("1,300 ms▲ from 400 ms");
    await expectAccessible(page);
  });

  await test.step("the heatmap is brushed by mouse, keys and finger", async () => {
    await page.getByRole("link", { name: "Latency budget" }).click();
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
    await expect(page.getByText(/taking 1,000 ms or more: 6$/)).toBeVisible();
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
    await expect(page.getByText("0.0% of 76 measured turns went over the 2,000 ms budget")).toBeVisible();

    await page.getByRole("button", { name: "Edit the budget of support" }).click();
    // A form that waited for the slowest panel would close, and change the URL, after the user had moved on.
    await page.route("**/api/v1/heatmap?*", () => undefined);
    await form.getByRole("button", { name: "Go back to the file's 800 ms" }).click();
    await expect(form).toBeHidden();
    await page.unrouteAll();
    await expect(page.getByText("7.9% of 76 measured turns went over the 800 ms budget")).toBeVisible();
  });

  await test.step("an outage, a service gone silent and a lost server never read as healthy", async () => {
    await page.getByRole("link", { name: "Overview" }).click();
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
