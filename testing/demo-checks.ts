// What the demo's turns are held against, by the test of one hour and by that of the whole day.
import { rmSync } from "node:fs";
import { scratchFile } from "./command";
import { gapNear, soundsIn } from "./waveform";

const HALF_HOUR_MS = 1_800_000;

/** The fewest measured turns in any half hour of the range, wherever a chart's buckets happen to begin. */
export function fewestInHalfAnHour(turns: { at: string; latencyMs: number | null }[], fromMs: number, toMs: number) {
  const times = turns.filter(({ latencyMs }) => latencyMs !== null).map(({ at }) => Date.parse(at));
  const starts = [fromMs, ...times].filter((ms) => ms >= fromMs && ms + HALF_HOUR_MS <= toMs);
  return Math.min(...starts.map((start) => times.filter((ms) => ms > start && ms < start + HALF_HOUR_MS).length));
}

/** Gives the silence that is heard at a turn's time, in a recording that begins at `startedAt`. */
export function listenTo(wav: Uint8Array, startedAt: string) {
  const path = scratchFile("call.wav", wav);
  const { channels } = soundsIn(path);
  // A test's calls come to hundreds of megabytes.
  rmSync(path);
  return (at: string) => gapNear(channels, Date.parse(at) - Date.parse(startedAt));
}
