// Plays a call through the kit on a virtual clock, and gives back its spans without sending them anywhere.
import { TracerProvider } from "@opentelemetry/sdk-trace";
import { Conversation } from "../kit/conversation";
import { Recorder } from "../kit/recorder";
import { sleep, VirtualClock } from "../pipeline/time";
import { ORIGIN_MS } from "./kit-spans";

const sinceOrigin = ([seconds, nanos]: [number, number]) => seconds * 1000 - ORIGIN_MS + nanos / 1e6;

export function recordingCall(clock, { content = false } = {}) {
  const spans = [];
  const done = () => Promise.resolve();
  const collect = { onStart() {}, onEnd: (span) => spans.push(span), forceFlush: done, shutdown: done };
  const tracer = new TracerProvider({ spanProcessors: [collect] }).getTracer("test");
  return { call: new Conversation(new Recorder(tracer, clock, content)), spans };
}

/** The script gets an agent's turn. Times in the result are milliseconds after its start. */
export async function playTurn(script, options = {}) {
  const clock = new VirtualClock(ORIGIN_MS);
  const { call, spans } = recordingCall(clock, options);
  const wait = (ms: number, signal?: AbortSignal) => sleep(clock, ms, signal);
  /** Each step is a wait and the chunk that follows it. */
  async function* engine(...steps) {
    for (const [ms, chunk] of steps) yield await wait(ms).then(() => chunk);
  }
  const turn = call.agentTurn();
  await Promise.all([script({ call, turn, wait, engine }).then(() => turn.end()), clock.runUntil(Infinity)]);
  const named = (name: string) =>
    spans
      .filter((span) => span.name === `voice.${name}`)
      .map((span) => ({
        from: sinceOrigin(span.startTime),
        to: sinceOrigin(span.endTime),
        ...Object.fromEntries(span.events.map((event) => [event.name, sinceOrigin(event.time)])),
        ...span.attributes,
      }));
  return { named, turn: named("turn")[0] };
}

export async function drain(stream, each = (chunk): unknown => chunk) {
  for await (const chunk of stream) await each(chunk);
}
