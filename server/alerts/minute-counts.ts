import type { Connections } from "../../db/clickhouse/connections";
import { sloBuckets } from "../../db/queries/slo/counts";
import { NOTICE_MS, type MinuteMarks } from "../../db/rollups/changes";
import { minuteOf, Tally, type Bucket } from "../../lib/alerts/tally";
import type { TurnFilter } from "../../lib/api/filter";
import { MINUTE_MS } from "../../lib/base/duration";
import type { Indicator } from "../../lib/slo/slo";

/** Reading a few unchanged minutes costs less than another query. */
const JOINED_MINUTES = 10;
/** Keeps each query of the first count well within the time limit, at any volume. */
const MOST_MINUTES = 240;

/** At the first count, a minute whose notice ended this long ago is taken to be at rest. */
const LONG_AGO_MS = 10 * MINUTE_MS;

interface Counted extends Bucket {
  mark: number | undefined;
  /** When that mark was first seen, by this process's own stopwatch, so that no page rests on another's clock. */
  seenAtMs: number;
  isFinal: boolean;
}

/** An indicator's counts by minute. Only the minutes whose turns have changed are counted again, however old they are. */
export class MinuteCounts {
  readonly #minutes = new Map<number, Counted>();
  #isFirst = true;

  constructor(
    private readonly db: Connections,
    private readonly indicator: Indicator,
    private readonly dimensions: TurnFilter["dimensions"],
    private readonly lookBackMs: number,
  ) {}

  /** `marks` must have been read before this call, so that a turn stored in between shows as a change next time. */
  async tally(marks: MinuteMarks, nowMs: number): Promise<Tally> {
    const isWanted = (startMs: number): boolean => startMs >= minuteOf(nowMs - this.lookBackMs) && startMs < nowMs;
    for (const startMs of this.#minutes.keys())
      if (!isWanted(startMs) || !marks.has(startMs)) this.#minutes.delete(startMs);

    const starts = [...marks.keys()].filter(isWanted);
    const runs: { first: number; last: number }[] = [];
    for (const [position, startMs] of starts.entries()) {
      const counted = this.#minutes.get(startMs);
      if (counted?.isFinal && counted.mark === marks.get(startMs)) continue;
      const run = runs.at(-1);
      if (run && position - run.last <= JOINED_MINUTES && position - run.first < MOST_MINUTES) run.last = position;
      else runs.push({ first: position, last: position });
    }
    for (const { first, last } of runs) await this.#count(starts.slice(first, last + 1), marks, nowMs);
    this.#isFirst = false;
    return new Tally(starts.flatMap((startMs) => this.#minutes.get(startMs) ?? []));
  }

  async #count(starts: number[], marks: MinuteMarks, nowMs: number): Promise<void> {
    const countedAtMs = performance.now();
    const range = { fromMs: Math.min(...starts), toMs: Math.min(Math.max(...starts) + MINUTE_MS, nowMs) };
    const buckets = await sloBuckets(this.db, this.indicator, { ...range, dimensions: this.dimensions }, MINUTE_MS);
    const counted = new Map(buckets.map((bucket) => [bucket.startMs, bucket]));
    for (const startMs of starts) {
      const [mark, known] = [marks.get(startMs), this.#minutes.get(startMs)];
      const isOld = this.#isFirst && (mark ?? 0) < Date.now() - LONG_AGO_MS;
      const seenAtMs = known && known.mark === mark ? known.seenAtMs : isOld ? -Infinity : countedAtMs;
      // A sender's clock can run fast, so the rest of this minute may already hold turns.
      const isFinal = startMs + MINUTE_MS <= nowMs && countedAtMs - seenAtMs > NOTICE_MS;
      this.#minutes.set(startMs, { startMs, total: 0, bad: 0, ...counted.get(startMs), mark, seenAtMs, isFinal });
    }
  }
}
