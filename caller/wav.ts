// WAV libraries go sample by sample, which would hold up the frames of other calls.
const HEADER_BYTES = 44;

/** A WAV file with one channel for each track. Shorter tracks end in silence. */
export function writeWav(sampleRate: number, ...tracks: Int16Array[]): Buffer {
  const blockBytes = 2 * tracks.length;
  const dataBytes = blockBytes * Math.max(...tracks.map((track) => track.length));
  const file = Buffer.alloc(HEADER_BYTES + dataBytes);
  file.write("RIFF");
  file.writeUInt32LE(file.length - 8, 4);
  file.write("WAVEfmt ", 8);
  file.writeUInt32LE(16, 16);
  file.writeUInt16LE(1, 20);
  file.writeUInt16LE(tracks.length, 22);
  file.writeUInt32LE(sampleRate, 24);
  file.writeUInt32LE(sampleRate * blockBytes, 28);
  file.writeUInt16LE(blockBytes, 32);
  file.writeUInt16LE(16, 34);
  file.write("data", 36);
  file.writeUInt32LE(dataBytes, 40);
  const samples = new Int16Array(file.buffer, file.byteOffset + HEADER_BYTES, dataBytes / 2);
  for (const [channel, track] of tracks.entries()) {
    for (let index = 0; index < track.length; index++) samples[index * tracks.length + channel] = track[index] ?? 0;
  }
  return file;
}
