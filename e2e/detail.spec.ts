import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { expect, test, type Page } from "@playwright/test";
import { encodeJson } from "../lib/otlp/encode";
import { decodeJson } from "../lib/otlp/request";
import { wavOf } from "../pipeline/audio/wav";
import { byteRange } from "../pipeline/byte-range";
import { expectAccessible } from "../testing/accessibility";
import { cleanUp, scratchFile, scratchFolder, serve } from "../testing/command";
import { request, span, TRACE_ID, turn } from "../testing/kit-spans";

const ID = "call 7/ä?#";
const attributes = { "gen_ai.conversation.id": ID };
const SPANS = [
  span("voice.conversation", -2000, 28_000, { attributes }),
  ...turn({ audio: [300, 4000], attributes }),
  ...turn(
    { speech: [9000, 10_000], audio: [11_000, 26_000], attributes },
    request("llm", 10_000, 10_900, { "voice.queue_ms": 600, prompt: "private" }),
    request("tts", 10_900, 11_000, { "voice.tts.text": "We open at nine." }),
  ),
];
const WAV = wavOf(new Int16Array(30 * 16_000));

const asked: string[] = [];
let [isStored, hasRanges] = [true, true];
const recordings = createServer(({ url, headers }, response) => {
  asked.push(url);
  const reply = hasRanges
    ? byteRange(WAV, headers.range)
    : { status: 200, headers: { "content-length": WAV.length }, body: WAV };
  if (isStored)
    response
      .writeHead(reply.status, { ...reply.headers, "content-type": "audio/wav", "cache-control": "no-store" })
      .end(reply.body);
  else response.writeHead(404).end();
});
test.afterEach(async () => {
  recordings.close().closeAllConnections();
  await cleanUp();
});

const seconds = (page: Page) => page.locator("audio").evaluate((audio: HTMLAudioElement) => audio.currentTime);
const cursorPercent = (page: Page) =>
  page
    .locator("[data-cursor]")
    .first()
    .evaluate((cursor) => parseFloat(cursor.style.left));

test("a conversation is heard turn by turn, and a turn is opened and stepped from", async ({ page }) => {
  await new Promise<void>((resolve) => recordings.listen(0, "127.0.0.1", resolve));
  const recordingUrl = `http://127.0.0.1:${recordings.address().port}/{conversationId}.wav`;
  const settings = {
    services: { support: { recordingUrl, budget: "default" } },
    content: { keep: ["voice.tts.text"] },
  };
  const server = await serve(scratchFolder(), "--config", scratchFile("turnscope.json", JSON.stringify(settings)));
  const heading = page.getByRole("heading", { level: 1 });

  await page.goto(`${server.url}/turn/?id=${TRACE_ID}-${SPANS[1].spanId}`);
  await expect(heading).toHaveText("This turn is not here yet");
  await server.post(encodeJson(SPANS));
  await heading.getByRole("link", { name: ID }).click();
  await expect(page.getByText("1 of 2 measured answers went over the 500 ms budget")).toBeVisible();
  expect(asked).toEqual([]);

  isStored = false;
  await page.getByRole("button", { name: "Turn 0: 300 ms" }).click();
  await expect(page.getByText("The recording could not be loaded")).toBeVisible();
  isStored = true;

  // The user speaks 11 s into the call, and playing begins a moment before.
  await page.getByRole("button", { name: "Turn 1: 1,000 ms" }).click();
  expect(await seconds(page)).toBeGreaterThanOrEqual(10.69);
  await expect.poll(() => cursorPercent(page)).toBeGreaterThan((100 * 11) / 30);
  await page.keyboard.press("p");
  await expect(page.getByRole("button", { name: "Play the call" })).toBeVisible();
  expect(new Set(asked)).toEqual(new Set([`/${encodeURIComponent(ID)}.wav`]));
  await page.getByRole("button", { name: "Raise the offset" }).click();
  await expect.poll(async () => 0.3 * (await cursorPercent(page)) - (await seconds(page))).toBeCloseTo(0.1, 2);
  await expectAccessible(page);

  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Export as OTLP JSON").click()]);
  expect(decodeJson(readFileSync(await download.path(), "utf8")).spans).toHaveLength(SPANS.length);

  await page.getByRole("link", { name: "Open this turn" }).click();
  await expect(heading).toHaveText(`Turn 1 of ${ID}`);
  await expect(page.getByText(/LLM took 900 ms of that.*it queued for 600 ms/)).toBeVisible();
  await expect(page.getByRole("row", { name: /^Queue/ })).toContainText("600 ms");
  await expect(page.getByRole("region", { name: "Transcript" })).toContainText("We open at nine.");
  await expect(page.getByRole("row", { name: /^Latency/ }).getByRole("cell")).toContainText(["1,000", "500", "300"]);
  await expect(page.getByLabel("Offset in milliseconds")).toHaveValue("100");
  await page.getByRole("button", { name: /^LLM.*on the critical path/ }).click();
  await expect(page.getByText("Removed as possible content: prompt")).toBeVisible();
  await page.getByRole("button", { name: "Play this turn" }).click();
  await expect.poll(() => cursorPercent(page)).toBeGreaterThan(3);
  await page.keyboard.press("p");
  const pausedAt = await seconds(page);
  await page.keyboard.press("p");
  expect(await seconds(page), "it resumes").toBeGreaterThanOrEqual(pausedAt - 0.001);
  await expectAccessible(page);

  await page.keyboard.press("ArrowLeft");
  await expect(heading).toHaveText(`Turn 0 of ${ID}`);
  await expect(page.locator("audio")).toHaveJSProperty("paused", true);
  await page.keyboard.press("j");
  await expect(heading).toHaveText(`Turn 1 of ${ID}`);

  hasRanges = false;
  await page.reload();
  await page.getByRole("button", { name: "Play this turn" }).click();
  await expect(page.getByText("does not support Range requests")).toBeVisible();
  await expect(page.locator("audio")).toHaveJSProperty("paused", true);

  await page.goto(`${page.url()}&range=15m`);
  await page.getByRole("link", { name: "Service support" }).click();
  await expect(page.getByRole("rowheader"), "a list with this old turn in it").toHaveText(["1,000 ms", "300 ms"]);
});
