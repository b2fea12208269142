// Which parts of a range rollups can answer for, and which must be read from turns:
//
//   range    ├──────────────────────────────────────────────┤
//   read as  ┄┄ min min hour hour ─── day ─── ┄┄┄┄ hour min ┄┄
//            ^ turns                          ^ turns: an hour that has changed

export const GRAIN_MS = { day: 86_400_000, hour: 3_600_000, minute: 60_000 } as const;

export interface Interval {
  fromMs: number;
  toMs: number;
}

/** The periods of one length, by their starts in order. */
export interface Grain {
  grainMs: number;
  fresh: readonly number[];
  /** Those with turns and no up-to-date rollup; any other period is empty. Null where that is not known. */
  stale: readonly number[] | null;
}

export interface Cover {
  runs: (Interval & { grainMs: number })[];
  gaps: Interval[];
}

/** Each run adds a condition to every row read, so scattered minutes are not worth it. */
const MOST_MINUTE_RUNS = 20;

const lengthOf = ({ fromMs, toMs }: Interval): number => toMs - fromMs;

export function coverOf(range: Interval, grains: readonly Grain[]): Cover {
  const cover: Cover = { runs: [], gaps: [range] };
  for (const grain of grains.toSorted((a, b) => b.grainMs - a.grainMs)) {
    const found = cover.gaps.flatMap((gap) => runsIn(gap, grain));
    const runs = grain.stale ? found : found.sort((a, b) => lengthOf(b) - lengthOf(a)).slice(0, MOST_MINUTE_RUNS);
    runs.sort((a, b) => a.fromMs - b.fromMs);
    cover.runs.push(...runs.map((run) => ({ ...run, grainMs: grain.grainMs })));
    cover.gaps = cover.gaps.flatMap((gap) => without(gap, runs));
  }
  return cover;
}

function runsIn({ fromMs, toMs }: Interval, { grainMs, fresh, stale }: Grain): Interval[] {
  const runs: Interval[] = [];
  let nextStale = 0;
  for (const startMs of fresh) {
    if (startMs < fromMs || startMs + grainMs > toMs) continue;
    const last = runs.at(-1);
    while (last && (stale?.[nextStale] ?? Infinity) < last.toMs) nextStale++;
    const isNothingBetween = stale ? (stale[nextStale] ?? Infinity) > startMs : last?.toMs === startMs;
    if (last && isNothingBetween) last.toMs = startMs + grainMs;
    else runs.push({ fromMs: startMs, toMs: startMs + grainMs });
  }
  return runs;
}

function without(gap: Interval, runs: readonly Interval[]): Interval[] {
  const inside = runs.filter(({ fromMs, toMs }) => fromMs >= gap.fromMs && toMs <= gap.toMs);
  return [gap.fromMs, ...inside.map((run) => run.toMs)]
    .map((fromMs, position) => ({ fromMs, toMs: inside[position]?.fromMs ?? gap.toMs }))
    .filter((rest) => lengthOf(rest) > 0);
}
