import { expect, test } from "@playwright/test";
import { expectAccessible } from "../testing/accessibility";
import { cleanUp, serve } from "../testing/command";
import { exportFiles } from "../testing/fixtures";

test.afterEach(cleanUp);

test("Sources says what a framework's spans leave out, and leads to its turns", async ({ page }) => {
  const server = await serve();
  for (const file of exportFiles("pipecat/A")) await server.postFile(file);
  await server.built();
  await page.goto(`${server.url}/sources/?range=all`);
  const row = (label: string) => page.getByRole("listitem").filter({ hasText: label });
  await expect(row("LLM time")).toContainText("100.0%");
  await expect(row("The caller's own wait")).toContainText(/0\.0%.*Callers wait longer than shown/);
  await expect(row("transcript")).toBeVisible();
  await expectAccessible(page);
  await page.getByRole("link", { name: /turns in \d+ call/ }).click();
  await expect(page).toHaveURL(/\/turns\/\?.*service=/);
});
