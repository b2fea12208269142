import { randomBytes } from "node:crypto";
import { pino } from "pino";
import { Registry } from "prom-client";
import { Webhook } from "standardwebhooks";
import { afterAll, beforeAll, describe, it, vi, type ExpectStatic } from "vitest";
import { enqueue } from "../../db/alerts/outbox";
import { StorageError } from "../../db/clickhouse/connections";
import { openDatabase } from "../../db/clickhouse/database";
import type { Database } from "../../db/clickhouse/pools";
import type { Notification } from "../../lib/notify/notification";
import { settingsSchema } from "../../lib/settings";
import { cleanUp, scratchFile, scratchFolder } from "../../testing/command";
import { onPath, startProgram } from "../../testing/programs";
import { freePort, notification, startReceiver, type Receiver } from "../../testing/receiver";
import type { ApiParts } from "../http/parts";
import { channelHandlers } from "../routes/alerts/channel-handlers";
import { Dispatcher } from "./dispatcher";

let db: Database;
let receiver: Receiver;
const stops: (() => Promise<void>)[] = [];

beforeAll(async () => {
  [db, receiver] = await Promise.all([openDatabase({ directory: scratchFolder() }), startReceiver()]);
});
afterAll(async () => {
  await Promise.all(stops.map((stop) => stop()));
  receiver.close();
  await db.close();
  await cleanUp();
});

/** Each channel posts to the path of its name, unless it has an address. */
function deliveringTo(expect: ExpectStatic, ...channels: ({ name: string } & Record<string, unknown>)[]) {
  const settings = settingsSchema.parse({
    channels: channels.map((one) => ({ type: "webhook", url: `${receiver.url}/${one.name}`, ...one })),
  });
  const logged: string[] = [];
  const registry = new Registry();
  const log = pino({}, { write: (line) => logged.push(line) });
  const dispatcher = new Dispatcher(db.build, settings.channels, log, registry);
  dispatcher.start();
  stops.push(() => dispatcher.stop());
  const api = channelHandlers({ db: db.read, settings } as ApiParts);
  const statuses = async () => (await api.channels({}, undefined)).channels;
  const names = channels.map(({ name }) => name);
  const queue = async (...notifications: Notification[]) => {
    for (const one of notifications) await enqueue(db.read, one, names);
  };
  const drained = () => expect.poll(async () => (await statuses()).filter((one) => one.undelivered > 0)).toEqual([]);
  const test = (name: string) => api.testChannel({ name }, undefined);
  return { queue, drained, statuses, test, logged, registry, stop: () => dispatcher.stop() };
}

const ids = (path: string) => receiver.at(path).map(({ json }) => json.id);

/** Fails in these ways, and then accepts. */
function failing(path: string, ...failures: [status: number, headers?: Record<string, string>, body?: string][]) {
  receiver.answers.set(path, (response) => {
    const [status, headers, body] = failures.shift() ?? [200];
    response.writeHead(status, headers).end(body);
  });
}

const escalating = (id: string) => [
  notification(id, "opened", { severity: "ticket" }),
  notification(id, "escalated"),
  notification(id, "resolved"),
];

describe.concurrent("delivery", () => {
  it("signs a webhook as the Standard Webhooks library expects, and sends a repeated enqueue once", async ({
    expect,
  }) => {
    const secret = `whsec_${randomBytes(32).toString("base64")}`;
    const { queue, drained } = deliveringTo(
      expect,
      { name: "signed", secret },
      { name: "raw", secret: "a plain phrase" },
      { name: "unsigned", url: `${receiver.url.replace("//", "//me:p%40ss@")}/unsigned` },
    );
    const opened = notification("signé.1", "opened");
    await queue(opened, opened);
    await drained();
    await queue(opened, notification("signé.1", "resolved"));
    await drained();

    expect(ids("/signed")).toEqual(["signé.1-opened", "signé.1-resolved"]);
    const verified = (path: string, webhook: Webhook) =>
      receiver.at(path).map(({ body, headers }) => webhook.verify(body, headers as Record<string, string>))[0];
    expect(verified("/signed", new Webhook(secret))).toEqual(opened);
    expect(verified("/raw", new Webhook("a plain phrase", { format: "raw" }))).toEqual(opened);
    expect(receiver.at("/unsigned")[0]?.headers).not.toHaveProperty("webhook-signature");
    expect(receiver.at("/unsigned")[0]?.headers.authorization).toBe(`Basic ${btoa("me:p@ss")}`);
  });

  it("retries in order within an incident, follows no redirect and repeats no reply", async ({ expect }) => {
    failing("/flaky?key=hush", [500, {}, "POST /flaky?key=hush"], [307, { location: "/elsewhere" }]);
    const { queue, drained, statuses, logged, registry } = deliveringTo(expect, {
      name: "flaky",
      url: `${receiver.url}/flaky?key=hush`,
    });
    await queue(notification("order", "opened"), notification("order", "resolved"));
    await drained();

    expect(ids("/flaky?key=hush")).toEqual(["order-opened", "order-opened", "order-opened", "order-resolved"]);
    expect(new Set(receiver.at("/flaky?key=hush").map(({ headers }) => headers["webhook-id"])).size).toBe(2);
    expect(receiver.at("/elsewhere")).toEqual([]);
    const message = "The receiver answered 307 Temporary Redirect: redirects are not followed.";
    expect(await statuses()).toMatchObject([{ health: "ok", lastError: { message } }]);
    expect(logged.join()).toContain("answered 500");
    expect(logged.join()).not.toContain("hush");
    expect(await registry.metrics()).toContain('attempts_total{channel="flaky",result="failure"} 2');
  });

  it("obeys Slack's Retry-After, and gives up on its final errors", async ({ expect }) => {
    failing("/slack", [429, { "retry-after": "3" }], [410, {}, "channel_is_archived"]);
    const { queue, drained, statuses } = deliveringTo(expect, { name: "slack", type: "slack" });
    await queue(notification("slack", "opened"));
    await drained();

    const [first = 0, second = 0, ...more] = receiver.at("/slack").map(({ atMs }) => atMs);
    expect(second - first).toBeGreaterThanOrEqual(3000);
    expect(more).toEqual([]);
    const message = "The receiver answered 410 Gone: channel_is_archived.";
    await expect.poll(statuses).toMatchObject([{ health: "failing", abandoned: 1, lastError: { message } }]);
  });

  it("gives PagerDuty one dedup_key for an incident", async ({ expect }) => {
    const { queue, drained } = deliveringTo(expect, { name: "pagerduty", type: "pagerduty", routingKey: "key" });
    await queue(...escalating("pd"));
    await drained();
    const keys = { routing_key: "key", dedup_key: "pd" };
    const summary = "support-latency: 31% of turns took over 800 ms. The LLM is slow in version 2.1.";
    expect(receiver.at("/pagerduty").map(({ json }) => json)).toMatchObject([
      { ...keys, event_action: "trigger", payload: { severity: "warning", summary, source: "turnscope" } },
      { ...keys, event_action: "trigger", payload: { severity: "critical" }, links: { length: 4 } },
      { ...keys, event_action: "resolve" },
    ]);
  });

  it("limits a channel to a severity, yet resolves what it was told", async ({ expect }) => {
    const { queue, drained } = deliveringTo(
      expect,
      { name: "pages", severity: "page" },
      { name: "tickets", severity: "ticket" },
    );
    await queue(...escalating("both").slice(0, 2));
    await enqueue(db.read, notification("both", "resolved"), []);
    await queue(
      notification("minor", "opened", { severity: "ticket" }),
      notification("minor", "resolved", { severity: "ticket" }),
    );
    await drained();
    expect(ids("/pages")).toEqual(["both-escalated", "both-resolved"]);
    expect(ids("/tickets")).toEqual(["both-opened", "both-resolved", "minor-opened", "minor-resolved"]);
  });

  it("goes on beside a channel that hangs, and stops without waiting for it", async ({ expect }) => {
    receiver.answers.set("/hanging", () => undefined);
    const { queue, statuses, stop } = deliveringTo(expect, { name: "hanging" }, { name: "beside" });
    await queue(...escalating("hang"));
    await expect.poll(() => ids("/beside")).toHaveLength(3);
    await stop();
    // Had either waited for the timeout, the channel would show it.
    expect((await statuses())[0]).toMatchObject({ health: "untried", undelivered: 3 });
  });

  it("resolves a test alert, through the outbox if it has to", async ({ expect }) => {
    failing("/tested", [202], [202], [202], [503]);
    const { test, drained } = deliveringTo(expect, { name: "tested", type: "pagerduty", routingKey: "key" });
    expect(await test("tested")).toEqual({ delivered: true, error: null });
    expect(await test("tested")).toEqual({ delivered: true, error: expect.stringContaining("still open") });
    await drained();
    const events = receiver.at("/tested").map(({ json }) => json);
    expect(events.map((event) => event.event_action)).toEqual(["trigger", "resolve", "trigger", "resolve", "resolve"]);
    expect(events[4].dedup_key).toBe(events[2].dedup_key);
  });

  const alertmanager = onPath("prometheus-alertmanager", "alertmanager");
  it.skipIf(!alertmanager)(
    "keeps a real Alertmanager's replicas true (needs alertmanager on PATH)",
    async ({ expect }) => {
      const config = scratchFile("am.yml", `{ route: { receiver: none }, receivers: [{ name: none }] }`);
      const replica = async (port: number) => {
        const flags = [`--config.file=${config}`, `--storage.path=${scratchFolder()}`, "--cluster.listen-address="];
        const program = await startProgram(alertmanager ?? "", port, flags);
        stops.push(program.stop);
        return async () => (await fetch(`${program.url}/api/v2/alerts`)).json();
      };
      const ports = [await freePort(), await freePort()] as const;
      const url = ports.map((port) => `http://127.0.0.1:${port}`);
      const channel = { name: "am", type: "alertmanager", url, resendInterval: "1s", labels: { team: "voice" } };
      const firstAlerts = await replica(ports[0]);
      const before = deliveringTo(expect, channel);
      const summary = '<b>"é"</b> {{ .Labels }} \ud800';
      await before.queue(notification("am", "opened", { severity: "ticket", summary }));
      await expect.poll(firstAlerts).toMatchObject([
        {
          labels: { alertname: "support-latency", severity: "ticket", team: "voice" },
          annotations: { summary: summary.toWellFormed(), stage: "llm" },
        },
      ]);
      const message = "Replica 2: The connection was refused (ECONNREFUSED).";
      await expect.poll(before.statuses).toMatchObject([{ health: "failing", undelivered: 0, lastError: { message } }]);
      await before.stop();

      const after = deliveringTo(expect, channel);
      const secondAlerts = await replica(ports[1]);
      const both = () => Promise.all([firstAlerts(), secondAlerts()]);
      const firing = (severity: string) => [[{ labels: { severity } }], [{ labels: { severity } }]];
      await expect.poll(both).toMatchObject(firing("ticket"));
      await after.queue(notification("am", "escalated"));
      await expect.poll(both).toMatchObject(firing("page"));
      expect(await after.test("am")).toEqual({ delivered: true, error: null });
      expect(await both()).toMatchObject(firing("page"));
      await after.queue(notification("am", "resolved"));
      await expect.poll(both).toEqual([[], []]);
    },
  );
});

it("sends nothing twice while storage refuses writes", async ({ expect }) => {
  const insert = vi.spyOn(db.build, "insert").mockRejectedValue(new StorageError("The disk is full"));
  const { queue, drained } = deliveringTo(expect, { name: "unsaved" });
  for (const [count, one] of escalating("full").entries()) {
    await queue(one);
    await expect.poll(() => ids("/unsaved").length).toBeGreaterThan(count);
  }
  insert.mockRestore();
  await drained();
  expect(ids("/unsaved")).toEqual(["full-opened", "full-escalated", "full-resolved"]);
});
