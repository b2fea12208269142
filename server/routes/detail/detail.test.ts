import { afterAll, beforeAll, expect, it } from "vitest";
import { encodeJson } from "../../../lib/otlp/encode";
import { decodeJson } from "../../../lib/otlp/request";
import { cleanUp, scratchFile, scratchFolder, serve, type Server } from "../../../testing/command";
import { spansOf, turnsFrom } from "../../../testing/fixtures";
import { ORIGIN_MS, request, span, turn } from "../../../testing/kit-spans";

const ID = `../ä ?&#%/{traceId}$& ${"x".repeat(200)}`;
const [FIRST, SECOND] = ["a".repeat(32), "b".repeat(32)];
const inTrace = (traceId, spans) => spans.map((part) => ({ ...part, traceId }));
const of = (id) => ({ "gen_ai.conversation.id": id });
const query = (id) => `conversationId=${encodeURIComponent(id)}`;

const llm = request("llm", 100, 700, { "voice.queue_ms": 450, prompt: "secret" });
const engine = span("llm_request", 90_000, 90_600, { parentId: llm.spanId, resource: { "service.name": "vllm" } });
const decode = { ...span("decode", 90_500, 90_600, { parentId: engine.spanId }), resource: engine.resource };
const SPANS = [
  ...inTrace(FIRST, [
    span("voice.conversation", -3000, 5000, { attributes: of(ID) }),
    ...turn({ commit: 200, audio: [900, 2000], attributes: of(ID) }, llm, engine, decode, request("tts", 750, 900)),
  ]),
  // The call goes on in a trace that it shares with somebody else's.
  ...inTrace(SECOND, [
    ...turn({ speech: [9000, 10_000], audio: [10_300, 11_000], attributes: of(ID) }),
    ...turn({ speech: [9500, 10_500], audio: [10_900, 12_000], attributes: of("other") }),
  ]),
];
const CAPTURED = [...spansOf("pipecat/v1.19-stalled-tools"), ...spansOf("livekit/C")];

let server: Server;
beforeAll(async () => {
  const services = { support: { recordingUrl: "https://audio.example/{conversationId}.wav" } };
  server = await serve(scratchFolder(), "--config", scratchFile("turnscope.json", JSON.stringify({ services })));
  await server.post(encodeJson([...SPANS, ...CAPTURED]));
  await server.built();
});
afterAll(cleanUp);

it("joins a conversation's traces, whatever its id holds, under one recording", async () => {
  const call = await server.get(`conversation?${query(ID)}`);
  const startedAt = new Date(ORIGIN_MS - 3000).toISOString();
  const recording = { url: `https://audio.example/${encodeURIComponent(ID)}.wav`, startedAt };
  expect(call).toMatchObject({
    startedAt,
    endedAt: null,
    traces: 2,
    turns: [
      { turn: { latencyMs: 900 }, recording },
      { turn: { latencyMs: 300 }, recording },
    ],
  });
  const [first, second] = call.turns.map(({ turn }) => turn.id);
  expect(await server.get(`turns/${first}`)).toMatchObject({ previousId: null, nextId: second });
  expect(await server.get(`turns/${second}`)).toMatchObject({ previousId: first, nextId: null, recording });
});

it("gives a turn's spans, with the deciding path and an engine's clock put right", async () => {
  const [{ id }] = await server.allTurns(query(ID));
  const { spans, waterfall } = await server.get(`turns/${id}`);
  expect(spans).toMatchObject([
    { name: "voice.turn", depth: 0, from: -1000, to: 2000, request: null },
    { name: "voice.llm", depth: 1, from: 100, to: 800, request: 0, removed: ["prompt"], otherService: null },
    { name: "llm_request", depth: 2, from: 150, to: 750, otherService: "vllm", clockShiftMs: -89_850 },
    { name: "decode", depth: 3, from: 650, to: 750 },
    { name: "voice.tts", depth: 1, request: 1 },
  ]);
  // Until the commit, the LLM's head start held nothing up.
  expect(waterfall.requests.map(({ decided }) => decided)).toEqual([
    [{ from: 200, to: 700 }],
    [{ from: 750, to: 900 }],
  ]);
});

it("exports each conversation so that it imports to the same turns, and no one else's", async () => {
  const ids = new Set((await server.allTurns()).map(({ conversationId }) => conversationId));
  expect(ids.size).toBe(4);
  for (const id of ids) {
    const file = await (await fetch(`${server.url}/api/v1/conversation/export?${query(id)}`)).text();
    const imported = turnsFrom(decodeJson(file).spans).sort((a, b) => a.at.localeCompare(b.at));
    expect(imported).toEqual(await server.allTurns(query(id)));
    expect(file).not.toContain("secret");
  }
});

it.each([
  ["conversation?conversationId=nope", "not_found"],
  ["conversation/export?conversationId=nope", "not_found"],
  ["conversation", "invalid_request"],
])("refuses %s", async (path, code) => expect((await server.get(path)).error.code).toBe(code));
