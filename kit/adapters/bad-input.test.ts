import { diag, DiagLogLevel } from "@opentelemetry/api";
import { TracerProvider } from "@opentelemetry/sdk-trace";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { VirtualClock } from "../../pipeline/time";
import { voice } from "../../testing/call-audio";
import { Conversation } from "../conversation";
import { Recorder } from "../recorder";
import { traceGeminiLive, traceOpenAIRealtime, traceTwilio, traceTwilioToGemini, traceTwilioToOpenAI } from "./index";

const logged = vi.fn();
beforeEach(() => void diag.setLogger({ error: logged }, DiagLogLevel.ERROR));
afterEach(() => {
  diag.disable();
  logged.mockClear();
});

/** The kit with no exporter, counting the spans that are open. */
function countingKit() {
  const clock = new VirtualClock(Date.parse("2026-12-01T09:00:00Z"));
  const spans = { open: 0, ended: 0 };
  const counter = { onStart: () => spans.open++, onEnd: () => void (spans.open--, spans.ended++) };
  const recorder = new Recorder(new TracerProvider({ spanProcessors: [counter] }).getTracer("test"), clock);
  return { clock, spans, turnscope: { conversation: (options) => new Conversation(recorder, options) } };
}

const [LOUD, QUIET] = [voice("ulaw", 120), Buffer.alloc(2400, 255).toString("base64")];
const JUNK = [undefined, null, -1, NaN, 1e308, "", "junk", true, [], [null], {}];
const OPENAI_TYPES = [
  ...["append", "commit", "speech_started", "speech_stopped", "committed"].map((end) => `input_audio_buffer.${end}`),
  ...["create", "created", "done", "audio.delta", "function_call_arguments.done"].map((end) => `response.${end}`),
  ...["started", "stopped", "cleared"].map((end) => `output_audio_buffer.${end}`),
  ...["conversation.item.create", "conversation.item.truncate", "session.updated", "error", "not.yet.invented"],
];

/** Messages of all three vendors in no order, with any field perhaps of the wrong type. */
function* jumble(count) {
  let state = 1;
  const pick = (items) => items[(state = (state * 48_271) % 2_147_483_647) % items.length];
  const or = (value) => pick([value, value, value, value, pick(JUNK)]);
  for (let index = 0; index < count; index++) {
    const id = or(`id-${Math.floor(index / 40)}`);
    const audio = or(pick([LOUD, QUIET]));
    const blob = or({ data: audio, mimeType: or("audio/pcm;rate=8000") });
    const offsets = { audio_start_ms: or(index), audio_end_ms: or(index) };
    const response = or({ id, status: pick(["completed", "failed", "cancelled"]), usage: or({ input_tokens: or(5) }) });
    const ids = { item_id: id, response_id: id, call_id: or(`call-${index}`) };
    yield pick([
      { type: pick(OPENAI_TYPES), ...ids, ...offsets, audio, delta: audio, response, session: pick(JUNK) },
      { event: pick(["media", "media", "mark", "clear"]), media: or({ payload: audio }), mark: or({ name: id }) },
      pick([
        { audio: blob },
        { serverContent: or({ modelTurn: or({ parts: or([{ inlineData: blob }]) }) }) },
        { serverContent: { [pick(["interrupted", "turnComplete"])]: true }, usageMetadata: pick(JUNK) },
        { toolCall: or({ functionCalls: or([{ id: ids.call_id }]) }) },
        { functionResponses: or([{ id }]), turns: pick(JUNK) },
        { [pick(["activityStart", "activityEnd"])]: {} },
      ]),
    ]);
  }
}

const ADAPTERS = [traceOpenAIRealtime, traceGeminiLive, traceTwilio, traceTwilioToOpenAI, traceTwilioToGemini];

it.each(ADAPTERS.map((trace) => [trace.name, trace]))("%s outlasts a jumble of messages", async (_, trace) => {
  const { clock, spans, turnscope } = countingKit();
  const traced = trace(turnscope, { clock });
  const adapters = "phone" in traced ? [traced.phone, traced.model] : [traced];
  let [count, mostOpen] = [0, 0];
  for (const message of jumble(12_000)) {
    for (const adapter of adapters) {
      adapter.received(message);
      adapter.sent(message);
    }
    if (++count % 20 === 0) await clock.runUntil(clock.now() + 200);
    mostOpen = Math.max(mostOpen, spans.open);
  }
  adapters[0].end();
  const endedWithCall = spans.ended;
  for (const message of jumble(200)) for (const adapter of adapters) adapter.received(message);
  await clock.runUntil(Infinity);

  expect(logged).not.toHaveBeenCalled();
  expect(endedWithCall).toBeGreaterThan(20);
  expect(mostOpen).toBeLessThan(100);
  expect(spans).toEqual({ open: 0, ended: endedWithCall });
});

it("neither throws nor logs the text of a message that is not JSON", () => {
  const { clock, turnscope } = countingKit();
  traceOpenAIRealtime(turnscope, { clock }).received("my card number is");
  expect(logged.mock.calls).toEqual([[expect.any(String), "SyntaxError"]]);
});
