import { afterEach, expect, it, vi } from "vitest";
import { engineStatuses } from "../../lib/engines/status";
import { settingsSchema } from "../../lib/settings";
import { closePages, servePage, vllmPage } from "../../testing/engine-pages";
import { PoolScraper } from "./pool-scraper";

const scrapers = [];
afterEach(async () => {
  await Promise.all(scrapers.splice(0).map((scraper) => scraper.stop()));
  closePages();
});

const fault = (code) => Object.assign(new Error("getaddrinfo"), { code });

async function pool(more = {}, answer = (_, reply) => reply.end(vllmPage(1))) {
  const page = await servePage(answer);
  const url = `http://llm.test:${page.port}/metrics`;
  const { engines } = settingsSchema.parse({
    engines: [{ name: "llm", url, discover: "dns", interval: "100ms", timeout: "1m", ...more }],
  });
  const [samples, resolve] = [[], vi.fn().mockResolvedValue(["127.0.0.1"])];
  scrapers.push(new PoolScraper(engines[0], (written) => samples.push(...written), vi.fn(), resolve));
  const status = (nowMs = Date.now()) =>
    engineStatuses(engines, [...new Map(samples.map((one) => [one.replica, one])).values()], nowMs)[0];
  await expect.poll(() => status().up).toBe(true);
  return { page, samples, resolve, status };
}
const EMPTY = { up: false, scaledToZero: true, waiting: null, replicas: [] };

it("takes a last replica that leaves DNS and then stops as a scale-down, until the scraper falls silent", async () => {
  const { page, samples, resolve, status } = await pool();
  resolve.mockRejectedValue(fault("ENOTFOUND"));
  const before = samples.length;
  await expect.poll(() => samples.length).toBeGreaterThan(before + 3);
  page.close();
  await expect.poll(() => samples.some(({ replica }) => replica.startsWith("llm.test"))).toBe(true);
  expect(status()).toMatchObject(EMPTY);
  expect(samples.filter(({ downReason, gone }) => downReason !== null && !gone)).toEqual([]);
  expect(status(Date.now() + 600_000)).toMatchObject({
    scaledToZero: false,
    downReason: expect.stringContaining("No sample since"),
  });
});

it.each([
  [{}, { up: false, scaledToZero: false, downReason: expect.stringContaining("crashed, or were scaled to zero") }],
  [{ scalesToZero: true }, EMPTY],
])("with %j, reads a last replica that stops and then leaves DNS", async (more, expected) => {
  const { page, resolve, status } = await pool(more);
  page.close();
  await expect.poll(() => status().downReason).toContain("connection");
  resolve.mockRejectedValue(fault("ENOTFOUND"));
  await expect.poll(status).toMatchObject(expected);
});

it("does not take DNS that fails for DNS that lists nothing", async () => {
  const { page, samples, resolve, status } = await pool({ scalesToZero: true });
  resolve.mockRejectedValue(fault("EAI_AGAIN"));
  page.close();
  await expect.poll(() => samples.filter(({ downReason }) => downReason !== null).length).toBeGreaterThan(2);
  expect(status()).toMatchObject({ up: false, scaledToZero: false });
});

it("lets the sample of a slow page stand until the next can come", async () => {
  const { samples } = await pool({}, (_, reply) => void setTimeout(() => reply.end(vllmPage(1)), 250));
  expect(samples[0].intervalMs).toBeGreaterThanOrEqual(300);
});
