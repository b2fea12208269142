import { describe, expect, it } from "vitest";
import { sglangServer, sglangSpans, vllmSpans } from "../../testing/engine-spans";
import { byEnd, fixture, readJson, repeated, spansOf, turnsFrom } from "../../testing/fixtures";
import { request, span, turn } from "../../testing/kit-spans";
import { follow } from "../../testing/live-call";
import { callsIn } from "../detail/calls";
import { DEFAULT_SETTINGS } from "../settings";
import { contentFilter } from "../spans/content";
import { deriveTurns } from "../turns/derive";
import { waterfallOf } from "../turns/waterfall";

const settings = { ...DEFAULT_SETTINGS, dimensions: { pod: "k8s.pod.name" } };
const stored = (spans) => spans.map(contentFilter(settings));
const TIMING = { queueMs: 30, prefillMs: 20, decodeMs: 40 };
const ENGINES = { vllm: vllmSpans, sglang: sglangSpans };
/** Each source, with the span that is current when its client sends a request. */
const SENDERS = { kit: "voice.llm", "pipecat/v1.19-call": "llm", "livekit/python-call": "llm_request_run" };
const CASES = Object.keys(SENDERS).flatMap((source) => Object.keys(ENGINES).map((engine) => [source, engine]));

const splitsOf = (spans) =>
  deriveTurns(stored(spans), settings)
    .filter(({ turn }) => turn.initiator === "user")
    .flatMap((derived) => waterfallOf(derived, settings.thresholds).requests.filter(({ stage }) => stage === "llm"))
    .map(({ split }) => split);

const withoutQueue = (turns) =>
  turns.map((one) => ({ ...one, queueMs: 0, usage: one.usage.map((usage) => ({ ...usage, runningMs: 0 })) }));

describe.each(CASES)("%s with %s", (source, engine) => {
  const unqueued = (spans) => spans.map((one) => ({ ...one, attributes: { ...one.attributes, "voice.queue_ms": -1 } }));
  const served = (spans, skewMs) =>
    spans.filter(({ name }) => name === SENDERS[source]).flatMap((one) => ENGINES[engine](one, { ...TIMING, skewMs }));
  const agent = unqueued(spansOf(source));

  it.each([
    ["us-east", "us-east"],
    ["eu-west", undefined],
  ])("names an engine's region of %s only if it is not the agent's", (region, expected) => {
    const placed = (spans, name) =>
      spans.map((one) => ({ ...one, resource: { ...one.resource, "cloud.region": name } }));
    const queued = turnsFrom([...placed(agent, "eu-west"), ...placed(served(agent, 0), region)], settings).filter(
      ({ queueMs, latencyMs }) => queueMs !== null && latencyMs !== null,
    );
    expect(new Set(queued.map(({ dimensions }) => dimensions.llmRegion))).toEqual(new Set([expected]));
  });

  it.each([0, -420_000, 420_000])("gains queue time and nothing else, from a clock %i ms ahead", (skewMs) => {
    const engineSpans = served(agent, skewMs).map((one) => ({ ...one, failed: true, droppedBySender: 3 }));
    const spans = [...engineSpans, ...agent, ...engineSpans];
    const [before, after] = [turnsFrom(agent, settings), turnsFrom(spans, settings)];
    expect(before.filter(({ queueMs }) => queueMs !== null)).toEqual([]);
    expect(withoutQueue(after)).toEqual(withoutQueue(before));

    const plain = after.filter(({ latencyMs, stagesMs }) => latencyMs !== null && stagesMs.tool === null);
    expect(plain.length).toBeGreaterThan(2);
    expect(new Set(plain.map(({ queueMs }) => queueMs))).toEqual(new Set([30]));
    expect(splitsOf(spans)[0]).toMatchObject(TIMING);
    const bounds = (all) => callsIn(stored(all), settings).map(({ startMs, endMs }) => [startMs, endMs]);
    expect(bounds(spans)).toEqual(bounds(agent));
  });

  it("is followed live on a slow clock without holding the call, and when it comes after its turn has settled", () => {
    const call = stored(byEnd(unqueued(repeated(source, source === "kit" ? 2 : 4))));
    const batches = call.map((one) => [...stored(served([one], -420_000)), one]);
    const late = batches.find((batch) => batch.length > 1 && batch.at(-1).startUs > call[0].startUs + 5e6).splice(0, 1);
    const live = batches.slice(0, -1);
    const sent = Array.from({ length: Math.ceil(live.length / 10) }, (_, at) =>
      live.slice(10 * at, 10 * at + 10).flat(),
    );
    const before = follow(sent, settings);
    expect(before.turns).toEqual(turnsFrom(sent.flat(), settings));
    expect(before.loads).toBeLessThanOrEqual(2);
    expect(before.mostHeld).toBeLessThan(sent.flat().length / 2);

    const after = follow([...sent, late], settings);
    expect(after.turns).toEqual(turnsFrom([...sent.flat(), ...late], settings));
    expect(after.turns).not.toEqual(before.turns);
  });
});

it.each(Object.keys(ENGINES))("makes no turn of %s's spans alone", (engine) => {
  expect(turnsFrom(ENGINES[engine](request("llm", 0, 100), TIMING))).toEqual([]);
});

describe("a request's split", () => {
  const llm = request("llm", 0, 500);
  const splitWith = (...spans) => splitsOf(turn({ audio: [700, 2000] }, ...spans))[0];
  const timing = { queueMs: 300, prefillMs: 160, decodeMs: 100 };
  const whole = { from: 0, networkMs: 40, ...timing };
  const withAttributes = ([one], pick) => ({
    ...one,
    attributes: Object.fromEntries(Object.entries(one.attributes).filter(([key]) => pick(key))),
  });

  it.each([
    ["a hosted API", [], null],
    ["vLLM", vllmSpans(llm, timing), whole],
    ["vLLM's V0 engine", [withAttributes(vllmSpans(llm, timing), (key) => !key.includes("in_model"))], whole],
    ["choices made side by side", [...vllmSpans(llm, { ...timing, queueMs: 330 }), ...vllmSpans(llm, timing)], whole],
    [
      "vLLM's prefill and decode servers",
      [
        ...vllmSpans(llm, { queueMs: 200, prefillMs: 150, decodeMs: 0 }),
        ...vllmSpans(llm, { queueMs: 100, prefillMs: 10, decodeMs: 100, skewMs: 360 }),
      ],
      whole,
    ],
    ["SGLang on two ranks", sglangSpans(llm, timing), whole],
    ["SGLang with its scope lost", sglangSpans(llm, timing).map((one) => ({ ...one, scope: "" })), whole],
    ["SGLang's root alone, whose prefill includes the queue", sglangSpans(llm, timing).slice(0, 1), null],
    [
      "a request that SGLang retracted",
      sglangServer(
        llm,
        "",
        [
          ["prefill_waiting", 300],
          ["prefill_forward", 160],
          ["prefill_forward", 80],
        ],
        100,
      ),
      whole,
    ],
    [
      "SGLang's prefill and decode servers",
      [
        ...sglangServer(
          llm,
          "prefill",
          Object.entries({
            prefill_bootstrap: 50,
            prefill_waiting: 180,
            prefill_forward: 140,
            prefill_transfer_kv_cache: 20,
          }),
          1,
        ),
        ...sglangServer(
          llm,
          "decode",
          Object.entries({ decode_bootstrap: 45, decode_transferred: 345, decode_waiting: 70, decode_forward: 100 }),
          100,
          -90_000,
        ),
      ],
      whole,
    ],
    [
      "durations longer than the wait",
      vllmSpans(llm, { ...timing, prefillMs: 400 }),
      { ...whole, prefillMs: 400, networkMs: null },
    ],
    ["a negative queue", vllmSpans(llm, { ...timing, queueMs: -5 }), null],
  ])("of %s", (_, engineSpans, want) => expect(splitWith(llm, ...engineSpans)).toEqual(want));

  it("does not take the decoding of a tool call for network", () => {
    const call = span("voice.llm", 0, 600, { at: { output_ready: 600 } });
    expect(splitWith(call, ...vllmSpans(call, timing))).toEqual(whole);
  });

  it("prefers the kit's own queue time, which alone tells nothing of the rest", () => {
    const stated = request("llm", 0, 500, { "voice.queue_ms": 280 });
    expect(splitWith(stated)).toEqual({ from: 0, networkMs: null, queueMs: 280, prefillMs: null, decodeMs: null });
    expect(splitWith(stated, ...vllmSpans(stated, timing))).toEqual({ ...whole, queueMs: 280, networkMs: 60 });
  });

  it("counts a queue only until the agent gave the request up", () => {
    const cancelled = span("voice.llm", 0, 200, { attributes: { "voice.cancelled": true } });
    expect(splitWith(cancelled, ...sglangSpans(cancelled, timing))).toMatchObject({ queueMs: 200, networkMs: null });
  });
});

it.each(["pipecat", "livekit-python", "livekit-node"])("reads what the recipe for %s really exported", (name) => {
  const spans = spansOf(`engine-queue/${name}`);
  const { requests } = readJson(fixture("engine-queue", name, "truth.json"));
  const [idle, queued, toolCall, afterTool] = requests.map(({ queueMs }) => queueMs);
  const turns = turnsFrom(spans).filter(({ initiator }) => initiator === "user");
  expect(turns.map(({ queueMs }) => queueMs)).toEqual([idle, queued, toolCall + afterTool]);
  expect(splitsOf(spans)).toMatchObject(
    requests.map(({ queueMs, prefillMs, decodeMs }) => ({ queueMs, prefillMs, decodeMs })),
  );
  expect(splitsOf(spans).map(({ networkMs }) => networkMs)).not.toContain(null);
  const agentAlone = turnsFrom(spans.filter(({ resource }) => resource["service.name"] !== "vllm"));
  expect(withoutQueue(turnsFrom(spans))).toEqual(withoutQueue(agentAlone));
});
