import { expect, test, type Page } from "@playwright/test";
import { encodeJson } from "../lib/otlp/encode";
import { expectAccessible } from "../testing/accessibility";
import { cleanUp, serve } from "../testing/command";
import { exportFiles, fixture } from "../testing/fixtures";
import { span, turn } from "../testing/kit-spans";
import { group, panel } from "./locators";

test.afterEach(cleanUp);

const SAMPLE = fixture("kit/conversation.otlp.json");
const STAGES = "How does each stage stand against its budget?";
const cells = (page: Page, title: string, name: RegExp) =>
  panel(page, title).getByRole("row", { name }).first().getByRole("cell");

// The figures are those of fixtures/kit/expected.json.
test("from an empty server, through one OTLP request, to a slow turn's waterfall", async ({ page }) => {
  const server = await serve();
  const trouble: string[] = [];
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on(
    "response",
    (response) => (response.status() >= 400 || !response.url().startsWith(server.url)) && trouble.push(response.url()),
  );

  await page.goto(server.url);
  await expect(page.getByRole("heading", { name: "Connect your agent" })).toBeVisible();
  await expect(page.getByText(`TURNSCOPE_URL=${server.url}`)).toBeVisible();
  for (const [source, code] of [
    ["Pipecat", "turnscope_agents.instrument(worker"],
    ["LiveKit (Python)", "turnscope_agents.instrument(session"],
    ["LiveKit (Node)", "provider.register()"],
    ["Kit", "startTurnscope"],
  ]) {
    await page.getByRole("button", { name: source, exact: true }).click();
    await expect(page.getByRole("group", { name: "Code" })).toContainText(code);
  }
  await expectAccessible(page);
  await server.post(encodeJson([span("GET /cart", 0, 5)]));
  await expect(page.getByText("Found GET /cart (1)")).toBeVisible();

  await server.postFile(SAMPLE);
  await expect(group(page, "P50")).toContainText("731 ms");
  await expect(group(page, "P95")).toContainText("38,426 ms");
  await expect(group(page, "P99")).toContainText(/38,426 ms.*the slowest of only 16 turns/);
  await expect(group(page, "Turn-taking accuracy")).toContainText("72.2%");
  await expect(group(page, "Barge-in rate")).toContainText("5.6%");
  await expect(panel(page, "Latency over time")).toContainText("Budget 500 ms");
  await expect(panel(page, "Latency over time").locator(".recharts-line-curve")).toHaveCount(3);
  await expect(page.getByText("Simulated data")).toBeHidden();
  await expectAccessible(page);

  await page.getByRole("link", { name: "Where the time goes" }).click();
  await expect(page.getByText("The worst stage is LLM: 37,904 ms")).toBeVisible();
  await expect(cells(page, STAGES, /^ASR/)).toContainText(["100", "121", "1,025", "1,025", "14"]);

  await page.getByRole("link", { name: "Turns", exact: true }).click();
  await expect(panel(page, "Highest latency first").getByRole("rowheader")).toContainText([
    "38,426 ms",
    "1,507 ms",
    "1,503 ms",
    "1,010 ms",
  ]);
  await expectAccessible(page);

  await page.getByRole("link", { name: "1,503 ms" }).click();
  await expect(page.getByText("ASR took 1,025 ms of that")).toBeVisible();
  await page.reload();
  await expect(panel(page, "Waterfall").getByRole("row")).toContainText([
    /User speaks 2,676 ms/,
    /ASR.*1,025 ms/,
    /LLM.*281 ms/,
    /TTS.*196 ms/,
    /Agent speaks 2,500 ms/,
  ]);
  const boxOf = async (lane: RegExp) =>
    (await panel(page, "Waterfall").getByRole("row", { name: lane }).locator("[title]").last().boundingBox()) ?? {
      x: NaN,
      width: NaN,
    };
  const [speech, audio] = [await boxOf(/^User speaks/), await boxOf(/^Agent speaks/)];
  expect((2500 * (audio.x - speech.x - speech.width)) / audio.width).toBeCloseTo(1503, -1);
  await expectAccessible(page);

  await page.getByRole("link", { name: "Next turn" }).click();
  await expect(group(page, "Latency")).toContainText("1,010 ms");
  expect(trouble).toEqual([]);
});

test("filters live in the URL, and what a source cannot tell reads as not reported", async ({ page }) => {
  const server = await serve();
  for (const file of [SAMPLE, ...exportFiles("pipecat/A-on-v1.1.0")]) await server.postFile(file);
  await server.built();
  await page.goto(`${server.url}/?range=all`);
  await page.getByLabel("Service", { exact: true }).selectOption("bike-shop-agent");
  await page.getByRole("button", { name: "Use the nearest budget: 1,500 ms" }).click();
  await expect(page).toHaveURL(/service=bike-shop-agent&budget=telephony/);
  await page.reload();
  await expect(group(page, "Over budget")).toContainText("3 turns over 1,500 ms");
  await expect(group(page, "Queue P95")).toContainText("not reported");
  await expect(page.getByText("Upgrade pipecat-ai")).toBeVisible();

  await page.getByRole("link", { name: "Latency budget" }).click();
  await expect(cells(page, STAGES, /^Playout/).nth(1)).toHaveText("not reported");
  await expect(page.getByText("from the voice detector's silence wait")).toBeVisible();

  await page.goBack();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Overview");
  await group(page, "Errors").getByRole("link", { name: "0 unanswered" }).click();
  await expect(page.getByText("No turns match")).toBeVisible();
  await page.getByLabel("Service", { exact: true }).selectOption("support");
  await expect(page.getByRole("link", { name: "2,639 ms" })).toBeVisible();
});

test("text from spans stays text, and refusals and outages are shown", async ({ page }) => {
  const server = await serve();
  const markup = '<img src=x onerror="document.title=1"> & ?a=b#c';
  const [parent] = turn({ audio: [300, 900], attributes: { "gen_ai.conversation.id": markup } });
  await server.post(
    encodeJson([
      { ...parent, resource: { "service.name": markup } },
      { ...parent, spanId: "bad" },
    ]),
  );
  await page.goto(`${server.url}/turns/?range=all`);
  await expect(page.getByText("1 span rejected as invalid")).toBeVisible();

  await expect(async () => {
    await page.reload();
    await page.getByRole("link", { name: markup }).click({ timeout: 3000 });
  }).toPass();
  await panel(page, "Turns").getByRole("link", { name: "300 ms" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(`Turn 0 of ${markup}`);
  await expect(page.locator("img")).toHaveCount(0);

  await server.stop();
  await expect(page.getByText("Turnscope cannot be reached")).toContainText("may be out of date");
});

test("a turn's page names what a silence in the answer waited for", async ({ page }) => {
  const server = await serve();
  for (const file of exportFiles("pipecat/edge")) await server.postFile(file);
  await page.goto(`${server.url}/nope`);
  await expect(page.getByText("There is no such page")).toBeVisible();
  await server.built();
  expect(await server.allTurns("outcome=dead_air")).toHaveLength(2);
  await page.goto(`${server.url}/turn/?id=${(await server.allTurns("outcome=dead_air"))[1].id}`);
  await expect(page.getByText(/fell silent for 4,1\d\d ms, while Tool took 4,50\d ms/)).toBeVisible();
});
