import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { afterAll, expect, it } from "vitest";
import { encodeJson } from "../lib/otlp/encode";
import { cleanUp, scratchFile, scratchFolder, serve } from "../testing/command";
import { ORIGIN_MS, request, turn } from "../testing/kit-spans";

const notifications = [];
let heartbeats = 0;
const receiver = createServer(async (incoming, reply) => {
  if (incoming.url === "/beat") heartbeats += 1;
  else notifications.push(JSON.parse(await text(incoming)));
  reply.end();
});
afterAll(async () => {
  await cleanUp();
  receiver.close();
});

it("pages once through kill -9, keeps a silence, and sends heartbeats", async () => {
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  const address = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  const configuration = scratchFile(
    "turnscope.yaml",
    `channels: [{ name: oncall, type: webhook, url: "${address}/hook" }]
slos:
  - { name: support-latency, indicator: { type: latency, thresholdMs: 800 }, objective: 0.99, channels: [oncall] }
alerting: { interval: 200ms, heartbeat: { url: "${address}/beat" } }`,
  );
  const directory = scratchFolder();
  let server = await serve(directory, "--config", configuration);
  const alerts = async () => (await server.get("alerts")).alerts;
  expect(await alerts()).toMatchObject([{ slo: "support-latency", state: "no_data", severity: null }]);

  const spans = Array.from({ length: 12 }, (_, number) => {
    const at = Date.now() - ORIGIN_MS - 40_000 + number * 3000;
    return turn({ speech: [at - 500, at], audio: [at + 1500, at + 2000] }, request("llm", at, at + 1500));
  });
  await server.post(encodeJson(spans.flat()));
  await expect.poll(alerts).toMatchObject([{ state: "firing", severity: "page", cause: { stage: "llm" } }]);
  await expect.poll(async () => JSON.stringify(await server.get("channels"))).toMatch(/"lastDeliveredAt":"/);

  const [{ incident }] = await alerts();
  const silence = (id, method, body?) =>
    fetch(`${server.url}/api/v1/incidents/${id}/silence`, {
      method,
      ...(body && { body: JSON.stringify(body), headers: { "content-type": "application/json" } }),
    });
  expect((await silence("nope", "PUT", { duration: "1h" })).status).toBe(404);
  expect((await silence(incident.id, "PUT", { duration: "soon" })).status).toBe(400);
  const { silencedUntil } = await (await silence(incident.id, "PUT", { duration: "1h" })).json();
  expect(Date.parse(silencedUntil)).toBeGreaterThan(Date.now());

  await server.stop("SIGKILL");
  server = await serve(directory, "--config", configuration);
  expect(await server.get("incidents?slo=support-latency")).toEqual({ incidents: [{ ...incident, silencedUntil }] });
  expect(await server.get(`incidents?to=${incident.openedAt}`)).toEqual({ incidents: [] });
  expect(await (await silence(incident.id, "DELETE")).json()).toEqual(incident);
  const before = heartbeats;
  await expect.poll(() => heartbeats).toBeGreaterThan(before + 4);
  expect(await alerts()).toMatchObject([{ state: "firing", incident: { id: incident.id } }]);
  expect(notifications).toHaveLength(1);
  expect(await server.stop()).toBe(0);
});
