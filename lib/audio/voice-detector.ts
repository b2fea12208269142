import loadFvad, { type Fvad } from "@echogarden/fvad-wasm";
import { FULL_SCALE, SAMPLES_PER_MS } from "./samples";

/** What the detector makes of a channel. */
export interface Voice {
  stepMs: number;
  /** For each step, 1 or 0. */
  isSpeech: Uint8Array;
}

const STEP_MS = 10;
const STEP_SAMPLES = STEP_MS * SAMPLES_PER_MS;
/** Of 0 to 3. What it lets through is sorted out afterwards, and what it misses would be lost. */
const AGGRESSIVENESS = 1;

let loading: Promise<Fvad> | undefined;

/** WebRTC's voice activity detector, at its default rate of 8 kHz. `gain` brings the speech to a usual loudness. */
export async function detectVoice(samples: Int16Array, gain: number): Promise<Voice> {
  const fvad = await (loading ??= loadFvad());
  const [detector, pointer] = [fvad._fvad_new(), fvad._malloc(2 * STEP_SAMPLES)];
  fvad._fvad_set_mode(detector, AGGRESSIVENESS);
  const frame = fvad.HEAP16.subarray(pointer / 2, pointer / 2 + STEP_SAMPLES);
  const isSpeech = Uint8Array.from({ length: Math.floor(samples.length / STEP_SAMPLES) }, (_, step) => {
    for (let index = 0; index < STEP_SAMPLES; index++)
      frame[index] = Math.max(
        Math.min(gain * (samples[step * STEP_SAMPLES + index] ?? 0), FULL_SCALE - 1),
        -FULL_SCALE,
      );
    return fvad._fvad_process(detector, pointer, STEP_SAMPLES);
  });
  fvad._free(pointer);
  fvad._fvad_free(detector);
  return { stepMs: STEP_MS, isSpeech };
}
