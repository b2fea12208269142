// Each codec's library is loaded only for a file that needs it.
import { AudioSampleSink, EncodedPacketSink, type InputAudioTrack } from "mediabunny";
import { InputError } from "../base/errors";

/** A piece of each channel, from -1 to 1. */
export interface Decoded {
  channelData: Float32Array[];
  sampleRate: number;
}

async function* packetsOf(track: InputAudioTrack): AsyncIterable<Uint8Array> {
  for await (const { data } of new EncodedPacketSink(track).packets()) yield data;
}

async function* decodePcm(track: InputAudioTrack): AsyncIterable<Decoded> {
  for await (const piece of new AudioSampleSink(track).samples()) {
    const channelData = Array.from({ length: piece.numberOfChannels }, (_, planeIndex) => {
      const samples = new Float32Array(piece.numberOfFrames);
      piece.copyTo(samples, { planeIndex, format: "f32-planar" });
      return samples;
    });
    piece.close();
    yield { channelData, sampleRate: piece.sampleRate };
  }
}

interface FrameDecoder {
  ready: Promise<void>;
  decodeFrame(frame: Uint8Array): Decoded;
  free(): void;
}

async function* decodeFrames(track: InputAudioTrack, decoder: FrameDecoder): AsyncIterable<Decoded> {
  await decoder.ready;
  try {
    for await (const packet of packetsOf(track)) yield decoder.decodeFrame(packet);
  } finally {
    decoder.free();
  }
}

async function* decodeFlac(track: InputAudioTrack): AsyncIterable<Decoded> {
  const flac = (await import("libflacjs")).default();
  if (!flac.isReady()) await new Promise((resolve) => flac.on("ready", resolve));
  const decoder = flac.create_libflac_decoder(false);
  let unread = new Uint8Array((await track.getDecoderConfig())?.description as ArrayBuffer);
  const sampleRate = await track.getSampleRate();
  const pieces: Decoded[] = [];
  const read = (most: number): { buffer: Uint8Array<ArrayBuffer>; readDataLength: number; error: boolean } => {
    const buffer = unread.subarray(0, most);
    unread = unread.subarray(most);
    return { buffer, readDataLength: buffer.length, error: false };
  };
  const write = (channels: Uint8Array[], { bitsPerSample }: { bitsPerSample: number }): void => {
    const Samples = bitsPerSample > 16 ? Int32Array : bitsPerSample > 8 ? Int16Array : Int8Array;
    const scaled = (bytes: Uint8Array): Float32Array =>
      new Float32Array(new Samples(bytes.slice().buffer)).map((sample) => sample / 2 ** (bitsPerSample - 1));
    pieces.push({ channelData: channels.map(scaled), sampleRate });
  };
  try {
    flac.init_decoder_stream(decoder, read, write, () => undefined);
    flac.FLAC__stream_decoder_process_until_end_of_metadata(decoder);
    for await (const packet of packetsOf(track)) {
      unread = new Uint8Array(packet);
      if (!flac.FLAC__stream_decoder_process_single(decoder) || pieces.length === 0)
        throw new InputError("a FLAC frame is damaged");
      yield* pieces.splice(0);
    }
  } finally {
    flac.FLAC__stream_decoder_delete(decoder);
  }
}

export async function decodeTrack(track: InputAudioTrack): Promise<AsyncIterable<Decoded>> {
  const codec = await track.getCodec();
  if (codec === "mp3") return decodeFrames(track, new (await import("mpg123-decoder")).MPEGDecoder());
  if (codec === "opus") return decodeFrames(track, new (await import("opus-decoder")).OpusDecoder());
  if (codec === "flac") return decodeFlac(track);
  if (codec && /^(pcm-|ulaw|alaw)/.test(codec)) return decodePcm(track);
  throw new InputError(`its codec${codec ? `, ${codec},` : ""} is not read. Convert it to WAV, FLAC, MP3 or Ogg Opus`);
}
