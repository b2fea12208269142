// One call to a user's agent, whatever becomes of it, and the spans that it gives.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { asCall } from "../lib/audio/agent-channel";
import type { Channels } from "../lib/audio/listen";
import type { Thresholds } from "../lib/settings";
import { fitRecording, type Traced } from "../lib/sources/recording/fit";
import type { HeardCall } from "../lib/sources/recording/heard-call";
import { recordingSpan } from "../lib/sources/recording/span";
import type { Span } from "../lib/spans/span";
import { TEST_CALL_ID_PREFIX } from "../lib/test-calls/marking";
import type { Target } from "../lib/test-calls/target";
import { placeCall, type Call } from "./call";
import type { CallIds } from "./protocol";
import type { Script } from "./script";
import { LineError } from "./socket";

const POLL_MS = 1000;
/** Long enough to count as a turn if nothing answers it. */
const KEY_MS = 250;

export interface TestCall extends Call, CallIds {}

/** A call that cannot be made is an empty one with a `failure`. */
export async function placeTestCall(target: Target, script: Script, signal: AbortSignal): Promise<TestCall> {
  const digits = TEST_CALL_ID_PREFIX + randomBytes(11).toString("hex");
  const ids = { callSid: `CA${digits}`, streamSid: `MZ${digits}` };
  try {
    return { ...ids, ...(await placeCall({ ...target, ...script, ...ids, signal })) };
  } catch (failure) {
    if (!(failure instanceof LineError)) throw failure;
    const recording = { startedAt: Date.now(), said: new Int16Array(), heard: new Int16Array() };
    return { ...ids, recording, played: [], lateFrames: [], keysMs: [], failure };
  }
}

/** Keys travel beside the audio. The wait for an answer counts from the last one, as from the end of speech. */
export function heardIn({ keysMs }: TestCall, channels: Channels): HeardCall {
  const heard = asCall(channels, "right");
  const speech = [...heard.caller.speech, ...keysMs.map((ms) => ({ from: ms - KEY_MS, to: ms }))].sort(
    (a, b) => a.from - b.from,
  );
  return { ...heard, caller: { ...heard.caller, speech } };
}

/** The call as a trace of its own. */
export const ownSpan = ({ callSid, recording, failure }: TestCall, heard: HeardCall, service: string): Span =>
  recordingSpan(heard, {
    traceId: callSid.slice(2),
    conversationId: callSid,
    resource: { "service.name": service },
    anchors: [{ fileMs: 0, callMs: recording.startedAt, rate: 1 }],
    madeAtMs: Date.now(),
    errorType: failure?.type,
  });

export interface Joining {
  /** Gives the turns of a traced call, or none if there is no such call. */
  findCall(conversationId: string): Promise<Traced[]>;
  thresholds: Thresholds;
  waitMs: number;
  signal: AbortSignal;
}

/** Waits until the agent's spans show the call's end, or the time is up. */
async function awaitTraced({ callSid, streamSid }: CallIds, joining: Joining): Promise<Traced[]> {
  const giveUpAtMs = performance.now() + joining.waitMs;
  for (;;) {
    let turns = await joining.findCall(callSid);
    if (turns.length === 0) turns = await joining.findCall(streamSid);
    const leftMs = giveUpAtMs - performance.now();
    if (turns.some(({ turn }) => turn.endsCall) || leftMs <= 0 || joining.signal.aborted) return turns;
    await sleep(Math.min(POLL_MS, leftMs), undefined, { signal: joining.signal }).catch(() => undefined);
  }
}

export interface Joined {
  spans: Span[];
  whyNot?: "no_spans" | "misfit";
}

/** The spans to store: those that join the call to the agent's own, or else `own`. */
export async function joinCall(call: TestCall, heard: HeardCall, own: Span, joining: Joining): Promise<Joined> {
  const traced = heard.caller.speech.length > 0 ? await awaitTraced(call, joining) : [];
  if (traced.length === 0) return { spans: [own], whyNot: "no_spans" };
  const fit = fitRecording(heard, traced, joining.thresholds, { madeAtMs: Date.now() });
  if ("misfit" in fit) return { spans: [own], whyNot: "misfit" };
  return { spans: call.failure ? [...fit.spans, failureSpan(call, own)] : fit.spans };
}

const NOTHING = { speech: [], noises: [], cutOffs: [], dropouts: [], clicks: [], levels: "", noiseDb: 0 };

/** Only the failure, for where the call's turns come from something else. */
export const failureSpan = (call: TestCall, { resource, startUs, endUs }: Span): Span =>
  ownSpan(
    call,
    { lengthMs: (endUs - startUs) / 1000, caller: NOTHING, agent: NOTHING },
    String(resource["service.name"]),
  );
