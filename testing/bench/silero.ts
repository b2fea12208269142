// Silero's model in the place of our own tests for speech, for comparison. It needs `npm install --no-save onnxruntime-web`.
import { FilePathSource } from "mediabunny";
import { bleedInto } from "../../lib/audio/bleed";
import { decodeRecording } from "../../lib/audio/decode";
import { envelopeOf } from "../../lib/audio/envelope";
import { findSounds } from "../../lib/audio/sounds";
import { groupNear } from "../../lib/base/intervals";
import { settingsSchema } from "../../lib/settings";
import { exchangesIn } from "../../lib/sources/recording/exchanges";

const [STEP, CONTEXT, STEP_MS] = [256, 32, 32];
/** Its edges are this far off, so energy places them within that. */
const SLACK_MS = 200;

async function speechBy(runtime, session, samples: Int16Array) {
  const rate = new runtime.Tensor("int64", BigInt64Array.of(8000n), []);
  let state = new runtime.Tensor("float32", new Float32Array(256), [2, 1, 128]);
  let isSpeech = false;
  const steps = [];
  for (let step = 1; (step + 1) * STEP <= samples.length; step++) {
    const piece = Float32Array.from(
      samples.subarray(step * STEP - CONTEXT, (step + 1) * STEP),
      (sample) => sample / 32_768,
    );
    const result = await session.run({
      input: new runtime.Tensor("float32", piece, [1, piece.length]),
      state,
      sr: rate,
    });
    state = result.stateN;
    // The makers' own thresholds.
    isSpeech = result.output.data[0] > (isSpeech ? 0.35 : 0.5);
    if (isSpeech) steps.push({ from: step * STEP_MS, to: (step + 1) * STEP_MS });
  }
  return groupNear(steps, 100);
}

/** Gives each of the caller's utterances in a file that has the agent on the right. */
export async function loadSilero(model: string) {
  const runtime = await import(process.env.ONNX_RUNTIME ?? "onnxruntime-web");
  const session = await runtime.InferenceSession.create(model);
  return async (path: string) => {
    const channels = await decodeRecording(new FilePathSource(path));
    const envelopes = channels.map(envelopeOf);
    const sides = [];
    for (const [place, samples] of channels.entries()) {
      const { sounds } = findSounds(envelopes[place], bleedInto(envelopes[place], envelopes[1 - place]));
      const speech = groupNear(await speechBy(runtime, session, samples), 2 * SLACK_MS).flatMap(({ from, to }) =>
        sounds
          .map((sound) => ({ from: Math.max(sound.from, from - SLACK_MS), to: Math.min(sound.to, to + SLACK_MS) }))
          .filter((part) => part.to > part.from),
      );
      sides.push({ speech, noises: [], cutOffs: [] });
    }
    return exchangesIn({ caller: sides[0], agent: sides[1] }, settingsSchema.parse({}).thresholds)
      .filter(({ speech }) => speech.length > 0)
      .map(({ speech, answer }) => ({
        endMs: speech.at(-1).to,
        latencyMs: answer[0] && answer[0].from - speech.at(-1).to,
      }));
  };
}
