/** Mono audio. `pcm16` is little-endian. */
export interface AudioFormat {
  codec: "pcm16" | "pcmu" | "pcma";
  sampleRate: number;
}

export const PCMU: AudioFormat = { codec: "pcmu", sampleRate: 8000 };
export const PCMA: AudioFormat = { codec: "pcma", sampleRate: 8000 };

/** Undefined for a rate that no audio has. */
export const pcm16 = (sampleRate: number): AudioFormat | undefined =>
  sampleRate >= 8000 && sampleRate <= 192_000 ? { codec: "pcm16", sampleRate } : undefined;

export const durationMs = (base64: string, { codec, sampleRate }: AudioFormat): number =>
  (Buffer.byteLength(base64, "base64") * 1000) / (codec === "pcm16" ? 2 : 1) / sampleRate;

export function decode(base64: string, { codec }: AudioFormat): Int16Array {
  const bytes = Buffer.from(base64, "base64");
  const samples = new Int16Array(codec === "pcm16" ? bytes.length >> 1 : bytes.length);
  const expand = codec === "pcmu" ? fromMuLaw : fromALaw;
  for (let index = 0; index < samples.length; index++)
    samples[index] = codec === "pcm16" ? bytes.readInt16LE(index * 2) : expand(bytes[index] ?? 0);
  return samples;
}

// A G.711 byte is a sign, three bits of exponent and four of mantissa, with some bits inverted on the line.

function fromMuLaw(byte: number): number {
  const code = ~byte;
  const magnitude = ((((code & 15) << 3) + 132) << ((code >> 4) & 7)) - 132;
  return code & 128 ? -magnitude : magnitude;
}

function fromALaw(byte: number): number {
  const code = byte ^ 0x55;
  const [exponent, mantissa] = [(code >> 4) & 7, ((code & 15) << 4) + 8];
  const magnitude = exponent === 0 ? mantissa : (mantissa + 256) << (exponent - 1);
  return code & 128 ? magnitude : -magnitude;
}
