// Which of a channel's sounds are speech.
import type { Interval } from "../base/intervals";
import { FRAME_MS, type Envelope } from "./envelope";
import { PHRASE_GAP_MS, withoutMusic } from "./music";
import { decibels } from "./samples";
import type { Sounds } from "./sounds";
import { hasPitch, isBeep } from "./timbre";
import type { Voice } from "./voice-detector";

const SHORTEST_SPEECH_MS = 70;

/** `noises` are neither speech, music nor a tone. */
export function sortSounds(
  samples: Int16Array,
  envelope: Envelope,
  { sounds, power, speechPower }: Sounds,
  voice: Voice,
): Record<"speech" | "noises", Interval[]> {
  const detectedMs = ({ from, to }: Interval): number =>
    voice.stepMs *
    voice.isSpeech.subarray(Math.floor(from / voice.stepMs), Math.ceil(to / voice.stepMs)).reduce((a, b) => a + b, 0);
  const isAudible = (ms: number): boolean => (power[Math.round(ms / FRAME_MS)] ?? 0) > speechPower * decibels(-30);
  const isVoice = (sound: Interval): boolean =>
    sound.to - sound.from >= SHORTEST_SPEECH_MS &&
    detectedMs(sound) >= SHORTEST_SPEECH_MS / 2 &&
    hasPitch(samples, sound, isAudible);

  const [speech, noises]: [Interval[], Interval[]] = [[], []];
  const unlessBeeps = sounds.filter((sound) => !(sound.to - sound.from < 1000 && isBeep(samples, sound)));
  for (const own of withoutMusic({ samples, envelope, power }, unlessBeeps)) {
    const voiced = own.map(isVoice);
    // Consonants have no pitch, and lie close to a vowel.
    const isConsonant = ({ from, to }: Interval, place: number): boolean =>
      to - from < 400 &&
      ((voiced[place - 1] === true && from - (own[place - 1]?.to ?? 0) < 180) ||
        (voiced[place + 1] === true && (own[place + 1]?.from ?? 0) - to < (to - from < 30 ? 130 : PHRASE_GAP_MS)));
    own.forEach((sound, place) => (voiced[place] || isConsonant(sound, place) ? speech : noises).push(sound));
  }
  return { speech, noises: noises.filter(({ from, to }) => to - from >= SHORTEST_SPEECH_MS) };
}
