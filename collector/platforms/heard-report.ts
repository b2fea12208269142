import { asCall } from "../../lib/audio/agent-channel";
import { InputError } from "../../lib/base/errors";
import type { CallReport } from "../../lib/platforms/call-report";
import type { Settings } from "../../lib/settings";
import { UNSEEN_MS } from "../../lib/sources/recording/align";
import { fitRecording } from "../../lib/sources/recording/fit";
import { recordingSpan } from "../../lib/sources/recording/span";
import { isHeardOnly } from "../../lib/sources/recording/turns";
import type { Span } from "../../lib/spans/span";
import { deriveTurns } from "../../lib/turns/derive";
import type { Turn } from "../../lib/turns/turn";
import { waterfallOf } from "../../lib/turns/waterfall";
import type { AudioPool } from "../threads/audio-pool";
import { CallError, type PlatformClient } from "./client";

const LEAST_AGREEING = 0.75;

function agrees({ id, latencyBasis, latencyMs, gapMs }: Turn): boolean {
  const unseenMs = (latencyMs ?? NaN) - (gapMs ?? NaN);
  return latencyBasis === "recording" && !isHeardOnly(id) && unseenMs >= UNSEEN_MS.least && unseenMs <= UNSEEN_MS.most;
}

/** The span of a reported call's recording, if it has one. The audio is not kept. */
export async function hearReport(
  client: PlatformClient,
  report: CallReport,
  span: Span,
  pool: AudioPool,
  settings: Settings,
): Promise<Span[]> {
  try {
    const audio = await client.recording(report);
    if (!audio) return [];
    const [heard, madeAtMs] = [asCall(await pool.listen(audio), "right"), Date.now()];
    const turns = deriveTurns([span], settings).map((one) => ({
      turn: one.turn,
      waterfall: waterfallOf(one, settings.thresholds),
    }));
    const fit = fitRecording(heard, turns, settings.thresholds, { madeAtMs });
    if ("spans" in fit) return fit.spans;
    // A report's times can be too rough to line it up by. It then begins with the call, if the latencies bear that out.
    const anchors = [{ fileMs: 0, callMs: Math.round(report.startMs), rate: 1 }];
    const placed = recordingSpan(heard, {
      traceId: span.traceId,
      parentId: span.spanId,
      conversationId: report.id,
      resource: span.resource,
      anchors,
      madeAtMs,
    });
    const agreeing = deriveTurns([span, placed], settings).filter(({ turn }) => agrees(turn));
    const measured = turns.filter(({ turn }) => turn.latencyMs !== null);
    if (agreeing.length < LEAST_AGREEING * measured.length) throw new InputError(fit.misfit);
    return [placed];
  } catch (error) {
    throw error instanceof InputError
      ? new CallError(`The recording of call ${report.id} was not measured. ${error.message}`)
      : error;
  }
}
