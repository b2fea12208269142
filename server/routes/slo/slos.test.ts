import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { ROUTES } from "../../../lib/api/routes";
import { cleanUp, scratchFile, scratchFolder, serve } from "../../../testing/command";
import { call, calls, MINUTE, send } from "../../../testing/recent-calls";

const CONFIG = `
channels: [{ name: oncall, type: webhook, url: "http://127.0.0.1/never-sent" }]
alerting: { interval: 200ms, outages: false }
slos:
  - { name: in-file, indicator: { type: latency, thresholdMs: 800 }, objective: 0.9, window: 1d, filter: { service: support } }
`;
const LATENCY = { indicator: { type: "latency", thresholdMs: 800 }, objective: 0.99, filter: { service: "support" } };
const NOW = Math.floor(Date.now() / MINUTE) * MINUTE;
const ago = (minutes: number) => new Date(NOW - minutes * MINUTE).toISOString();

let server, directory, config;
async function ask(method: string, path: string, body?: object) {
  const json = body && { headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`${server.url}/api/v1/${path}`, { method, ...json });
  return { status: response.status, ...(await response.json()) };
}
const refusal = (status: number, text: string) => ({ status, error: { message: expect.stringContaining(text) } });

beforeAll(async () => {
  [directory, config] = [scratchFolder(), scratchFile("t.yaml", CONFIG)];
  server = await serve(directory, "--config", config);
  const support = (minutes: number, latencyMs: number | null) => ({
    service: "support",
    atMs: NOW - minutes * MINUTE,
    latencyMs,
  });
  await send(
    server,
    // One a minute for 200 minutes, with 12 slow ones in the minute that began 100 minutes ago.
    calls(200, MINUTE, support(1, 400)),
    calls(12, 1000, support(99.5, 1100)),
    [support(150, 800), support(140, 801), support(30, null), support(3 * 1440, 400)].flatMap(call),
    calls(20, 1000, { service: "billing", atMs: NOW - MINUTE, latencyMs: 2000 }),
  );
});
afterAll(cleanUp);

describe("an SLO's report", () => {
  it("counts its own turns in its own window, and one with no answer as bad", async () => {
    const { standing, points, burns } = ROUTES.slo.reply.parse(await server.get("slos/in-file"));
    expect(standing).toMatchObject({ total: 215, bad: 14, allowedBad: 21.5, isMet: true, isPartial: true });
    expect(standing.firstTurnAt).toBe(ago(200));
    expect(standing.budgetLeft).toBeCloseTo(7.5 / 21.5);
    expect(points.reduce((sum, { bad }) => sum + bad, 0)).toBe(14);
    expect(burns.at(-1)).toMatchObject({ longMs: 144 * MINUTE, burnRate: 1, long: { bad: 14 } });
  });

  it("lists the turns that spent the budget", async () => {
    const values = async (query: string) => {
      const { bad, turns } = ROUTES.badTurns.reply.parse(await server.get(`slos/in-file/turns?${query}`));
      return [bad, turns.map(({ valueMs }) => valueMs)];
    };
    expect(await values("sort=worst&limit=2")).toEqual([14, [null, 1100]]);
    expect(await values(`to=${ago(120)}`)).toEqual([1, [801]]);
    expect(await values(`from=${ago(50)}`)).toEqual([1, [null]]);
  });

  it.each(["latency", "answer", "queue", "barge_in_stop", "stage", "accuracy", "errors"])(
    "adds up for %s",
    async (type) => {
      const limit = ["accuracy", "errors"].includes(type) ? {} : { thresholdMs: 800 };
      const slo = {
        ...LATENCY,
        name: type,
        goal: true,
        indicator: { type, ...limit, ...(type === "stage" && { stage: "llm" }) },
      };
      await ask("POST", "slos", slo);
      const [{ standing }, { turns }] = [await server.get(`slos/${type}`), await server.get(`slos/${type}/turns`)];
      const bad = { latency: 14, answer: 14, stage: 14, queue: 0, accuracy: 1, errors: 1, barge_in_stop: 0 }[type];
      expect([standing.bad, turns.length]).toEqual([bad, bad]);
      expect(await ask("POST", "slo-proposal", slo)).toMatchObject({ status: 200 });
      await ask("DELETE", `slos/${type}`);
    },
  );
});

describe("a preview", () => {
  it("says when it would have paged, and stores nothing", async () => {
    const { standing, incidents } = ROUTES.previewSlo.reply.parse(await ask("POST", "slo-preview", LATENCY));
    expect(standing).toMatchObject({ total: 216, bad: 14, isMet: false });
    // 13 of that hour's 74 turns are bad, which is over 14.4%.
    expect(incidents[0]).toMatchObject({ severity: "page", openedAt: ago(99), burn: { long: { total: 74, bad: 13 } } });
    expect(incidents.filter(({ severity }) => severity === "page")).toHaveLength(1);
    expect((await server.get("slos")).slos).toHaveLength(1);
  });

  it("agrees with the alert that saving it brings", async () => {
    const slo = { ...LATENCY, name: "billing", filter: { service: ["billing"] } };
    expect((await ask("POST", "slo-preview", slo)).incidents).toMatchObject([{ severity: "page", resolvedAt: null }]);
    await ask("POST", "slos", slo);
    const alert = async () => (await server.get("alerts")).alerts.find((one) => one.slo === "billing");
    await vi.waitFor(async () => expect(await alert()).toMatchObject({ state: "firing", severity: "page" }), 30_000);
    await ask("DELETE", "slos/billing");
  });

  it("proposes the first round threshold that leaves half of the budget", async () => {
    const proposalAt = async (objective: number) =>
      (await ask("POST", "slo-proposal", { ...LATENCY, objective })).proposal;
    expect(await proposalAt(0.99)).toEqual({ thresholdMs: 1200, total: 216, bad: 1 });
    expect(await proposalAt(0.8)).toEqual({ thresholdMs: 400, total: 216, bad: 15 });
  });

  it("knows nothing of a filter that no turn matches", async () => {
    const slo = { ...LATENCY, filter: { region: "'; nowhere" } };
    expect(await ask("POST", "slo-preview", slo)).toMatchObject({
      standing: { isMet: null },
      replayedFrom: null,
      incidents: [],
    });
    expect(await ask("POST", "slo-proposal", slo)).toMatchObject({ proposal: null });
  });
});

describe("a stored SLO", () => {
  const name = "büro/eu 99% <b>?#".padEnd(100, "é");
  const path = `slos/${encodeURIComponent(name)}`;

  it("is refused with the reason", async () => {
    const create = (more: object) => ask("POST", "slos", { ...LATENCY, name: "new", ...more });
    expect(await create({ objective: 99 })).toMatchObject(refusal(400, "write 99% as a share: 0.99"));
    expect(await create({ channels: ["on-call"] })).toMatchObject(refusal(400, 'no channel "on-call"; use oncall'));
    expect(await create({ name: "in-file" })).toMatchObject(refusal(409, "already an SLO"));
    expect(await ask("PUT", "slos/in-file", LATENCY)).toMatchObject(refusal(409, "configuration file"));
    expect(await ask("DELETE", "slos/in-file")).toMatchObject(refusal(409, "configuration file"));
    expect(await ask("PUT", "slos/new", LATENCY)).toMatchObject(refusal(404, 'No SLO is called "new"'));
  });

  it("is created, edited as it was read, kept through a crash, and deleted", async () => {
    expect(await ask("POST", "slos", { ...LATENCY, name, goal: true })).toMatchObject({
      window: "30d",
      origin: "stored",
    });
    const { slo } = await server.get(path);
    expect(await ask("PUT", path, { ...slo, name: "other" })).toMatchObject(refusal(400, "keeps its name"));
    await ask("PUT", path, { ...slo, objective: 0.5 });

    await server.stop("SIGKILL");
    server = await serve(directory, "--config", config);
    expect((await server.get("slos")).slos).toEqual([
      { ...slo, objective: 0.5, revision: expect.any(String) },
      expect.objectContaining({ origin: "file" }),
    ]);
    await ask("DELETE", path);
    expect(await ask("GET", path)).toMatchObject({ status: 404 });
  });
});
