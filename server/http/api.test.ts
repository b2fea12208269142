import { afterAll, beforeAll, expect, it } from "vitest";
import { ROUTES } from "../../lib/api/routes";
import { encodeJson } from "../../lib/otlp/encode";
import { cleanUp, scratchFile, scratchFolder, serve } from "../../testing/command";
import { exportFiles, fixture, readJson, spansOf } from "../../testing/fixtures";

const expected = readJson(fixture("kit/expected.json"));
let server;

beforeAll(async () => {
  const config = scratchFile(
    "t.yaml",
    "dimensions: { channel: app.channel }\nservices: { support: { budget: telephony } }",
  );
  server = await serve(scratchFolder(), "--config", config);
  for (const file of ["kit", "pipecat/A"].flatMap(exportFiles)) await server.postFile(file);
  await server.built();
});
afterAll(cleanUp);

it("gives the sample's expected summary and turns", async () => {
  expect(await server.get("summary?service=support&region=eu-west")).toEqual(expected.summary);
  const { turns, nextCursor } = await server.get("turns?conversationId=call-c39b84b6&limit=20");
  expect(turns.map(({ at, stagesMs, outcome }) => [at, stagesMs, outcome])).toEqual(
    expected.turns.map(({ at, stagesMs, outcome }) => [at, stagesMs, outcome]),
  );
  expect(nextCursor).toBeNull();
});

it.each([
  ["service=support&service=bike-shop-agent", 30],
  ["service=support&region=elsewhere", 0],
  ["outcome=cut_off", 2],
  ["service=support&limit=5", 20],
  ["from=2026-12-01T09:00:03.582Z&to=2026-12-01T09:00:15.421Z", 2],
  ["to=2026-12-01T10:01+01:00", 10],
  ["from=2026-12-02", 10],
])("filters by %s", async (query, turns) => {
  expect((await server.get(`summary?${query}`)).turns).toBe(turns);
});

it("pages by cursor", async () => {
  const first = await server.get("turns?service=support&sort=slowest&limit=2");
  const second = await server.get(`turns?service=support&sort=slowest&limit=2&cursor=${first.nextCursor}`);
  expect([...first.turns, ...second.turns].map((turn) => turn.latencyMs)).toEqual([38426, 1507, 1503, 1010]);
});

it("uses a service's own budget, and says when services differ", async () => {
  const budgetFor = async (query) =>
    server.get(`breakdown?${query}`).then(({ breakdown, budgetsDiffer }) => [breakdown.budget.totalMs, budgetsDiffer]);
  expect([await budgetFor("service=support"), await budgetFor(""), await budgetFor("budget=cascade")]).toEqual([
    [1500, false],
    [500, true],
    [800, false],
  ]);
});

it("gives a turn's waterfall, from arrival to last audio", async () => {
  const { turns } = await server.get("turns?service=support&limit=3");
  const { waterfall, previousId, nextId } = await server.get(`turns/${turns[1].id}`);
  expect(waterfall).toMatchObject({ start: -1582, committed: 212, firstAudio: 599, lastAudio: 3099, end: 3099 });
  expect(waterfall.gap.map(({ stage, to }) => `${stage} ${to}`)).toEqual([
    "asr 148",
    "endpointing 212",
    "other 216",
    "llm 425",
    "chunking 496",
    "tts 599",
  ]);
  expect([previousId, nextId]).toEqual([turns[0].id, turns[2].id]);
});

it("leaves gaps in a series where there were no turns", async () => {
  const { bucketMs, points } = await server.get("series?service=support");
  expect([bucketMs, points.length]).toEqual([5000, 27]);
  expect(points.slice(10, 12)).toMatchObject([
    { latencyMs: { p99: 38426 } },
    { at: "2026-12-01T09:00:55.000Z", latencyMs: { count: 0, p99: null } },
  ]);
});

it.each([
  ["turns?limit=1001", 400, "limit"],
  ["turns?cursor=x", 400, "cursor"],
  ["summary?from=yesterday", 400, "from: use an ISO 8601"],
  ["summary?to=2026-02-30T00:00:00Z", 400, "to:"],
  ["summary?outcome=slow", 400, "dead_air"],
  ["summary?from=2026-12-02&to=2026-12-01", 400, "from: must not be after"],
  [`turns?sort=slowest&cursor=oldest_1_${"a".repeat(32)}-${"b".repeat(16)}`, 400, "sort=oldest"],
  ["turns/%zz", 400, "url"],
  ["turns/nope", 404, "no turn"],
  ["nope", 404, "/api/v1/nope"],
])("answers %s with an error that says what is wrong", async (path, status, message) => {
  const reply = await fetch(`${server.url}/api/v1/${path}`);
  expect([reply.status, await reply.json()]).toEqual([
    status,
    { error: { code: expect.any(String), message: expect.stringContaining(message) } },
  ]);
});

it("shows what it refused, in the status and in /metrics", async () => {
  await server.post('{"resourceSpans":[{"scopeSpans":[{"spans":[{},{}]}]}]}');
  await expect
    .poll(async () => (await server.get("status")).problems)
    .toMatchObject([{ reason: "invalid_span", times: 1, spans: 2 }]);
  expect(await (await fetch(`${server.url}/metrics`)).text()).toContain(
    'turnscope_spans_refused_total{reason="invalid_span"} 2',
  );
});

it("refuses simulated spans, since it holds real data", async () => {
  const simulated = spansOf("livekit/D").map((span) => ({ ...span, resource: { "turnscope.simulated": true } }));
  const { partialSuccess } = await (await server.post(encodeJson(simulated))).json();
  expect(partialSuccess).toEqual({ rejectedSpans: "18", errorMessage: expect.stringContaining("Simulated") });
  expect(await (await fetch(`${server.url}/api/v1/rebuild`, { method: "POST" })).json()).toMatchObject({ traces: 2 });
});

it("is healthy and describes every route", async () => {
  expect([(await fetch(`${server.url}/healthz`)).status, (await fetch(`${server.url}/readyz`)).status]).toEqual([
    200, 200,
  ]);
  const { paths } = await server.get("openapi.json");
  expect(Object.values(paths).flatMap(Object.keys)).toHaveLength(Object.keys(ROUTES).length);
  expect(paths["/api/v1/conversation"].get.parameters[0]).toMatchObject({ name: "conversationId", required: true });
  expect(paths["/api/v1/turns"].get.parameters.map(({ name }) => name)).toEqual(
    expect.arrayContaining(["from", "limit", "cursor", "dimensions"]),
  );
});
