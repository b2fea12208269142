import { expect, test } from "@playwright/test";
import { expectAccessible } from "../testing/accessibility";
import { cleanUp, scratchFile, scratchFolder, serve } from "../testing/command";
import { postWebhook, SECRET, WEBHOOKS } from "../testing/platforms";

test.afterEach(cleanUp);

test("signed webhooks put a hosted line's P99 on screen", async ({ page }) => {
  const platforms = ["retell", "vapi"].map((type) => ({ name: `${type}-line`, type, secret: SECRET }));
  const server = await serve(scratchFolder(), "--config", scratchFile("turnscope.json", JSON.stringify({ platforms })));
  await page.goto(server.url);
  await page.getByRole("button", { name: "Retell" }).click();
  await expect(page.getByText("type: retell")).toBeVisible();
  await expectAccessible(page);

  // 200 waits from 1,001 to 1,200 ms, of which the 198th is the P99.
  for (let call = 0; call < 10; call++) {
    const waitsMs = Array.from({ length: 20 }, (_, turn) => 1001 + 20 * call + turn);
    await postWebhook(server.url, "retell", WEBHOOKS.retell.event(`call-${call}`, Date.now() - 600_000, waitsMs));
  }
  await postWebhook(server.url, "vapi", WEBHOOKS.vapi.event("rough", Date.now() - 600_000, [900]));
  await server.built();
  await page.goto(`${server.url}/budget/?service=retell-line`);
  await expect(page.getByText("P99 is 1,198 ms.")).toBeVisible();

  await page.goto(`${server.url}/conversation/?id=rough`);
  await expect(page.getByText("Places in time are approximate")).toBeVisible();
  await expect(page.getByRole("button", { name: "Turn 1: 900 ms" })).toBeVisible();
});
