import { readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { encodeJson } from "../lib/otlp/encode";
import { expectAccessible } from "../testing/accessibility";
import { cleanUp, scratchFile, scratchFolder, serve } from "../testing/command";
import { callSpans, type CallPlan } from "../testing/customer-calls";

test.afterEach(cleanUp);

const CONFIG =
  "dimensions: { customer: app.customer }\nlookupKeys: [app.phone]\nservices: { sales: { budget: telephony }, support: { budget: default } }";
const HOUR = 3_600_000;

async function serving(...calls: CallPlan[]) {
  const server = await serve(scratchFolder(), "--config", scratchFile("t.yaml", CONFIG));
  const send = async (...more: CallPlan[]) => {
    await server.post(encodeJson(more.flatMap(callSpans)));
    await server.built();
  };
  await send(...calls);
  return { url: server.url, send };
}

test("support finds a customer's call by phone number and local time, and exports it", async ({ page }) => {
  const attributes = {
    "app.phone": "sip:+442079460958@pbx.example",
    "app.customer": "Zoë",
    "voice.end_reason": "hung_up",
  };
  // 19:00 UTC is 14:00 in New York.
  const { url, send } = await serving(
    { id: "that-call", trace: "a1", atMs: 10 * HOUR + 1000, latencies: [400, null, 2500], attributes },
    { id: "her-morning-call", trace: "a2", atMs: 5 * HOUR, latencies: [450], attributes },
    { id: "someone-else", trace: "b1", atMs: 10 * HOUR, latencies: [3000] },
  );
  await page.goto(`${url}/conversations/?range=all`);
  const calls = page.getByRole("rowheader");
  await expect(calls).toHaveText(["that-call", "someone-else", "her-morning-call"]);

  await page.getByRole("searchbox").fill("+44 20 7946 0958");
  await page.getByLabel("Around").fill("2026-12-01T14:02");
  await page.getByLabel("Zone of that time").selectOption("America/New_York");
  await page.getByRole("button", { name: "Find" }).click();
  await expect(calls).toHaveText(["that-call"]);
  await page.reload();
  await expect(page.getByLabel("Around")).toHaveValue("2026-12-01T14:02");
  await expect(page.getByRole("cell")).toHaveText([
    "9,000 ms",
    "No answer",
    "Dec 1, 14:00:00 EST",
    /^0:\d\d$/,
    "3",
    "2",
    "hung_up",
    "support",
    "Zoë",
  ]);
  await expect(page.getByText("The time range hides 1 matching call.")).toBeVisible();
  await expect(page.getByRole("link", { name: /^Overview/ })).not.toHaveAttribute("href", /search/);
  await expectAccessible(page);

  const downloading = page.waitForEvent("download");
  await page.getByRole("link", { name: "Export CSV" }).click();
  const download = await downloading;
  expect(download.suggestedFilename()).toBe("conversations.csv");
  expect(
    readFileSync(await download.path(), "utf8")
      .trim()
      .split("\r\n")
      .slice(1),
  ).toEqual([expect.stringMatching(/^that-call,2026-12-01T19:00:00.000Z,2026-12-01 14:00:00,.*,Zoë,/)]);

  await page.getByRole("button", { name: "Search all time" }).click();
  await expect(calls).toHaveText(["that-call", "her-morning-call"]);
  await send({ id: "her-new-call", trace: "a3", atMs: 11 * HOUR, latencies: [300], attributes });
  await page.getByRole("button", { name: "Find" }).click();
  await expect(calls, "Find searches again").toHaveText(["that-call", "her-morning-call", "her-new-call"]);
  await page.getByRole("link", { name: "1 dead air, 1 unanswered" }).click();
  await expect(page.getByRole("rowheader")).toHaveText(["9,000 ms", "2,500 ms"]);
  await page.getByRole("searchbox").fill("+44 20 7946 0000");
  await page.keyboard.press("Enter");
  await expect(page.getByText("Nothing matches “+44 20 7946 0000” at any time")).toBeVisible();

  await page.keyboard.press("Control+k");
  await page.keyboard.type("+442079460958");
  await expect(page.getByRole("dialog").getByRole("option")).toContainText([
    "her-new-call",
    "that-call",
    "her-morning-call",
  ]);
  await expectAccessible(page);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Conversation her-new-call");
});

test("an engineer works through turns that hold still, each against its own service's budget", async ({ page }) => {
  const { url, send } = await serving(
    { id: "long", trace: "a1", atMs: 0, latencies: Array.from({ length: 60 }, (_, position) => 600 + position) },
    { id: "sale", trace: "b1", atMs: -HOUR, latencies: [1200], resource: { "service.name": "sales" } },
  );
  await page.goto(`${url}/turns/?range=all`);
  const waits = page.getByRole("rowheader");
  await expect(page.getByText("61 turns in 2 calls: 60 of 61 measured are over their service's budget.")).toBeVisible();
  await expect(page.getByRole("row", { name: /^1,200 ms/ })).toContainText("Within budget");
  await expect(page.getByRole("row", { name: /^659 ms/ })).toContainText("LLM 659 ms");

  await send({ id: "late", trace: "c1", atMs: HOUR, latencies: [1900] });
  await page.getByRole("button", { name: "Show more" }).click();
  await expect(waits).toHaveCount(61);
  await expect(waits.first()).toHaveText("1,200 ms");
  await page.getByRole("button", { name: "Refresh" }).click();
  await expect(waits.first()).toHaveText("1,900 ms");

  await page.getByLabel("Least latency").fill("659");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Time", exact: true }).click();
  await expect(waits).toHaveText(["1,900 ms", "659 ms", "1,200 ms"]);
  await page.getByLabel("Order").selectOption("queue");
  await expect(page.getByRole("cell", { name: "not reported" })).toHaveCount(3);
  await expectAccessible(page);
  await page.goBack();
  await expect(page.getByRole("heading", { name: "Newest first" })).toBeVisible();
});
