import { expect, test, type Page } from "@playwright/test";
import { encodeJson } from "../lib/otlp/encode";
import { expectAccessible } from "../testing/accessibility";
import { cleanUp, scratchFile, scratchFolder, serve } from "../testing/command";
import { PRICED_CALLS, PRICES } from "../testing/priced-calls";
import { group, panel } from "./locators";

test.afterEach(cleanUp);

const row = (page: Page, title: string, name: RegExp) => panel(page, title).getByRole("row", { name });

// The figures are worked out in testing/priced-calls.ts.
test("a lead adds prices, finds where the money goes, and reaches the turns behind it", async ({ page }) => {
  const trouble: string[] = [];
  page.on("pageerror", (error) => trouble.push(error.message));
  const directory = scratchFolder();
  const unpriced = await serve(directory);
  await unpriced.post(encodeJson(PRICED_CALLS));
  await unpriced.built();

  await page.goto(`${unpriced.url}/cost/?range=all`);
  await expect(page.getByText("There is no price list yet")).toBeVisible();
  await expect(group(page, "Input tokens")).toContainText("≥ 5,000from 5 of 6 requests");
  await expect(group(page, "Lines to add")).toContainText(
    '- model: "voice" provider: "acme" perMillionCharacters: PRICE',
  );
  await expectAccessible(page);

  await unpriced.stop();
  const server = await serve(directory, "--config", scratchFile("turnscope.yaml", JSON.stringify({ prices: PRICES })));
  await page.goto(`${server.url}/cost/?range=all`);
  await expect(page.getByText("A call minute costs at least €0.0970, and a turn at least €0.0162.")).toBeVisible();
  await expect(group(page, "Fully priced")).toContainText("66.7%");
  await expect(row(page, "By stage and model", /new-brain/)).toContainText("unpriced");
  await expect(panel(page, "What is not priced")).toContainText("brain has a price, but 1 request of 4 did not report");
  await expect(group(page, "Lines to add")).toContainText("new-brain");
  await expect(group(page, "Lines to add")).not.toContainText("voice");
  await expect(row(page, "By dimension", /shop/).getByRole("cell")).toContainText(["€0.0200", "€0.120", "€0.0300"]);
  await expectAccessible(page);

  await page.getByLabel("Group by").selectOption("llmModel");
  await page.getByLabel("Service", { exact: true }).selectOption("shop");
  const finding = panel(page, "Answer").filter({
    hasText: "A call minute costs €0.120, and a turn €0.0200. TTS is 50.0% of it.",
  });
  await expect(finding).toBeVisible();
  await page.reload();
  await expect(finding).toBeVisible();
  await expect(row(page, "By dimension", /brain/)).toContainText("€0.0600");
  await expect(panel(page, "What is not priced")).toBeHidden();

  await group(page, "Per clean turn").getByRole("link", { name: "2 clean turns" }).click();
  await expect(page).toHaveURL(/\/turns\/\?.*service=shop.*outcome=clean/);
  await page.goBack();
  await panel(page, "Most expensive turns").getByRole("link").first().click();
  await expect(page).toHaveURL(/\/turn\/\?.*id=a{32}-/);
  expect(trouble).toEqual([]);
});
