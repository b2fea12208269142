// What is kept of a recording: when each side made a sound. Times are milliseconds into the file.
import type { Interval } from "../../base/intervals";

export const LEVEL_STEP_MS = 50;

export interface Side {
  /** Parted wherever it pauses. */
  speech: Interval[];
  /** Sounds that are neither speech, music nor a tone, such as a cough. */
  noises: Interval[];
  /** The ends of speech that came in the middle of a word. */
  cutOffs: number[];
  dropouts: number[];
  clicks: number[];
  /** Its loudness, as a hexadecimal digit for each `LEVEL_STEP_MS`. */
  levels: string;
  /** The level of its background, below full scale. */
  noiseDb: number;
}

export interface HeardCall {
  lengthMs: number;
  caller: Side;
  agent: Side;
}

/** From `fileMs` on, until the next one, the file plays at this moment of the call. */
export interface Anchor {
  fileMs: number;
  /** Since the epoch. */
  callMs: number;
  /** Milliseconds of the call in each of the file. */
  rate: number;
}

export function callTimeOf(anchors: readonly Anchor[], fileMs: number): number {
  const anchor = anchors.findLast((one) => one.fileMs <= fileMs) ?? anchors[0];
  return anchor ? Math.round(anchor.callMs + (fileMs - anchor.fileMs) * anchor.rate) : fileMs;
}

/** Where in the file a moment of the call is. For one that was cut out, it is where the file goes on. */
export function fileTimeOf(anchors: readonly Anchor[], callMs: number): number {
  const place = Math.max(
    anchors.findLastIndex((one) => one.callMs <= callMs),
    0,
  );
  const [anchor, next] = [anchors[place], anchors[place + 1]];
  return anchor ? Math.min(anchor.fileMs + (callMs - anchor.callMs) / anchor.rate, next?.fileMs ?? Infinity) : callMs;
}
