import { gzipSync } from "node:zlib";
import { afterEach, describe, expect, it, vi } from "vitest";
import { settingsSchema } from "../../lib/settings";
import { closePages, servePage, vllmPage } from "../../testing/engine-pages";
import { PoolScraper } from "./pool-scraper";
import { SampleWriter } from "./sample-writer";
import { scrape as scrapePage, MAX_DUMP_BYTES } from "./scrape";

const pools = [];
afterEach(async () => {
  await Promise.all(pools.splice(0).map((pool) => pool.stop()));
  closePages();
});

function scrape(engine, resolve?) {
  const [settings] = settingsSchema.parse({
    engines: [{ name: "llm", interval: "100ms", timeout: "1m", ...engine }],
  }).engines;
  const [samples, warnings] = [[], []];
  pools.push(
    new PoolScraper(
      settings,
      (more) => samples.push(...more),
      (text) => warnings.push(text),
      resolve,
    ),
  );
  const of = (host) => samples.filter(({ replica }) => replica.startsWith(`${host}:`));
  return { samples, warnings, of };
}

const get = (url, more = {}) =>
  scrapePage({ url: new URL(url), timeoutMs: 60_000, ...more }, new AbortController().signal);
const redirect = (reply, location) => reply.writeHead(307, { location }).end();

describe("one request", () => {
  it("sends the token, follows a redirect within the origin, and unzips", async () => {
    const { url } = await servePage(({ url: path, headers }, reply) => {
      if (path === "/metrics") return redirect(reply, "/metrics/");
      reply
        .writeHead(200, { "content-encoding": "gzip" })
        .end(gzipSync(`${headers.authorization} ${headers["accept-encoding"]}`));
    });
    expect(await get(url, { token: "s3cret" })).toBe("Bearer s3cret gzip");
    expect(await get(url.replace("//", "//me:pw@"))).toBe(`Basic ${btoa("me:pw")} gzip`);
  });

  it("takes no token to another origin", async () => {
    const elsewhere = vi.fn((_request, reply) => reply.end(vllmPage(0)));
    const other = await servePage(elsewhere);
    const { url } = await servePage((_request, reply) => redirect(reply, `${other.url}?key=s3cret`));
    await expect(get(url, { token: "s3cret" })).rejects.toThrow(`redirects to http://127.0.0.1:${other.port}, which`);
    expect(elsewhere).not.toHaveBeenCalled();
  });

  const tooMuch = Buffer.alloc(MAX_DUMP_BYTES + 1, "#");
  it.each([
    ["HTTP 401 Unauthorized. Check the engine's token.", (reply) => reply.writeHead(401).end("s3cret is wrong")],
    ["llama.cpp needs --metrics.", (reply) => reply.writeHead(501).end()],
    ["over 16 MiB", (reply) => reply.write(tooMuch)],
    ["is over 16 MiB", (reply) => reply.end(gzipSync(tooMuch))],
    ["cannot be unzipped", (reply) => reply.end(gzipSync(vllmPage(1)).subarray(0, 40))],
    ["closed before the answer was complete", (reply) => reply.write(vllmPage(1), () => reply.destroy())],
    ["in a loop", (reply) => redirect(reply, "/metrics")],
  ])("says: %s", async (reason, answer) => {
    await expect(get((await servePage((_request, reply) => answer(reply))).url)).rejects.toThrow(reason);
  });

  it("times out on a page that starts and never ends", async () => {
    const { url } = await servePage((_request, reply) => reply.write(vllmPage(1)));
    await expect(get(url, { timeoutMs: 100 })).rejects.toThrow("It timed out after 0.1 s.");
  });
});

it("is down while the page is not an engine's, and then counts the requests of that time once", async () => {
  const counted = (count) => `${vllmPage(2)}vllm:num_preemptions_total{model_name="m"} ${count}`;
  const pages = [counted(5), "<html>Starting</html>", counted(8)];
  const { url } = await servePage((_request, reply) => reply.end(pages.shift() ?? counted(8)));
  const { samples } = scrape({ url });
  await expect.poll(() => samples.length).toBeGreaterThan(3);
  expect(samples.slice(0, 4)).toMatchObject([
    { kind: "vllm", downReason: null, waiting: 2, preemptions: null },
    { kind: "vllm", downReason: expect.stringContaining("no queue or GPU metrics"), waiting: null },
    { downReason: null, preemptions: 3 },
    { preemptions: 0 },
  ]);
});

// Only Linux answers on all of 127.0.0.0/8.
describe.runIf(process.platform === "linux")("a pool behind a DNS name", () => {
  const [A, B] = ["127.0.0.1", "127.0.0.2"];
  async function pool(settings = {}, answerOfB = (_request, reply) => reply.end(vllmPage(2))) {
    const hosts = new Set();
    const a = await servePage(({ headers }, reply) => hosts.add(headers.host) && reply.end(vllmPage(1)), A);
    const b = await servePage(answerOfB, B, a.port);
    const resolve = vi.fn().mockResolvedValue([A, B, "::1"]);
    const scraped = scrape({ url: `http://llm.test:${a.port}/metrics`, discover: "dns", ...settings }, resolve);
    return { ...scraped, a, b, resolve, hosts };
  }
  const downs = (samples) => samples.filter(({ downReason, gone }) => downReason !== null && !gone);
  const notFound = Object.assign(new Error("getaddrinfo"), { code: "ENOTFOUND" });

  it("scrapes each replica once, under the pool's host name", async () => {
    const { samples, of, hosts, a } = await pool();
    await expect.poll(() => Math.min(of(A).length, of(B).length)).toBeGreaterThan(1);
    expect(new Set(samples.map(({ replica, waiting }) => `${replica} ${waiting}`))).toEqual(
      new Set([`${A}:${a.port} 1`, `${B}:${a.port} 2`]),
    );
    expect([...hosts]).toEqual([`llm.test:${a.port}`]);
  });

  it("does not wait for a replica that hangs", async () => {
    const { of } = await pool({}, () => undefined);
    await expect.poll(() => of(A).length).toBeGreaterThan(2);
    expect(of(B)).toEqual([]);
  });

  it("takes a replica that stops answering and then leaves DNS as gone, and never as down", async () => {
    const { samples, of, b, resolve } = await pool({ leaveWithin: "10m" });
    await expect.poll(() => of(B).length).toBeGreaterThan(0);
    b.close();
    await expect.poll(() => of(B).at(-1).gone).toBe(true);
    resolve.mockResolvedValue([A]);
    await expect.poll(() => of(B).at(-1)).toMatchObject({ gone: true, downReason: null });
    expect(downs(samples)).toEqual([]);
  });

  it("takes a replica that stays in DNS as down, from its first failure", async () => {
    const { of, b } = await pool({ leaveWithin: "200ms" });
    await expect.poll(() => of(B).length).toBeGreaterThan(0);
    b.close();
    await expect.poll(() => downs(of(B)).at(-1)?.downReason).toBe("The connection was refused.");
    expect(downs(of(B))[0]).toMatchObject({ atMs: of(B).find(({ gone }) => gone).atMs, version: 1 });
  });

  it("is down at once when no replica answers", async () => {
    const { of, a, b } = await pool({ leaveWithin: "10m" });
    for (const replica of [a, b]) replica.close();
    await expect.poll(() => Math.min(downs(of(A)).length, downs(of(B)).length)).toBeGreaterThan(0);
  });

  it("keeps its replicas while DNS fails", async () => {
    const { samples, of, resolve, warnings } = await pool();
    resolve.mockRejectedValue(notFound);
    await expect.poll(() => resolve.mock.calls.length).toBeGreaterThan(3);
    const before = of(B).length;
    await expect.poll(() => of(B).length).toBeGreaterThan(before);
    expect(samples.filter(({ waiting }) => waiting === null)).toEqual([]);
    expect(warnings).toEqual([expect.stringContaining("not found in DNS")]);
  });

  it("is down until DNS first knows it", async () => {
    const { port } = await servePage((_request, reply) => reply.end(vllmPage(1)));
    const resolve = vi.fn().mockRejectedValueOnce(notFound).mockResolvedValue([A]);
    const { of } = scrape({ url: `http://llm.test:${port}/metrics`, discover: "dns" }, resolve);
    await expect.poll(() => of(A).length).toBeGreaterThan(0);
    expect(of("llm.test")).toMatchObject([{ downReason: expect.stringContaining("not found in DNS") }, { gone: true }]);
  });
});

it("keeps scraped samples while storage fails, and says so", async () => {
  const [insert, count] = [vi.fn().mockRejectedValueOnce(new Error("disk full")), vi.fn()];
  const writer = new SampleWriter(insert, { count });
  writer.write(["first"]);
  await expect.poll(() => count).toHaveBeenCalledWith("metrics_not_stored", 0, "disk full");
  writer.write(["second"]);
  await writer.close();
  expect(insert).toHaveBeenLastCalledWith(["first", "second"]);
});
