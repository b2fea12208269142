import { z } from "zod";
import { joined, msOf } from "../../audio/pcm";
import { wavOf } from "../../audio/wav";
import type { EngineRequest, Recogniser } from "../engine";
import type { EndpointClient } from "./client";

/** OpenAI refuses shorter audio, and no word fits in it. */
const MIN_AUDIO_MS = 100;
/** How Whisper writes down what is not speech: [BLANK_AUDIO], (wind blowing), *cough*, ♪ la la ♪. */
const SOUND_LABEL = /\[[^\]]*\]|\([^)]*\)|\*[^*]*\*|♪[^♪]*♪/g;

const transcriptionSchema = z.object({
  text: z.string(),
  usage: z.object({ input_tokens: z.number(), output_tokens: z.number() }).optional().catch(undefined),
});

/** The API takes only whole files, so each transcript sends the utterance from its start. */
export const recogniser = (client: EndpointClient): Recogniser => ({
  about: client.about,
  listen() {
    const frames: Int16Array[] = [];
    return {
      // A copy, in case the caller reuses its buffer.
      push: (frame) => void frames.push(frame.slice()),
      transcript: (request) => transcribe(client, joined(frames), request),
    };
  },
});

async function transcribe(client: EndpointClient, audio: Int16Array, request: EngineRequest): Promise<string> {
  if (msOf(audio) < MIN_AUDIO_MS) return "";
  request.stage.usage({ audioMs: msOf(audio) });
  const file = new File([new Uint8Array(wavOf(audio))], "utterance.wav", { type: "audio/wav" });
  try {
    const answer = transcriptionSchema.safeParse(
      await client.send(request, (sdk, options) =>
        sdk.audio.transcriptions.create({ file, model: client.endpoint.model, response_format: "json" }, options),
      ),
    );
    if (!answer.success) throw new Error("it has no transcript");
    const { text, usage } = answer.data;
    if (usage) request.stage.usage({ inputTokens: usage.input_tokens, outputTokens: usage.output_tokens });
    return /[\p{L}\p{N}]/u.test(text.replace(SOUND_LABEL, "")) ? text.trim() : "";
  } catch (error) {
    throw client.failure(error, request);
  }
}
