import { TracerProvider } from "@opentelemetry/sdk-trace";
import { expect, it } from "vitest";
import { ignoreAbort, sleep, VirtualClock } from "../../time";
import { BatchingServer } from "./batching-server";
import { VllmTelemetry } from "./vllm-telemetry";

const HARDWARE = { slots: 2, stepMs: 10, stepMsPerRequest: 5, prefillMsPerToken: 1 };
const TRACE = "0af7651916cd43dd8448eb211c80319c";
/** 32 tokens, which is two blocks. */
const prompt = (first, second = first) => first.repeat(64) + second.repeat(64);

function setUp(cacheTokens = 1000) {
  const clock = new VirtualClock(Date.parse("2026-12-01T09:00:00Z"));
  const origin = clock.now();
  const spans = [];
  const provider = new TracerProvider({ spanProcessors: [{ onStart() {}, onEnd: (span) => spans.push(span) }] });
  const telemetry = new VllmTelemetry("m", provider.getTracer("vllm"), () => server.load);
  const server = new BatchingServer(clock, () => ({ ...HARDWARE, cacheTokens }), telemetry);
  const ask = async (text, outputTokens, signal = new AbortController().signal) => {
    const request = { prompt: text, outputTokens, traceparent: `00-${TRACE}-b7ad6b7169203331-01` };
    const tokens = [];
    for await (const job of server.generate(request, signal)) tokens.push([clock.now() - origin, job.cachedTokens]);
    return { at: tokens.map(([ms]) => ms), cached: tokens[0][1] };
  };
  const play = async (work) => (await Promise.all([work, clock.runUntil(Infinity)]))[0];
  const metric = async (name) =>
    Number(new RegExp(`^vllm:${name}\\S* (\\S+)$`, "m").exec(await telemetry.registry.metrics())?.[1]);
  return { clock, ask, play, spans, metric };
}

it("makes a request wait for a slot, and reports that wait as vLLM does", async () => {
  const { clock, ask, play, spans, metric } = setUp();
  const load = sleep(clock, 50).then(() =>
    Promise.all([metric("num_requests_running"), metric("num_requests_waiting")]),
  );
  // Alone: 10 + 5 + 32 = 47. Two in the batch, one new: + 20 + 32 = 99. Then the third, in the first one's place: 151.
  const answers = await play(Promise.all([ask(prompt("a"), 2), ask(prompt("b"), 3), ask(prompt("c"), 1)]));
  expect(answers.map(({ at }) => at)).toEqual([[47, 99], [99, 151, 166], [151]]);
  expect(await load).toEqual([2, 1]);
  expect(spans.map((span) => [span.name, span.spanContext().traceId, span.attributes])).toMatchObject([
    ["llm_request", TRACE, { "gen_ai.latency.time_in_queue": 0, "gen_ai.latency.e2e": 0.099 }],
    ["llm_request", TRACE, { "gen_ai.latency.time_in_queue": 0.099, "gen_ai.latency.time_in_model_prefill": 0.052 }],
    ["llm_request", TRACE, { "gen_ai.latency.time_in_queue": 0.047, "gen_ai.usage.completion_tokens": 3 }],
  ]);
  expect(await metric("request_queue_time_seconds_sum")).toBeCloseTo(0.146);
  expect(await metric("generation_tokens_total")).toBe(6);
});

it("finds a block again only after the same prefix, and forgets the oldest", async () => {
  const { ask, play, metric } = setUp(64);
  const inTurn = async () => {
    const cached = [];
    for (const text of ["aa", "aa", "ab", "ca", "dd", "aa"]) cached.push((await ask(prompt(...text), 1)).cached);
    return cached;
  };
  expect(await play(inTurn())).toEqual([0, 32, 16, 0, 0, 0]);
  expect([await metric("prefix_cache_hits_total"), await metric("prefix_cache_queries_total")]).toEqual([48, 192]);
});

it("lets in only what fits the cache, and preempts the newest request when the answers outgrow it", async () => {
  const both = ({ ask, play }) => play(Promise.all([ask(prompt("a"), 4), ask(prompt("b"), 3)]));
  // 33 tokens are held, and 32 more do not fit: the second waits for the first to end, though a slot is free.
  const tight = setUp(64);
  expect((await both(tight)).map(({ at }) => at)).toEqual([
    [47, 62, 77, 92],
    [139, 154, 169],
  ]);
  expect(await tight.metric("num_preemptions_total")).toBe(0);
  // It fits, until both have one more token. Its 33 tokens are then computed again: 129 + 15 + 33 = 177.
  const outgrown = setUp(65);
  expect((await both(outgrown)).map(({ at }) => at)).toEqual([
    [47, 99, 114, 129],
    [99, 177, 192],
  ]);
  expect(await outgrown.metric("num_preemptions_total")).toBe(1);
});

it("frees the slot of an aborted request, and has no span for it", async () => {
  const { clock, ask, play, spans, metric } = setUp();
  const cancelling = new AbortController();
  clock.after(100, () => cancelling.abort());
  const cancelled = [ask("", 99, cancelling.signal), ask("", 99, cancelling.signal)].map((it) => it.catch(ignoreAbort));
  const [waiting] = await play(Promise.all([ask("", 1), ...cancelled]));
  expect(waiting.at).toEqual([130]);
  expect(spans).toHaveLength(1);
  expect(await metric('request_success_total{finished_reason="abort"')).toBe(2);
});
