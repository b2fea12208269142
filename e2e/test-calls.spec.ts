import { expect, test } from "@playwright/test";
import { encodeJson } from "../lib/otlp/encode";
import { TEST_CALL_ID_PREFIX } from "../lib/test-calls/marking";
import { cleanUp, serve } from "../testing/command";
import { turn } from "../testing/kit-spans";
import { panel } from "./locators";

test.afterEach(cleanUp);

test("a server with only test calls leads to them", async ({ page }) => {
  const server = await serve();
  const callSid = `CA${TEST_CALL_ID_PREFIX}`.padEnd(34, "0");
  await server.post(encodeJson(turn({ audio: [500, 1500], attributes: { "gen_ai.conversation.id": callSid } })));
  await server.built();

  await page.goto(`${server.url}/conversations/`);
  await panel(page, "Test calls").getByRole("link", { name: "Show test calls" }).click();
  await expect(page.getByRole("row").filter({ hasText: callSid.slice(0, 8) })).toHaveCount(1);
  await expect(panel(page, "Test calls")).toBeHidden();
});
