/** Far more than the toy voices have frames and phrases. Coughs and cut frames are all different, and fill the rest. */
const MOST_SOUNDS = 4000;
const SAMPLES_IN_HASH = 12;

const soundsByHash = new Map<number, Int16Array[]>();
let soundCount = 0;

function hashOf(samples: Int16Array): number {
  const step = Math.ceil(samples.length / SAMPLES_IN_HASH);
  let hash = samples.length;
  for (let index = samples.length - 1; index >= 0; index -= step) hash = (hash * 31 + (samples[index] ?? 0)) % 2 ** 30;
  return hash;
}

function isSame(a: Int16Array, b: Int16Array): boolean {
  if (a.length !== b.length) return false;
  for (let index = 0; index < a.length; index++) if (a[index] !== b[index]) return false;
  return true;
}

/** One shared copy of equal audio, so that keeping a sound again costs only a reference. It must not be written to. */
export function intern(samples: Int16Array): Int16Array {
  const hash = hashOf(samples);
  const known = soundsByHash.get(hash)?.find((sound) => isSame(sound, samples));
  if (known) return known;
  if (++soundCount > MOST_SOUNDS) {
    soundsByHash.clear();
    soundCount = 1;
  }
  // A view would keep all of its buffer alive.
  const copy = samples.slice();
  soundsByHash.set(hash, [...(soundsByHash.get(hash) ?? []), copy]);
  return copy;
}
