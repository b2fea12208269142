// Which sound began when: a call's audio in a few kilobytes, as plain data that can be sent between threads.
import { wavOf } from "../audio/wav";

export interface TrackScript {
  /** The track's different sounds, which it shares with other calls. */
  sounds: Int16Array[];
  /** For each clip, its place in `sounds` and the sample at which it starts. */
  soundIndexes: Uint32Array;
  starts: Uint32Array;
  /** Loops wherever no clip sounds, for `length` samples from the track's start. */
  background?: { sound: Int16Array; length: number };
}

export interface TapeScript {
  caller: TrackScript;
  agent: TrackScript;
}

/** Where frames came in a burst and fall on each other, the louder sample is kept. */
export function renderTrack({ sounds, soundIndexes, starts, background }: TrackScript): Int16Array {
  const clips = Array.from(starts, (from, clip) => ({
    from,
    samples: sounds[soundIndexes[clip] ?? 0] ?? new Int16Array(),
  })).sort((a, b) => a.from - b.from);
  const length = clips.reduce(
    (end, { from, samples }) => Math.max(end, from + samples.length),
    background?.length ?? 0,
  );
  const track = new Int16Array(length);
  if (background) {
    for (let from = 0; from < background.length; from += background.sound.length)
      track.set(background.sound.subarray(0, background.length - from), from);
  }
  let writtenUntil = 0;
  for (const { from, samples } of clips) {
    const overlap = Math.min(Math.max(writtenUntil - from, 0), samples.length);
    for (let index = 0; index < overlap; index++) {
      const sample = samples[index] ?? 0;
      if (Math.abs(sample) > Math.abs(track[from + index] ?? 0)) track[from + index] = sample;
    }
    track.set(samples.subarray(overlap), from + overlap);
    writtenUntil = Math.max(writtenUntil, from + samples.length);
  }
  return track;
}

/** The caller is on the left, and the agent on the right. */
export const renderWav = ({ caller, agent }: TapeScript): Buffer => wavOf(renderTrack(caller), renderTrack(agent));
