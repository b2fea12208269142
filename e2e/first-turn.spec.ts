import { expect, test, type Page } from "@playwright/test";
import { encodeJson } from "../lib/otlp/encode";
import { expectAccessible } from "../testing/accessibility";
import { cleanUp, serve } from "../testing/command";
import { exportFiles, fixture } from "../testing/fixtures";
import { span, turn } from "../testing/kit-spans";
import { checkFigures } from "./linked-figures";
import { group, open, panel } from "./locators";

test.afterEach(cleanUp);

const SAMPLE = fixture("kit/conversation.otlp.json");
const STAGES = "Each stage against its budget";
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

  for (const path of ["/slos/", "/alerts/", "/gpu/", "/sources/", "/turn/"]) {
    await page.goto(server.url + path);
    await expect(panel(page, "Set-up").getByRole("link")).toHaveAttribute("href", "/connect/");
  }
  for (const path of ["/compare/", "/turns/", "/"]) {
    await page.goto(server.url + path);
    await expect(page.getByRole("heading", { name: "Connect your agent" })).toBeVisible();
  }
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
  await expect(group(page, "P99")).toContainText(/38,426 ms.*slowest of only 16 turns/);
  await expect(group(page, "Turn-taking accuracy")).toContainText("72.2%");
  await expect(group(page, "Barge-in rate")).toContainText("5.6%");
  await expect(panel(page, "P99 by stage")).toContainText("No budget is set.");
  await expect(page.locator("main .bad")).toHaveCount(0);
  await page.getByLabel("Budget", { exact: true }).selectOption("default");
  await expect(panel(page, "Latency")).toContainText("Budget 500 ms");
  await expect(page.getByText("Simulated data")).toBeHidden();
  await expectAccessible(page);

  await page.getByRole("link", { name: "Where the time goes" }).click();
  await expect(page.getByText("The worst stage is LLM: 37,904 ms")).toBeVisible();
  await expect(cells(page, STAGES, /^ASR/)).toContainText(["100", "121", "1,025", "1,025", "14"]);

  await open(page, "Calls", "Turns");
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
  const offer = group(page, "Suggested budget");
  const p95 = (await server.get("summary?service=bike-shop-agent")).latencyMs.p95;
  await offer.getByRole("button", { name: /^Try/ }).click();
  const totalMs = Number(new URL(page.url()).searchParams.get("budget"));
  expect(totalMs - p95).toBeGreaterThanOrEqual(0);
  expect(totalMs - p95).toBeLessThan(500);
  await offer.getByRole("button", { name: /^Set it/ }).click();
  await expect(offer).toBeHidden();
  await expect(group(page, "Over budget")).toContainText(`over ${totalMs.toLocaleString("en-US")} ms`);
  await page.getByLabel("Budget", { exact: true }).selectOption("telephony");
  await expect(page).toHaveURL(/service=bike-shop-agent&budget=telephony/);
  await page.reload();
  await expect(group(page, "Over budget")).toContainText(/3 of \d+ over 1,500 ms/);
  await expect(group(page, "Queue P95")).toBeHidden();
  await page.getByRole("button", { name: /notes? on this data/ }).click();
  await expect(page.getByText("Upgrade pipecat-ai")).toBeVisible();
  await page.keyboard.press("Escape");

  await open(page, "Latency");
  await expect(panel(page, STAGES)).toContainText(/Not reported: .*Playout/);
  await page.getByRole("button", { name: "About This answer" }).click();
  await expect(page.getByText("from the VAD's silence wait")).toBeVisible();
  await page.keyboard.press("Escape");
  await open(page, "GPU queueing");
  await expect(page.getByRole("heading", { level: 2 })).toHaveText([
    "Read your engine's metrics",
    "Get each turn's queue time",
  ]);

  // The sample has every shape of turn, such as negative gaps and early commits.
  expect(await checkFigures(page, server, "from=2020-01-01T00:00:00Z&to=2030-01-01T00:00:00Z")).toBeGreaterThan(50);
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
