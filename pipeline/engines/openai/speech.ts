import { msOf } from "../../audio/pcm";
import type { Synthesiser } from "../engine";
import type { EndpointClient } from "./client";
import { decodeWav } from "./wav-stream";

const DEFAULT_VOICE = "alloy";

export function synthesiser(client: EndpointClient): Synthesiser {
  const { model, voice = DEFAULT_VOICE } = client.endpoint;
  return {
    about: { ...client.about, voice, codec: "pcm" },
    async *speak(text, request) {
      request.stage.usage({ characters: Array.from(text).length });
      try {
        // WAV rather than raw PCM, whose rate differs between servers and is stated nowhere.
        const { body } = await client.send(request, (sdk, options) =>
          sdk.audio.speech.create({ model, voice, input: text, response_format: "wav" }, options),
        );
        if (!body) throw new Error("it is empty");
        let audioMs = 0;
        for await (const audio of decodeWav(body)) {
          request.signal.throwIfAborted();
          // As it comes, because a cancelled span is closed before this loop ends.
          request.stage.usage({ audioMs: (audioMs += msOf(audio)) });
          yield audio;
        }
      } catch (error) {
        throw client.failure(error, request);
      }
    },
  };
}
