import { z } from "zod";
import { serviceSettings, type Settings } from "../settings";
import type { Turn } from "../turns/turn";
import type { TracedCall } from "./calls";

export const recordingSchema = z.object({
  url: z.string().describe("The service's recordingUrl, filled in."),
  startedAt: z.string().describe("When the call began, which is taken to be when the recording does."),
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
    for (const { turn } of call.turns) {
      const url = urlOf(turn, settings);
      if (url === undefined) continue;
      const recording = byUrl.get(url) ?? { url, startedAt: new Date(call.startMs).toISOString() };
      byUrl.set(url, recording);
      byTurn.set(turn.id, recording);
    }
  }
  return byTurn;
}
