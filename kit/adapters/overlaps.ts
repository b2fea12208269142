import type { Turn } from "../turn.js";
import type { Sound } from "./hearing.js";
import type { Playout, Stretch } from "./playout.js";

/** Sounds closer than this are one overlap. */
const LONGEST_PAUSE_MS = 400;
/** An agent that waits for a transcript stops some time after the sound. */
const LATEST_STOP_MS = 1500;

export interface Interruption {
  detectedAt?: number;
  words?: number;
}

/** Records the sounds made over an answer. It runs afterwards, when their ends and their effect are known. */
export function recordOverlaps(
  turn: Turn,
  playout: Playout,
  sounds: readonly Sound[],
  { detectedAt, words }: Interruption,
  now: number,
): void {
  const { stoppedAt } = playout;
  const overlaps = soundsOver(playout.stretches, sounds, now);
  const causedStop = (moment: number): boolean => stoppedAt !== undefined && moment >= stoppedAt - LATEST_STOP_MS;
  const cause = overlaps.findLast(({ to }) => causedStop(to));

  for (const sound of overlaps) {
    const overlap = turn.overlap({ at: sound.from, strategy: sound === cause ? "stop" : undefined });
    if (sound === cause) {
      if (detectedAt !== undefined) overlap.detected(detectedAt);
      overlap.audioStopped(stoppedAt);
    }
    overlap.end({ at: sound.to, words: sound === cause ? words : undefined });
  }

  if (cause || stoppedAt === undefined || detectedAt === undefined || !causedStop(detectedAt)) return;
  // Only the server heard this one. A stop dated before its overlap is read as a barge-in of unknown delay.
  const overlap = turn.overlap({ at: stoppedAt + 1, strategy: "stop" });
  overlap.audioStopped(stoppedAt);
  overlap.end({ at: stoppedAt + 1, words });
}

function soundsOver(played: Stretch[], sounds: readonly Sound[], now: number): Stretch[] {
  const joined: Stretch[] = [];
  for (const { from, to: lastHeard, isOver } of sounds) {
    const to = isOver ? lastHeard : now;
    if (to <= (played[0]?.from ?? Infinity)) continue;
    const last = joined.at(-1);
    if (last && from - last.to < LONGEST_PAUSE_MS) last.to = to;
    else joined.push({ from, to });
  }
  return joined.flatMap(({ from, to }) => {
    const under = played.find((stretch) => from <= stretch.to && to > stretch.from);
    return under ? [{ from: Math.max(from, under.from), to }] : [];
  });
}
