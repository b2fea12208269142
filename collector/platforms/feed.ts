// One configured platform's reports, from its webhooks and from its API, on their way into storage.
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { z } from "zod";
import type { Connections } from "../../db/clickhouse/connections";
import { loadPreferences, savePreference } from "../../db/settings/preferences";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../lib/base/duration";
import { messageOf } from "../../lib/base/errors";
import { encodeJson } from "../../lib/otlp/encode";
import type { CallReport } from "../../lib/platforms/call-report";
import { reportSpan } from "../../lib/platforms/report-span";
import type { Settings } from "../../lib/settings";
import type { Span } from "../../lib/spans/span";
import type { ProblemLog } from "../metrics/problem-log";
import type { Intake } from "../receive/intake";
import type { Refusal } from "../receive/refusal";
import type { AudioPool } from "../threads/audio-pool";
import { CallError, type PlatformClient } from "./client";
import { hearReport } from "./heard-report";

const FETCHED_TOPIC = "platform-fetched";
/** How far back the first fetch goes, and one after a long stop. `import --platform` goes further. */
const BACK_MS = { first: DAY_MS, most: 7 * DAY_MS };
/** A call can be listed a little after it began. */
const LISTED_WITHIN_MS = 5 * MINUTE_MS;
/** One that is still not over after this long is stuck, and is no longer waited for. */
const LONGEST_CALL_MS = 4 * HOUR_MS;
const MOST_WAITING_RECORDINGS = 1000;

export interface FeedParts {
  db: Connections;
  settings: Settings;
  intake: Intake;
  problems: ProblemLog;
  pool: AudioPool;
  stopping: AbortSignal;
}

export class PlatformFeed {
  readonly #stored = new LRUCache<string, true>({ max: 100_000 });
  /** One at a time, since each is held in memory. */
  readonly #hearing = pLimit(1);
  readonly #heard = new LRUCache<string, true>({ max: 100_000 });

  constructor(
    readonly client: PlatformClient,
    private readonly parts: FeedParts,
  ) {}

  /** Its recording is measured afterwards, since a webhook must be answered within seconds. */
  async store(report: CallReport): Promise<Refusal | null> {
    const { platform, settings } = this.client;
    const span = reportSpan(platform, report, settings.name);
    const refusal = await this.#send([span]);
    if (refusal) return refusal;
    this.#stored.set(report.id, true);
    if (settings.recordingHosts.length > 0 && report.recordingUrl && !this.#heard.has(report.id))
      this.#hear(report, span);
    return null;
  }

  /** Stores the calls that have ended since the last time, less those that a webhook has brought. */
  async fetch(nowMs = Date.now()): Promise<void> {
    const { db } = this.parts;
    const { name } = this.client.settings;
    const doneMs = (await loadPreferences(db, FETCHED_TOPIC, z.number())).get(name) ?? nowMs - BACK_MS.first;
    let nextMs = nowMs - LISTED_WITHIN_MS;
    for await (const page of this.client.pages(Math.max(doneMs, nowMs - BACK_MS.most), nowMs)) {
      for (const call of page.filter(({ id }) => !this.#stored.has(id))) {
        if (!call.isOver) {
          if (call.atMs > nowMs - LONGEST_CALL_MS) nextMs = Math.min(nextMs, call.atMs);
          continue;
        }
        const refusal = await this.client
          .report(call)
          .then((report) => report && this.store(report))
          .catch((error: unknown) => {
            if (!(error instanceof CallError)) throw error;
            this.complain(error);
          });
        if (refusal) throw new Error(refusal.message);
        this.#stored.set(call.id, true);
      }
    }
    await savePreference(db, FETCHED_TOPIC, name, nextMs);
  }

  complain(error: unknown): void {
    if (!this.parts.stopping.aborted)
      this.parts.problems.count("platform_failed", 0, `${this.client.settings.name}: ${messageOf(error)}`);
  }

  #hear(report: CallReport, span: Span): void {
    if (this.#hearing.pendingCount >= MOST_WAITING_RECORDINGS)
      return this.complain(`The recording of call ${report.id} was not measured, since too many are waiting.`);
    this.#heard.set(report.id, true);
    const { pool, settings, stopping } = this.parts;
    this.#hearing(async () => {
      const spans = stopping.aborted ? [] : await hearReport(this.client, report, span, pool, settings);
      if (spans.length > 0) await this.#send(spans);
    }).catch((error: unknown) => {
      // A later report of the call may come when its recording is ready.
      this.#heard.delete(report.id);
      this.complain(error);
    });
  }

  async #send(spans: Span[]): Promise<Refusal | null> {
    const result = await this.parts.intake.receive(Buffer.from(encodeJson(spans)), false);
    if ("refused" in result) return result;
    const { rejectedSpans = "0", errorMessage = "" } = result.partialSuccess ?? {};
    if (rejectedSpans !== "0") throw new CallError(errorMessage);
    return null;
  }
}
