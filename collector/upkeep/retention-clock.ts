import type { Logger } from "pino";
import { z } from "zod";
import type { Connections } from "../../db/clickhouse/connections";
import { loadPreferences, savePreference } from "../../db/settings/preferences";
import { lastReceivedMs } from "../../db/spans/spans";
import { DAY_MS, HOUR_MS } from "../../lib/base/duration";

const [TOPIC, NAME] = ["retention", "clock"];
/** Retention is a day at least, and drops whole days, so a shorter leap cannot reach today's data. */
const LONGEST_BELIEVED_LEAP_MS = DAY_MS;
const DOUBT_FOR_MS = 6 * HOUR_MS;

const readingSchema = z.object({ believedMs: z.number(), doubtedForMs: z.number() });

/** A wrong clock and a long stop look alike at first. So a leap forward counts only once it has lasted. */
export class RetentionClock {
  #last: (z.infer<typeof readingSchema> & { uptimeMs: number }) | undefined;
  #hasWarned = false;

  constructor(
    private readonly db: Connections,
    private readonly log: Logger,
  ) {}

  /** The time that ages count to. `uptimeMs` is from a clock that cannot be set. */
  async read(nowMs = Date.now(), uptimeMs = performance.now()): Promise<number> {
    const last = this.#last ?? { ...(await this.#load(nowMs)), uptimeMs };
    const ranForMs = uptimeMs - last.uptimeMs;
    const doubted = { believedMs: last.believedMs + ranForMs, doubtedForMs: last.doubtedForMs + ranForMs };
    const isInDoubt = nowMs - doubted.believedMs > LONGEST_BELIEVED_LEAP_MS && doubted.doubtedForMs < DOUBT_FOR_MS;
    const reading = isInDoubt ? doubted : { believedMs: nowMs, doubtedForMs: 0 };
    if (isInDoubt && !this.#hasWarned)
      this.log.warn(
        `The clock says ${new Date(nowMs).toISOString()}, over a day past the last time that retention ran. ` +
          `In case it is wrong, retention will not follow it until it has held for ${DOUBT_FOR_MS / HOUR_MS} hours.`,
      );
    this.#hasWarned = isInDoubt;
    this.#last = { ...reading, uptimeMs };
    await savePreference(this.db, TOPIC, NAME, reading);
    return reading.believedMs;
  }

  async #load(nowMs: number): Promise<z.infer<typeof readingSchema>> {
    const saved = (await loadPreferences(this.db, TOPIC, readingSchema)).get(NAME);
    return saved ?? { believedMs: (await lastReceivedMs(this.db)) ?? nowMs, doubtedForMs: 0 };
  }
}
