// Places test calls on a schedule. Their audio is measured in memory, and only spans are stored.
import { setTimeout as sleep } from "node:timers/promises";
import { Lateness } from "../caller/lateness";
import { plainConversation, turnsIn, withTurns } from "../caller/plan";
import type { Script } from "../caller/script";
import { loadScript } from "../caller/script-file";
import { heardIn, joinCall, ownSpan, placeTestCall } from "../caller/test-call";
import { RETRY_AFTER_SECONDS, type Intake } from "../collector/receive/intake";
import { AudioPool } from "../collector/threads/audio-pool";
import { durationMs } from "../lib/base/duration";
import { encodeJson } from "../lib/otlp/encode";
import type { Traced } from "../lib/sources/recording/fit";
import type { Span } from "../lib/spans/span";
import type { Probe } from "../lib/test-calls/settings";
import { ApiError } from "../server/http/errors";
import type { ApiParts } from "../server/http/parts";
import { detailHandlers } from "../server/routes/detail/handlers";
import { repeat } from "./repeat";
import type { Running } from "./running";

const PLAIN_TURNS = 2;
const MOST_ATTEMPTS = 5;

async function scriptOf({ script: file, protocol, turns }: Probe): Promise<Script> {
  const script = file === undefined ? await plainConversation() : await loadScript(file, protocol);
  return withTurns(script, turns ?? (file === undefined ? PLAIN_TURNS : turnsIn(script)));
}

async function findCall(api: ApiParts, conversationId: string): Promise<Traced[]> {
  try {
    return (await detailHandlers(api).conversation({ conversationId }, undefined)).turns;
  } catch (error) {
    if (error instanceof ApiError && error.code === "not_found") return [];
    throw error;
  }
}

async function store(intake: Intake, spans: Span[], signal: AbortSignal): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    const reply = await intake.receive(Buffer.from(encodeJson(spans)), false);
    if (!("refused" in reply)) return;
    if (attempt === MOST_ATTEMPTS) throw new Error(`its call could not be stored: ${reply.message}`);
    await sleep(1000 * RETRY_AFTER_SECONDS, undefined, { signal });
  }
}

export async function startProbes(running: Running, intake: Intake, api: ApiParts): Promise<void> {
  const { settings, log, onClose } = running;
  const probes = await Promise.all(settings.probes.map(async (probe) => ({ probe, script: await scriptOf(probe) })));
  const pool = new AudioPool(1);
  onClose(() => pool.close());

  for (const { probe, script } of probes) {
    repeat(running, `The probe ${probe.name}`, durationMs(probe.every), async (signal) => {
      const call = await placeTestCall(probe, script, signal);
      // A call that shutdown cut short says nothing of the agent.
      if (signal.aborted) return;
      const heard = heardIn(call, await pool.listen([call.recording.said, call.recording.heard]));
      const { spans } = await joinCall(call, heard, ownSpan(call, heard, probe.service ?? probe.name), {
        findCall: (id) => findCall(api, id),
        thresholds: settings.thresholds,
        waitMs: durationMs(probe.waitForSpans),
        signal,
      });
      await store(intake, spans, signal);
      const { warning } = new Lateness().add(call);
      if (warning) log.warn(`The probe ${probe.name}, call ${call.callSid}: ${warning}`);
      if (call.failure) throw call.failure;
    });
  }
}
