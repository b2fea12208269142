export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function recordOf<Key extends string, Value>(
  keys: readonly Key[],
  valueOf: (key: Key) => Value,
): Record<Key, Value> {
  // A loop, since the builder does this several times for each turn and Object.fromEntries is slow.
  const record = {} as Record<Key, Value>;
  for (const key of keys) record[key] = valueOf(key);
  return record;
}

export const isPresent = <Value>(value: Value | null | undefined): value is Value =>
  value !== null && value !== undefined;

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

/** The sum of the known values, or null when none is known. */
export function knownSum(values: readonly (number | null)[]): number | null {
  const known = values.filter(isPresent);
  return known.length > 0 ? sum(known) : null;
}

/** The known values' extremes, or null when none is known. */
export const least = (values: readonly (number | null | undefined)[]): number | null => extreme(values, Math.min);
export const greatest = (values: readonly (number | null | undefined)[]): number | null => extreme(values, Math.max);

function extreme(
  values: readonly (number | null | undefined)[],
  pick: (a: number, b: number) => number,
): number | null {
  let found: number | null = null;
  for (const value of values) if (isPresent(value)) found = found === null ? value : pick(found, value);
  return found;
}

/** How many of the sorted items lie before `time`. A binary search, so that long calls stay cheap. */
export function countBefore<Item>(sorted: ArrayLike<Item>, timeOf: (item: Item) => number, time: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (timeOf(sorted[middle] as Item) < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The sorted items from `from` up to but not including `to`. */
export const between = <Item>(
  sorted: readonly Item[],
  timeOf: (item: Item) => number,
  from: number,
  to: number,
): Item[] => sorted.slice(countBefore(sorted, timeOf, from), countBefore(sorted, timeOf, to));

/** How often each text comes, commonest first. */
export const countByText = (texts: readonly string[]): { text: string; count: number }[] =>
  [...groupBy(texts, (text) => text)]
    .map(([text, all]) => ({ text, count: all.length }))
    .sort((a, b) => b.count - a.count);
