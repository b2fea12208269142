import { asCall } from "../../lib/audio/agent-channel";
import { InputError } from "../../lib/base/errors";
import type { CallReport } from "../../lib/platforms/call-report";
import type { Settings } from "../../lib/settings";
import { fitRecording } from "../../lib/sources/recording/fit";
import { recordingSpan } from "../../lib/sources/recording/span";
import type { Span } from "../../lib/spans/span";
import { deriveTurns } from "../../lib/turns/derive";
import { waterfallOf } from "../../lib/turns/waterfall";
import type { AudioPool } from "../threads/audio-pool";
import { CallError, type PlatformClient } from "./client";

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
    // It is known to be this call's, and a report's times can be too rough to line it up by.
    const anchors = [{ fileMs: 0, callMs: Math.round(report.startMs), rate: 1 }];
    return [
      recordingSpan(heard, {
        traceId: span.traceId,
        parentId: span.spanId,
        conversationId: report.id,
        resource: span.resource,
        anchors,
        madeAtMs,
      }),
    ];
  } catch (error) {
    throw error instanceof InputError
      ? new CallError(`The recording of call ${report.id} was not measured. ${error.message}`)
      : error;
  }
}
