import { expect, test } from "@playwright/test";
import { expectAccessible } from "../testing/accessibility";
import { cleanUp, serve, turnscope } from "../testing/command";
import { fixture, readJson } from "../testing/fixtures";

test.afterEach(cleanUp);

const CALL = "pipecat/recorded-a-tools";

test("a recording joins its call, is drawn under the lanes, and plays in step", async ({ page }) => {
  const server = await serve();
  await server.postFile(fixture(CALL, "spans.pb"));
  await server.built();
  const traced = await server.allTurns();
  const join = (name: string) =>
    turnscope("import", fixture(name, "audio.ogg"), "--conversation", "a-tools", "--url", server.url);

  expect((await join("livekit/recorded-l-fail")).stderr).toContain("does not fit the conversation a-tools");
  await server.built();
  expect(await server.allTurns()).toEqual(traced);
  expect((await join(CALL)).stderr).toContain("to 4 turns");
  await server.built();

  await page.goto(`${server.url}/conversation/?id=a-tools`);
  await expect(page.getByRole("img", { name: "The recording's loudness" })).toHaveCount(2);
  await page.getByLabel("To hear it").setInputFiles(fixture(CALL, "audio.ogg"));
  await expect(page.getByRole("group", { name: "Recording offset" })).toBeHidden();
  await page.getByRole("button", { name: /^Turn 3: 3,8\d\d ms/ }).click();
  await expect(page.getByRole("button", { name: "Pause" })).toBeVisible();
  await page.keyboard.press("p");
  const { recordingStart, utterances } = readJson(fixture(CALL, "truth.json"));
  const playedMs = await page.locator("audio").evaluate((audio: HTMLAudioElement) => 1000 * audio.currentTime);
  expect(playedMs).toBeGreaterThan(utterances[2].start - recordingStart - 700);
  expect(playedMs).toBeLessThan(utterances[2].end - recordingStart + 3000);
  await expectAccessible(page);

  const unseen = utterances.map(
    ({ heardAfterMs: [ms] }, place) => ms - traced.find(({ index }) => index === place + 1).latencyMs,
  );
  const { services } = await server.get("sources");
  expect(services[0].timedTwice).toBe(4);
  expect(Math.abs(services[0].unseenMs - unseen.sort((a, b) => a - b)[1])).toBeLessThan(20);
  await page.goto(`${server.url}/sources/?from=2026-12-30T00:00:00Z&to=2026-12-31T00:00:00Z`);
  await expect(page.getByText(/read \d+ ms shorter than recordings/)).toBeVisible();
});
