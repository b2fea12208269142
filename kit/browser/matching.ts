// Which sounds an answer lies between. Each function gives NaN where the sounds allow more than one reading.
import type { Sound } from "./sounds.js";

/** The cue and the audio can take different routes. */
const MOST_AUDIO_LEAD_MS = 250;
const MOST_AUDIO_LAG_MS = 2000;
/** After less silence than this, a sound may be the last answer's next word. */
const LEAST_SILENCE_MS = 300;
/** A shorter sound may be a cough as well as a last word. */
const LEAST_SPEECH_MS = 250;

export function answerStart(played: Sound[], cueAt: number): number {
  const earliest = cueAt - MOST_AUDIO_LEAD_MS;
  const position = played.findIndex(({ end }) => end > earliest);
  const start = played[position]?.start ?? NaN;
  const silenceMs = start - (played[position - 1]?.end ?? -Infinity);
  return start >= earliest && start <= cueAt + MOST_AUDIO_LAG_MS && silenceMs >= LEAST_SILENCE_MS ? start : NaN;
}

/**
 * The caller waits for the agent's gap and the way there and back, so the speech ended before `latest`, by at most
 * `mostDelayMs`. Whatever came after that, the agent was not answering it.
 *
 *   microphone  ==speech==|         =cough=
 *   answer                |<-delay->|<----agent's gap---->|=======
 *                                 latest
 */
export function answeredSpeechEnd(spoken: Sound[], latest: number, mostDelayMs: number): number {
  const position = spoken.findLastIndex(({ start }) => start < latest);
  const fits = (sound?: Sound): sound is Sound =>
    sound !== undefined && sound.end <= latest && sound.end >= latest - mostDelayMs;
  const last = spoken[position];
  if (!fits(last)) return NaN;
  return last.end - last.start < LEAST_SPEECH_MS && fits(spoken[position - 1]) ? NaN : last.end;
}
