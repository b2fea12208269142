import { z } from "zod";
import { isPresent } from "../base/collections";
import { serviceSettings, type Settings } from "../settings";
import { callTimeOf, LEVEL_STEP_MS } from "../sources/recording/heard-call";
import { recordingIn } from "../sources/recording/span";
import type { Turn } from "../turns/turn";
import type { TracedCall } from "./calls";

const anchorsSchema = z
  .array(z.object({ fileMs: z.number(), callMs: z.number(), rate: z.number() }))
  .describe(
    "From `fileMs` on, the file plays at `callMs` since the epoch, and each of its ms is `rate` ms of the call.",
  );

export const waveformsSchema = z.object({
  lengthMs: z.number(),
  anchors: anchorsSchema,
  caller: z.string().describe(`A hexadecimal digit of loudness for each ${LEVEL_STEP_MS} ms of the file.`),
  agent: z.string(),
});
export type Waveforms = z.infer<typeof waveformsSchema>;

/** Null unless a recording of the call has been measured. */
export function waveformsOf(calls: readonly TracedCall[]): Waveforms | null {
  const stored = calls.map(({ tree }) => recordingIn(tree)).find(isPresent);
  if (!stored) return null;
  const { lengthMs, caller, agent } = stored.heard;
  return { lengthMs, anchors: stored.anchors, caller: caller.levels, agent: agent.levels };
}

export const recordingSchema = z.object({
  url: z.string().describe("The service's recordingUrl, filled in."),
  startedAt: z
    .string()
    .describe("When the recording begins. Unless it was measured, that is taken to be when the call does."),
  anchors: anchorsSchema.nullable(),
});
export type Recording = z.infer<typeof recordingSchema>;

function urlOf(turn: Turn, settings: Settings): string | undefined {
  return serviceSettings(settings, turn.dimensions.service).recordingUrl?.replace(
    /\{(conversationId|traceId)\}/g,
    (_, name: "conversationId" | "traceId") => encodeURIComponent(turn[name].toWellFormed()),
  );
}

/** By turn id. Traces that come to the same address share one recording, which begins with the earliest. */
export function recordingsOf(calls: readonly TracedCall[], settings: Settings): Map<string, Recording> {
  const byUrl = new Map<string, Recording>();
  const byTurn = new Map<string, Recording>();
  for (const call of calls) {
    const anchors = recordingIn(call.tree)?.anchors ?? null;
    const startedAt = new Date(anchors ? callTimeOf(anchors, 0) : call.startMs).toISOString();
    for (const { turn } of call.turns) {
      const url = urlOf(turn, settings);
      if (url === undefined) continue;
      const recording = byUrl.get(url) ?? { url, startedAt, anchors };
      byUrl.set(url, recording);
      byTurn.set(turn.id, recording);
    }
  }
  return byTurn;
}
