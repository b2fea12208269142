import { afterAll, beforeAll, expect, it } from "vitest";
import { encodeJson } from "../../../lib/otlp/encode";
import { cleanUp, scratchFile, scratchFolder, serve } from "../../../testing/command";
import { spansOf } from "../../../testing/fixtures";
import { ORIGIN_MS, request, span, turn } from "../../../testing/kit-spans";

const ODD = "<b>o'brien</b>";
const of = (service, spans, more = {}) =>
  spans.map((one) => ({ ...one, ...more, resource: { "service.name": service } }));
const pipecat = of("pipe", spansOf("pipecat/A"));
const own = of(ODD, [
  ...turn({ speech: [0, 1000], commit: 1200, audio: [1500, 2000] }, request("llm", 1200, 1400)),
  ...turn({ speech: [5000, 6000], audio: [6500, 7000], attributes: { "app.said": "a secret" } }),
  ...turn({ speech: [9000, 10_000], commit: 10_200 }),
]);
const backend = of("backend", [span("GET /orders", 0, 5)], { traceId: "b".repeat(32), droppedBySender: 2 });

let server;
beforeAll(async () => {
  const config = scratchFile("turnscope.yaml", "services: { pipe: { sampleRate: 0.1 } }");
  server = await serve(scratchFolder(), "--config", config);
  await server.post(encodeJson([...pipecat, ...own, ...backend]));
  await server.built();
});
afterAll(cleanUp);

const sourceOf = async (service, query = "") =>
  (await server.get(`sources?${query}`)).services.find((row) => row.service === service);

it("counts what a service's turns tell, among those that should, and names what was dropped", async () => {
  expect(await sourceOf(ODD)).toMatchObject({ source: "kit", turns: 3, calls: 1, estimatedCalls: 1 });
  expect(await sourceOf(ODD)).toMatchObject({
    coverage: {
      latency: { reported: 2, of: 2 },
      endpointing: { reported: 2, of: 2 },
      llm: { reported: 1, of: 2 },
      client: { reported: 0, of: 2 },
      version: { reported: 0, of: 3 },
    },
    spans: [
      { name: "voice.turn", count: 3 },
      { name: "voice.llm", count: 1 },
    ],
    droppedAttributes: ["app.said"],
  });
});

it("scales a sampled service's calls, and knows what Pipecat cannot tell", async () => {
  const turns = await server.allTurns("service=pipe");
  const calls = new Set(turns.map(({ conversationId }) => conversationId)).size;
  const answers = turns.filter(({ answered }) => answered).length;
  const source = await sourceOf("pipe");
  expect(source).toMatchObject({
    calls,
    estimatedCalls: 10 * calls,
    coverage: { bargeIns: { reported: answers, of: answers }, otherOverlaps: { reported: 0, of: answers } },
    droppedAttributes: expect.arrayContaining(["transcript"]),
  });
  expect(source.spans.reduce((total, { count }) => total + count, 0)).toBe(pipecat.length);
});

it("lists a service that makes no turns, and goes by the range and the service", async () => {
  expect(await sourceOf("backend")).toMatchObject({ source: null, turns: 0, truncatedSpans: 1 });
  expect((await server.get("sources?service=backend")).services).toHaveLength(1);
  expect((await server.get("sources?source=pipecat")).services).toMatchObject([{ service: "pipe" }]);
  const [from, to] = [4000, 8000].map((ms) => new Date(ORIGIN_MS + ms).toISOString());
  expect((await server.get(`sources?from=${from}&to=${to}`)).services).toMatchObject([
    { service: ODD, turns: 1, spans: [{ count: 1 }] },
  ]);
});
