/** One of `count` builders' share of the traces. `index` runs from 0. */
export interface Shard {
  index: number;
  count: number;
}

export const ALL_TRACES: Shard = { index: 0, count: 1 };
const MOST_SHARDS = 1024;

/** Reads "i/n". Pods count from 0 and people from 1, so n/n is another name for 0/n and both ways cover every trace. */
export function parseShard(text: string): Shard | null {
  const [, index = NaN, count = NaN] = (/^(\d+)\/(\d+)$/.exec(text.trim()) ?? []).map(Number);
  return count >= 1 && count <= MOST_SHARDS && index <= count ? { index: index % count, count } : null;
}

export const shardName = ({ index, count }: Shard): string => `${index}/${count}`;

/** By the id's last four bytes, which are random also where its first ones are a time. */
export const ownsTrace = ({ index, count }: Shard, traceId: string): boolean =>
  parseInt(traceId.slice(-8), 16) % count === index;
