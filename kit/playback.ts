import type { Span } from "@opentelemetry/api";
import { ATTRIBUTE } from "./convention.js";
import { setIfKnown } from "./recorder.js";
import { amount, fieldsOf } from "./values.js";

/** What the client measured, on its own clock. Leave out what it does not know. */
export interface PlaybackReport {
  /** From the end of speech at the microphone to the first sample played. */
  waitMs?: number;
  /** From the first byte received to the first sample played. */
  bufferMs?: number;
  underruns?: number;
  /** How much of the answer was played. */
  playedMs?: number;
  rttMs?: number;
  jitterMs?: number;
  /** From 0 to 1. */
  packetLoss?: number;
}

const HOUR_MS = 3_600_000;
const MOST_UNDERRUNS = 1_000_000;

const isSound = (value: unknown, most = HOUR_MS): boolean =>
  value === undefined || value === null || amount(value, most) !== undefined;

/** A client that gets one figure wrong is trusted with none, and the turn then shows a warning. */
export function recordPlayback(span: Span, report: unknown): void {
  const { waitMs, bufferMs, underruns, playedMs, rttMs, jitterMs, packetLoss } = fieldsOf(report);
  const areDurations = [waitMs, bufferMs, playedMs, rttMs, jitterMs].every((ms) => isSound(ms));
  if (!areDurations || !isSound(underruns, MOST_UNDERRUNS) || !isSound(packetLoss, 1)) {
    span.setAttribute(ATTRIBUTE.clientMalformed, true);
    return;
  }
  setIfKnown(span, ATTRIBUTE.clientWaitMs, amount(waitMs));
  setIfKnown(span, ATTRIBUTE.clientBufferMs, amount(bufferMs));
  setIfKnown(span, ATTRIBUTE.clientUnderruns, amount(underruns));
  setIfKnown(span, ATTRIBUTE.clientPlayedMs, amount(playedMs));
  setIfKnown(span, ATTRIBUTE.clientRttMs, amount(rttMs));
  setIfKnown(span, ATTRIBUTE.clientJitterMs, amount(jitterMs));
  setIfKnown(span, ATTRIBUTE.clientPacketLoss, amount(packetLoss));
}
