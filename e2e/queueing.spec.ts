import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, test } from "@playwright/test";
import { expectAccessible } from "../testing/accessibility";
import { cleanUp, scratchFile, scratchFolder, serve } from "../testing/command";
import { playScenario } from "../testing/simulation";

test.afterEach(cleanUp);

test("an engineer goes from an empty view to a queue, its breaking point and its turns", async ({ page }) => {
  test.slow();
  const broken = createServer((_, reply) => reply.writeHead(503).end()).listen(0, "127.0.0.1");
  await once(broken, "listening");
  broken.unref();
  const url = `http://127.0.0.1:${(broken.address() as AddressInfo).port}/metrics`;
  const config = scratchFile("turnscope.yaml", `engines: [{ name: asr-eu, url: "${url}", interval: 200ms }]`);
  const server = await serve(scratchFolder(), "--config", config);

  await page.goto(`${server.url}/gpu/`);
  await expect(page.getByRole("region", { name: "Get each turn's queue time" })).toBeVisible();
  await expect(page.getByRole("row", { name: /asr-eu/ })).toContainText(/Down.*503/);

  const { turns } = await playScenario(server, "healthy", {
    minutes: 0.1,
    calls: 1,
    startsAt: new Date().toISOString(),
  });
  await page.goto(`${server.url}/turn/?id=${turns[0].id}`);
  await expect(page.getByRole("region", { name: "The engine at that moment" })).toContainText(
    /Down.*Nothing links asr-eu/,
  );

  await playScenario(server, "gpu-saturation", { minutes: 5, startsAt: "2026-01-01T09:00:00Z" });
  await page.goto(`${server.url}/gpu/?from=2026-01-01T09:00:00Z&to=2026-01-01T10:00:00Z`);
  await expect(page.getByRole("region", { name: "Answer" })).toContainText("wait in an engine's queue");
  await expect(page.getByRole("group", { name: "Wait and queue time" })).toBeVisible();
  await expect(page.getByRole("group", { name: "Queue depth" })).toBeHidden();
  const capacity = page.getByRole("region", { name: "Capacity" });
  await expect(capacity).toContainText("missed even at light load");
  await capacity.getByRole("button", { name: /Use 1,500 ms/ }).click();
  await expect(capacity).toContainText(/The 1,500 ms budget breaks at about [23]\d calls at once/);
  await expect(page.getByRole("group", { name: "Headroom" })).toContainText("past it");
  await capacity.getByRole("spinbutton").fill("1000");
  await expect(capacity.getByRole("status")).toContainText(/^[345]\d × today's/);
  await expectAccessible(page);

  await page.getByRole("group", { name: "Of that, queueing" }).getByRole("link").click();
  await expect(page).toHaveURL(/\/turns\/\?.*minWaitMs=/);
});
