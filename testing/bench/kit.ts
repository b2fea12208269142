// What the built kit costs a call: a turn against the same spans written by hand, and each chunk of a stream.
// Usage: npx tsx testing/bench/kit.ts
import assert from "node:assert";
import { AsyncLocalStorage } from "node:async_hooks";
import { ROOT_CONTEXT, trace } from "@opentelemetry/api";
import { TracerProvider } from "@opentelemetry/sdk-trace";
import { systemClock } from "../../kit/dist/clock.js";
import { Conversation } from "../../kit/dist/conversation.js";
import { Recorder } from "../../kit/dist/recorder.js";

const ROUNDS = 201;
const [TURNS, CHUNKS] = [500, 10_000];
const [MOST_RATIO, MOST_CHUNK_US] = [1.5, 2];

// Nothing is exported: encoding costs both sides the same, and would only pull the ratio towards 1.
let ended;
const done = () => Promise.resolve();
const processor = { onStart() {}, onEnd: (span) => ended?.push(span), forceFlush: done, shutdown: done };
const tracer = new TracerProvider({ spanProcessors: [processor] }).getTracer("bench");
const CALL = { id: "call", transport: "websocket" };
const call = new Conversation(new Recorder(tracer, systemClock), CALL);
const callContext = trace.setSpan(ROOT_CONTEXT, tracer.startSpan("voice.conversation"));

async function* repeat(chunk, times) {
  for (let count = 0; count < times; count++) yield chunk;
}
const SENTENCE = "We open at nine tomorrow, and close at five.";
const FRAME = Buffer.alloc(640);
const pcm = { audioMs: (frame) => frame.length / 32 };
const transcribe = async () => "When do you open?";

async function turnByKit(conversation = call) {
  const turn = conversation.userTurn();
  turn.speechEnded();
  await turn.asr({ provider: "acme", model: "ears" }).run(transcribe);
  turn.committed();
  const llm = turn.llm({ provider: "acme", model: "brain" });
  llm.usage({ inputTokens: 200, outputTokens: 12 });
  let reply = "";
  for await (const token of llm.stream(repeat(SENTENCE, 1))) reply += token;
  const tts = turn.tts({ provider: "acme", model: "mouth" });
  tts.text(reply);
  for await (const frame of tts.stream(repeat(FRAME, 1), pcm)) if (frame) turn.audioSent();
  turn.end();
  turn.playback({ waitMs: 600, bufferMs: 40, underruns: 0 });
}

/** Writes constants where the kit measures and counts, so the ratio charges the kit for all of that work. */
async function turnByHand() {
  const attributes = {
    "gen_ai.conversation.id": "call",
    "voice.transport": "websocket",
    "voice.architecture": "cascade",
    "voice.turn.index": 0,
  };
  const turn = tracer.startSpan("voice.turn", { attributes }, callContext);
  const inTurn = trace.setSpan(callContext, turn);
  turn.addEvent("user.speech_start").addEvent("user.speech_end");
  const asr = tracer.startSpan("voice.asr", engine("ears"), inTurn);
  await transcribe();
  asr.end();
  turn.addEvent("turn.committed");
  const llm = tracer.startSpan("voice.llm", engine("brain"), inTurn);
  for await (const token of repeat(SENTENCE, 1)) if (token) llm.addEvent("output_ready");
  llm.setAttributes({
    "gen_ai.usage.input_tokens": 200,
    "gen_ai.usage.output_tokens": 12,
    "voice.stream.chunks": 1,
    "voice.stream.held_ms": 0,
  });
  llm.end();
  const tts = tracer.startSpan("voice.tts", engine("mouth"), inTurn);
  for await (const frame of repeat(FRAME, 1)) if (frame) tts.addEvent("output_ready");
  turn.addEvent("agent.first_audio");
  tts.setAttributes({
    "voice.usage.characters": 44,
    "voice.usage.audio_seconds": 0.02,
    "voice.tts.markdown_marks": 0,
    "voice.tts.split_numbers": 0,
    "voice.stream.chunks": 1,
    "voice.stream.held_ms": 0,
    "voice.real_time_factor": 0,
  });
  tts.end();
  turn.addEvent("agent.last_audio").setAttributes({ "voice.tts.starved_ms": 0, "voice.output.generated_ms": 20 }).end();
  const report = { "voice.client.wait_ms": 600, "voice.client.buffer_ms": 40, "voice.client.underruns": 0 };
  tracer.startSpan("voice.playback", { attributes: report }, inTurn).end();
}

const engine = (model) => ({ attributes: { "gen_ai.provider.name": "acme", "gen_ai.request.model": model } });

async function shapeOf(playTurn) {
  const spans = (ended = []);
  await playTurn();
  ended = undefined;
  return spans.map(({ name, attributes, events }) => [
    name,
    Object.keys(attributes).sort(),
    events.map((event) => event.name).sort(),
  ]);
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Microseconds for each of `count` things, in rounds that take turns so that a noisy spell hits both alike. */
async function compare(count, plain, withKit) {
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) {
    const us = new Map();
    for (const work of round % 2 ? [plain, withKit] : [withKit, plain]) {
      const start = performance.now();
      await work();
      us.set(work, ((performance.now() - start) * 1000) / count);
    }
    rounds.push({ plain: us.get(plain), kit: us.get(withKit) });
  }
  return (figure) => median(rounds.map(figure));
}

function report(name, figure, most, detail) {
  console.log(`${name}: ${detail}${figure > most ? `, over the target of ${most}` : ""}`);
  if (figure > most) process.exitCode = 1;
}

async function measure(setting) {
  const turns = (playTurn) => async () => {
    for (let count = 0; count < TURNS; count++) await playTurn();
  };
  const turn = await compare(TURNS, turns(turnByHand), turns(turnByKit));
  const ratio = turn(({ plain, kit }) => kit / plain);
  const [plainUs, kitUs] = [turn(({ plain }) => plain), turn(({ kit }) => kit)].map((us) => us.toFixed(1));
  report(
    `A turn, ${setting}`,
    ratio,
    MOST_RATIO,
    `${kitUs} µs against ${plainUs} µs by hand, ${ratio.toFixed(2)} times`,
  );

  const chatChunk = { id: "a", choices: [{ index: 0, delta: { content: "nine" }, finish_reason: null }], usage: null };
  const drain = async (stream) => {
    for await (const chunk of stream) assert(chunk);
  };
  for (const [name, stage, chunk, how] of [
    ["An OpenAI chunk", "llm", chatChunk],
    ["An audio chunk", "tts", FRAME, pcm],
  ]) {
    const watched = async () => {
      const turn = call.agentTurn();
      await drain(turn[stage]().stream(repeat(chunk, CHUNKS), how));
      turn.end();
    };
    const us = (await compare(CHUNKS, () => drain(repeat(chunk, CHUNKS)), watched))(({ plain, kit }) => kit - plain);
    report(`${name}, ${setting}`, us, MOST_CHUNK_US, `${us.toFixed(2)} µs more`);
  }
}

// On a clock that stands still, since a tick at the wrong moment holds back the real-time factor.
const stillCall = new Conversation(new Recorder(tracer, { ...systemClock, now: () => 1e12 }), CALL);
assert.deepEqual(
  await shapeOf(() => turnByKit(stillCall)),
  await shapeOf(turnByHand),
  "Both must write the same spans",
);
await measure("plain");
// OpenTelemetry's context manager turns these hooks on as soon as anything makes a span active.
await new AsyncLocalStorage().run({}, () => measure("with async hooks"));
