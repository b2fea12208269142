import { expect, test } from "@playwright/test";
import { MINUTE_MS } from "../lib/base/duration";
import { Run } from "../pipeline/simulation/run";
import { SCENARIOS } from "../pipeline/simulation/scenarios";
import { VirtualClock } from "../pipeline/time";
import { expectAccessible } from "../testing/accessibility";
import { cleanUp, scratchFile, scratchFolder, serve } from "../testing/command";
import { startReceiver } from "../testing/receiver";
import { open } from "./locators";

let receiver;
test.beforeEach(async () => (receiver = await startReceiver()));
test.afterEach(() => cleanUp().finally(() => receiver.close()));

/** The reference pipeline's calls, on a virtual clock: in real time, a busy machine would be the cause of slow turns. */
async function play(url: string, name: keyof typeof SCENARIOS, minutesAgo: number, minutes: number) {
  const clock = new VirtualClock(Date.now() - minutesAgo * MINUTE_MS);
  const run = new Run({
    ...{ url, clock, scenario: SCENARIOS[name], calls: 6, durationMs: minutes * MINUTE_MS, seed: minutesAgo },
    ...{ modes: ["streaming"], strategies: ["stop"], serviceOf: () => "support" },
  });
  const played = run.play();
  for (let left = minutes; left > 0; left -= 0.5) {
    await clock.runUntil(clock.now() + MINUTE_MS / 2);
    await run.fleet.flush();
  }
  await clock.runUntil(Infinity);
  await played;
  await run.fleet.shutdown();
}

test("a lead sets an SLO, a bad release goes out, and whoever is on call is told why", async ({ page }) => {
  const config = `
    channels:
      - { name: oncall, type: webhook, url: "${receiver.url}/oncall" }
      - { name: broken, type: webhook, url: "${receiver.url}/broken" }
    alerting: { interval: 500ms, minTurns: 240, outages: false }
    slos: [{ name: billing, indicator: { type: errors }, objective: 0.999, filter: { service: billing } }]`;
  receiver.answers.set("/broken", (response) => response.writeHead(410).end());
  const server = await serve(scratchFolder(), "--config", scratchFile("t.yaml", config));
  const region = (name: string) => page.getByRole("region", { name, exact: true });
  const button = (name: string | RegExp) => page.getByRole("button", { name, exact: true });
  await play(server.url, "healthy", 9, 2);
  await server.built();

  await test.step("an SLO that matches nothing does not look healthy", async () => {
    await page.goto(server.url);
    await expect(region("SLOs")).toContainText(/Alerts: (no data|broken|firing)/);
  });

  await test.step("a parameter that is no filter does not empty the page", async () => {
    await page.goto(`${server.url}/turns/?utm_source=slack&servce=x`);
    await expect(page.getByText("servce: there is no such dimension; the nearest name is service.")).toBeVisible();
    await expect(page.getByRole("rowheader").first()).toBeVisible();
  });

  await test.step("the editor tries the SLO on history, and proposes a threshold", async () => {
    await open(page, "Reliability");
    await button("New SLO").click();
    await page.getByLabel("Service").selectOption("support");
    await page.getByLabel("Threshold").fill("100");
    await expect(region("Past status")).toContainText(/Missed.*So far, 0\.00% of \d+ turns were good/);
    await button(/^Use [\d,]+ ms$/).click();
    await expect(region("Past status")).toContainText("Met");
    await expect(page.getByText(/The data covers only \d+ minutes of the last 30 days/)).toBeVisible();
    await page.getByLabel("Threshold").fill("900");
    await expect(page.getByLabel("oncall"), "a new SLO tells every channel").toBeChecked();
    await page.getByLabel("broken").uncheck();
    await expect(page.getByRole("group", { name: "Would-be alerts" })).toContainText("It would never have paged");
    await expectAccessible(page);
    await button("Save").click();
    await expect(page.getByRole("heading", { level: 1 })).toHaveText("support-latency");
    await expect(page.getByText("Not firing").or(page.getByText("Pending", { exact: true }))).toBeVisible();
    expect(receiver.at("/oncall")).toEqual([]);
  });

  await test.step("the bad release pages, with its version and its stage", async () => {
    await play(server.url, "bad-release", 6, 5);
    await expect.poll(() => receiver.at("/oncall").length).toBeGreaterThan(0);
    expect(receiver.at("/oncall")[0].json).toMatchObject({
      ...{ event: "opened", slo: "support-latency", severity: "page" },
      cause: { stage: "llm", dimension: { name: "version", value: "1.5.0" } },
    });
  });

  await test.step("the SLO's page leads to the turns that spent its budget", async () => {
    await expect(region("Firing: support-latency")).toContainText("1.5.0");
    await page.reload();
    await expect(page.getByRole("group", { name: "Budget runs out" })).toContainText("Spent");
    const turn = page.getByRole("group", { name: "Bad turns" }).getByRole("rowheader").getByRole("link").first();
    await expect(turn).toBeVisible();
    await expectAccessible(page);
    await turn.click();
    await expect(page).toHaveURL(/\/turn\/\?id=/);
  });

  await test.step("the overview leads to the alert, which is silenced, and the channels are tested", async () => {
    await page.setViewportSize({ width: 390, height: 800 });
    await page.goto(`${server.url}/slos/`);
    await expect(page.getByText("Firing: page"), "on a phone").toBeInViewport({ ratio: 1 });
    await page.setViewportSize({ width: 1280, height: 800 });
    await open(page, "Overview");
    await expect(region("Now")).toContainText(/support-latency is firing.*1\.5\.0/);
    await region("Now").getByRole("link", { name: "See the alerts" }).first().click();
    await region("Firing: support-latency").getByRole("button", { name: "Silence", exact: true }).click();
    await expect(region("Firing: support-latency")).toContainText("Silenced until");
    expect(receiver.at("/oncall")).toHaveLength(1);

    await button("Send a test to oncall").click();
    await expect(region("Channels")).toContainText("The test was delivered.");
    await button("Send a test to broken").click();
    await expect(region("Channels")).toContainText(/broken.*Failing.*The test was not delivered.*410/);
    await expectAccessible(page);
  });

  await test.step("it becomes a goal, which closes its incident, and is deleted", async () => {
    await region("Firing: support-latency").getByRole("link", { name: "support-latency" }).click();
    await button("Edit").click();
    await page.getByLabel("Only track it").check();
    await button("Save").click();
    await expect(page.getByText("A goal: it never alerts")).toBeVisible();
    await expect.poll(() => receiver.at("/oncall").map(({ json }) => json.event)).toContain("resolved");
    await button("Edit").click();
    await page.getByLabel("Alert, with a page").check();
    await expect(page.getByLabel("oncall"), "it kept its channel as a goal").toBeChecked();
    await button("Filter").click();
    await page.getByLabel("Dimension").selectOption("version");
    await page.getByLabel("Value").fill("1.5.0");
    await button("Save").click();
    await button("Edit").click();
    await expect(page.getByRole("group", { name: "Which turns" }), "typed, and not added").toContainText("1.5.0");
    const url = `${server.url}/api/v1/slos/support-latency`;
    await page.request.put(url, { data: { ...(await server.get("slos/support-latency")).slo, objective: 0.9 } });
    await button("Save").click();
    await expect(page.getByText(/Not saved: .* has been changed since you opened it/)).toBeVisible();
    await button("Cancel").click();
    await button("Edit").click();
    await expect(page.getByLabel("Objective")).toHaveValue("90");
    await button("Cancel").click();
    await button("Delete").click();
    await button("Delete it").click();
    await expect(region("Summary")).toContainText("Of 1 SLO: 0 met, 1 with no data.");
  });
});
