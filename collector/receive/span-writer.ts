import { setTimeout as sleep } from "node:timers/promises";
import { StorageError } from "../../db/clickhouse/connections";
import { joinRows, type SpanRows } from "../../db/spans/rows";
import { LIMITS } from "../../lib/limits";
import { LATE_INSERT_WINDOW_MS } from "../build/batch-follower";

export class OverloadedError extends Error {}

/**
 * With many senders, inserts that followed each other at once would take a core at any rate of spans. So the more
 * requests shared one, the longer the next waits. A few senders that each await their reply are hardly slowed.
 */
const GATHER_MS = { perRequest: 80, most: 250 };

interface Group {
  requests: SpanRows[];
  count: number;
  stored: Promise<void>;
}

/** Group commit: an insert costs milliseconds however small, so requests that arrive during one share the next. */
export class SpanWriter {
  #gathering: Group | undefined;
  #previous: Promise<unknown> = Promise.resolve();
  #nextInsertMs = 0;
  #lastRequests = 0;

  constructor(
    private readonly insert: (rows: SpanRows, receivedMs: number) => Promise<void>,
    private readonly now: () => number = Date.now,
  ) {}

  /** Resolves once the spans are on disk. */
  write(rows: SpanRows): Promise<void> {
    if (this.#gathering && this.#gathering.count + rows.count > LIMITS.spansWaiting) {
      return Promise.reject(new OverloadedError("Spans are arriving faster than they can be stored"));
    }
    const group = (this.#gathering ??= this.#nextGroup());
    group.requests.push(rows);
    group.count += rows.count;
    return group.stored;
  }

  /** Resolves once all that was written before is stored, or has failed. */
  async drained(): Promise<void> {
    await this.#previous;
  }

  #nextGroup(): Group {
    const requests: SpanRows[] = [];
    const stored = this.#previous.then(async () => {
      const restMs = Math.min(this.#nextInsertMs - this.now(), GATHER_MS.most);
      if (restMs > 0) await sleep(restMs);
      this.#gathering = undefined;
      const receivedMs = this.now();
      // The group before counts too, or the first request of each burst would get an insert of its own.
      const sharers = Math.max(requests.length, this.#lastRequests) - 1;
      this.#lastRequests = requests.length;
      this.#nextInsertMs = receivedMs + Math.min(sharers * GATHER_MS.perRequest, GATHER_MS.most);
      await this.insert(joinRows(requests), receivedMs);
      // The builder might never see a batch that appears this long after its stamp. A retry stores it afresh.
      if (this.now() - receivedMs > LATE_INSERT_WINDOW_MS / 2) throw new StorageError("The insert took too long");
    });
    this.#previous = stored.catch(() => undefined);
    return { requests, count: 0, stored };
  }
}
