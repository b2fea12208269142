import type { Attributes } from "@opentelemetry/api";
import { ATTRIBUTE } from "./convention.js";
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
const FIELDS: [keyof PlaybackReport, attribute: string, most: number][] = [
  ["waitMs", ATTRIBUTE.clientWaitMs, HOUR_MS],
  ["bufferMs", ATTRIBUTE.clientBufferMs, HOUR_MS],
  ["underruns", ATTRIBUTE.clientUnderruns, 1_000_000],
  ["playedMs", ATTRIBUTE.clientPlayedMs, HOUR_MS],
  ["rttMs", ATTRIBUTE.clientRttMs, HOUR_MS],
  ["jitterMs", ATTRIBUTE.clientJitterMs, HOUR_MS],
  ["packetLoss", ATTRIBUTE.clientPacketLoss, 1],
];

/** A client that gets one figure wrong is trusted with none, and the turn then shows a warning. */
export function playbackAttributes(report: unknown): Attributes {
  const attributes: Attributes = {};
  for (const [name, attribute, most] of FIELDS) {
    const value = fieldsOf(report)[name];
    if (value === undefined || value === null) continue;
    attributes[attribute] = amount(value, most);
    if (attributes[attribute] === undefined) return { [ATTRIBUTE.clientMalformed]: true };
  }
  return attributes;
}
