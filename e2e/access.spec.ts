import { readdirSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "@playwright/test";
import { bearer, configFile, TOKEN, TOKENS } from "../testing/access";
import { expectAccessible } from "../testing/accessibility";
import { cleanUp, scratchFolder, serve, turnscope, type Server } from "../testing/command";
import { fixture, ROOT } from "../testing/fixtures";

let server: Server;
test.beforeAll(async () => {
  server = await serve(scratchFolder(), "--config", configFile({ tokens: TOKENS }));
  await turnscope("import", fixture("kit/conversation.otlp.json"), "--url", server.url, "--token", TOKEN.ingest);
});
test.afterAll(cleanUp);

test("a link opens after signing in, and its data goes with the session", async ({ page, context }) => {
  const signIn = async (token: string) => {
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
  };
  const slowest = page.getByRole("rowheader", { name: "38,426 ms" });
  expect((await page.goto(`${server.url}/turns/?range=all`))?.status()).toBe(401);
  await signIn(TOKEN.ingest);
  await expect(page.getByRole("main").getByRole("alert")).toContainText("needs the viewer or admin role");
  await expectAccessible(page);
  await signIn(TOKEN.viewer);
  await expect(slowest).toBeVisible();
  await expect(page.getByText("the-viewer · viewer")).toBeVisible();
  expect(await page.evaluate(() => document.cookie)).toBe("");

  const [download] = await Promise.all([page.waitForEvent("download"), page.getByLabel("Export CSV").click()]);
  expect(await text(await download.createReadStream())).toContain("38426");

  await test.step("a viewer is shown no control that would be refused", async () => {
    const slo = { name: "fast", indicator: { type: "errors" }, objective: 0.9 };
    await fetch(`${server.url}/api/v1/slos`, {
      method: "POST",
      headers: { "content-type": "application/json", ...bearer(TOKEN.admin) },
      body: JSON.stringify(slo),
    });
    for (const [path, shown] of [
      ["/budget/", /^Try /],
      ["/slos/?_new=1", "About Attainment"],
      ["/slo/?id=fast&_edit=1", "About Attainment"],
    ] as const) {
      await page.goto(server.url + path);
      await expect(page.getByRole("button", { name: shown })).toBeVisible();
      await expect(page.getByRole("button", { name: /^(Edit|Set it|New SLO|Delete|Save)/ })).toHaveCount(0);
    }
    await page.goto(`${server.url}/turns/?range=all`);
  });

  await server.post("{}", { "content-type": "application/json", ...bearer("mistyped") });
  const refusal = page.getByText("Refused from 127.0.0.1. The token is not one of this server's.");
  await expect(refusal).toBeVisible();
  await page.getByRole("button", { name: /^Dismiss/ }).click();
  await page.reload();
  await expect(slowest).toBeVisible();
  await expect(refusal).toBeHidden();

  await context.clearCookies();
  await signIn(TOKEN.admin);
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
  await expect(slowest).toBeHidden();
  expect((await page.reload())?.status()).toBe(401);
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
});

test("every page runs under the content security policy, and no other script does", async ({ page }) => {
  const violations: string[] = [];
  await page.exposeFunction("noteViolation", (violation: string) => violations.push(violation));
  await page.addInitScript(`addEventListener("securitypolicyviolation", (event) =>
    noteViolation(location.pathname + " " + event.effectiveDirective + " " + event.blockedURI))`);
  await page.request.post(`${server.url}/api/v1/session`, { data: { token: TOKEN.admin } });
  const paths = readdirSync(join(ROOT, "app"), { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith("page.tsx"))
    .map((file) => `/${file.replace("page.tsx", "")}`);

  await page.setViewportSize({ width: 1024, height: 800 });
  for (const path of ["/nowhere/", ...paths, "/"]) {
    await page.goto(server.url + path);
    await expect(page.getByText(/^Last turn/).first()).toBeVisible();
  }
  await expect(page.locator(".recharts-line-curve").first()).toBeAttached();
  expect(await page.evaluate(async () => (await document.fonts.load('1rem "Inter Variable"')).length)).toBe(1);
  expect(violations).toEqual([]);

  await page.evaluate(() => document.body.insertAdjacentHTML("beforeend", '<img src="/icon.svg" onload="0">'));
  await expect.poll(() => violations).toEqual(["/ script-src-attr inline"]);
});
