import { expect, test } from "@playwright/test";
import { joined } from "../pipeline/audio/pcm";
import { wavOf } from "../pipeline/audio/wav";
import { callerSpeech } from "../pipeline/engines/simulated/toy-voice";
import { expectAccessible } from "../testing/accessibility";
import { cleanUp, scratchFile, serve, start } from "../testing/command";

test.afterEach(cleanUp);

const silence = (ms: number) => new Int16Array(ms * 16);

async function openTalkPage(browser) {
  const server = await serve();
  const talk = await start(["talk", "--url", server.url], {}, "Talk");
  const page = await browser.newPage();
  await page.goto(talk.talkUrl);
  return { server, talk, page };
}

test("a spoken question gets an answer, which links to its turn", async ({ playwright, launchOptions }) => {
  const speech = joined([silence(3000), callerSpeech("Is there parking nearby?"), silence(500)]);
  const microphone = scratchFile("microphone.wav", wavOf(speech));
  const flags = [
    "--use-fake-ui-for-media-stream",
    "--use-fake-device-for-media-stream",
    `--use-file-for-fake-audio-capture=${microphone}%noloop`,
  ];
  const browser = await playwright.chromium.launch({ ...launchOptions, args: [...launchOptions.args, ...flags] });
  const context = await browser.newContext();
  const { server, talk, page } = await openTalkPage(context);
  await page.getByRole("button", { name: "Start the call" }).click();

  const card = page.getByRole("listitem").filter({ hasText: "Is there parking nearby?" });
  await expect(card).toContainText("It is right behind the shop.");
  await expect(card).toContainText("You waited");
  const waitMs = Number(/You waited ([\d,]+) ms/.exec(await card.innerText())[1].replace(",", ""));
  await expect
    .poll(async () => (await server.allTurns()).filter((turn) => turn.initiator === "user"))
    .toMatchObject([{ latencyMs: waitMs, latencyBasis: "client", warnings: [] }]);
  await expectAccessible(page);

  const [turnPage] = await Promise.all([context.waitForEvent("page"), card.getByRole("link").click()]);
  await expect(turnPage.getByText(`${waitMs.toLocaleString("en-US")} ms`).first()).toBeVisible();

  await talk.stop();
  await expect(page.getByRole("alert")).toContainText("cannot be reached");
  await browser.close();
});

test("the page says so when there is no microphone to use", async ({ context }) => {
  const { page } = await openTalkPage(context);
  await page.getByRole("button", { name: "Start the call" }).click();
  await expect(page.getByRole("alert")).toContainText("microphone");
  await expect(page.getByRole("button", { name: "Start the call" })).toBeEnabled();
});
