import { BufferSource, FilePathSource } from "mediabunny";
import { decodeRecording } from "../../lib/audio/decode";
import { listen, type Channels } from "../../lib/audio/listen";
import type { Stereo } from "../../lib/audio/samples";
import { InputError } from "../../lib/base/errors";
import { serveMainThread } from "./thread";

/** A file's path, a file's bytes, or samples. */
export type Audio = string | Uint8Array | Stereo;

const decode = async (audio: Audio): Promise<Stereo> =>
  Array.isArray(audio)
    ? audio
    : decodeRecording(typeof audio === "string" ? new FilePathSource(audio) : new BufferSource(audio));

const listener = {
  /** An error loses its class between threads, so a fault of the file is returned as text. */
  async listen(audio: Audio): Promise<Channels | string> {
    try {
      return await listen(await decode(audio));
    } catch (error) {
      if (error instanceof InputError) return error.message;
      throw error;
    }
  },
};
export type Listener = typeof listener;

serveMainThread(listener);
