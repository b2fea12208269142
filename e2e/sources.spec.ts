import { expect, test } from "@playwright/test";
import { encodeJson } from "../lib/otlp/encode";
import { expectAccessible } from "../testing/accessibility";
import { cleanUp, serve } from "../testing/command";
import { exportFiles } from "../testing/fixtures";
import { ORIGIN_MS, turn } from "../testing/kit-spans";

test.afterEach(cleanUp);

test("Sources says what a framework's spans leave out, and leads to its turns", async ({ page }) => {
  const server = await serve();
  for (const file of exportFiles("pipecat/A")) await server.postFile(file);
  await server.built();
  await page.goto(`${server.url}/sources/?range=all`);
  const row = (label: string) => page.getByRole("row").filter({ hasText: label });
  await expect(row("LLM time")).toContainText("100.0%");
  await expect(row("Latency at the client")).toContainText(/Callers wait longer than shown.*0\.0%/);
  await expect(page.getByRole("listitem").filter({ hasText: "transcript" })).toBeVisible();
  await expect(page.getByRole("note", { name: "Instrumentation" })).toContainText(
    "Timed by the framework's own spans.",
  );
  await expectAccessible(page);
  await page.getByRole("link", { name: /^\d+ turns$/ }).click();
  await expect(page).toHaveURL(/\/turns\/\?.*service=/);
});

test("unmeasured turns are named beside the figures, with their reason", async ({ page }) => {
  const server = await serve();
  const nowMs = Date.now() - ORIGIN_MS;
  const spans = Array.from({ length: 10 }, (_, index) => {
    const at = nowMs - 100_000 + 5000 * index;
    return turn({ speech: [at, at + 1000], audio: [at + 1300, at + 2000] });
  }).flat();
  // The agent answered, and never said when the caller stopped.
  for (const span of spans.slice(3, 4)) span.events = span.events.filter(({ name }) => name !== "user.speech_end");
  await server.post(encodeJson(spans));
  await server.built();
  const [{ unmeasured: reason }] = await server.allTurns("unmeasured=true");
  const slo = { name: "fast", indicator: { type: "latency", thresholdMs: 800 }, objective: 0.9 };
  const headers = { "content-type": "application/json" };
  await fetch(`${server.url}/api/v1/slos`, { method: "POST", headers, body: JSON.stringify(slo) });
  const share = "1 of 10 utterances (10.0%)";

  await page.goto(`${server.url}/slo/?id=fast`);
  await expect(page.getByRole("region", { name: "Status" })).toContainText(/^Incomplete.*1 of 10 utterances/);
  await page.goto(server.url);
  await expect(page.getByRole("region", { name: "Now" })).toContainText(/^Unknown.*1 of 10 utterances/);
  await expect(page.getByRole("group", { name: "P99", exact: true })).toContainText("1 unmeasured");
  await expect(page.getByRole("region", { name: "These figures are incomplete" })).toContainText(reason);
  await expectAccessible(page);

  await page.goto(`${server.url}/sources/`);
  await expect(page.getByRole("row", { name: /^Latency/ }).first()).toContainText("90.0%");
  const notice = page.getByRole("region", { name: "Unmeasured turns of support" });
  await expect(notice).toContainText(share);
  await expect(notice).toContainText(`1 turn: ${reason}`);
  await notice.getByRole("link", { name: "See the turns" }).click();
  await page.getByRole("link", { name: "View", exact: true }).click();
  await expect(page.getByRole("region", { name: "Why it is unmeasured" })).toContainText(reason);
});
