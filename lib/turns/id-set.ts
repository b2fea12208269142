/**
 * The ids of a call's settled spans, as sorted numbers: a fraction of a Set's memory, and quick to search in a long
 * call. Two ids in 2^52 share a number. That can only make a new span look old, which has the call derived again.
 */
export type IdSet = readonly number[];

export const NO_IDS: IdSet = [];

/** Every bit of the id counts, since some senders number their spans. */
const numberOf = (id: string): number =>
  (parseInt(id.slice(3), 16) + parseInt(id.slice(0, 3), 16) * 0x9e3779b97f) % 2 ** 52;

export function hasId(set: IdSet, id: string | null): boolean {
  if (id === null) return false;
  const number = numberOf(id);
  let [low, high] = [0, set.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((set[middle] ?? Infinity) < number) low = middle + 1;
    else high = middle;
  }
  return set[low] === number;
}

export function withIds(set: IdSet, ids: Iterable<string>): IdSet {
  const added = Array.from(ids, numberOf).sort((a, b) => b - a);
  const merged = set.concat(added);
  // Merged from the back, since sorting them all again takes far longer.
  let [own, free] = [set.length - 1, merged.length - 1];
  for (const number of added) {
    for (let old = set[own]; old !== undefined && old > number; old = set[--own]) merged[free--] = old;
    merged[free--] = number;
  }
  return merged;
}
