import type { Connections } from "../db/connections";
import { expiredAmong } from "../db/expired-traces";
import { keptFromMs } from "../lib/retention";
import type { Settings } from "../lib/settings";
import { TurnKeeper, type Tally } from "./turn-keeper";

const EXPIRED = "Part of it is past retention, so its turns stay as they are";

/** A keeper that leaves a trace's turns alone once retention has taken part of it. */
export class RetainingKeeper extends TurnKeeper {
  constructor(
    private readonly storage: Connections,
    private readonly configured: Settings,
    private readonly onNotBuilt: (traceId: string, reason: unknown) => void,
  ) {
    super(storage, configured, onNotBuilt);
  }

  /** For new spans, which are counted if they can have no effect. */
  override reload(traceIds: string[]): Promise<Tally> {
    return this.rebuild(traceIds, (traceId) => this.onNotBuilt(traceId, EXPIRED));
  }

  async rebuild(traceIds: string[], onExpired?: (traceId: string) => void): Promise<Tally> {
    const turnsFromMs = keptFromMs(this.configured.retention.turns, Date.now());
    const expired = traceIds.length > 0 ? await expiredAmong(this.storage, traceIds, turnsFromMs) : new Set<string>();
    for (const traceId of expired) onExpired?.(traceId);
    const whole = traceIds.filter((traceId) => !expired.has(traceId));
    return whole.length > 0 ? super.reload(whole) : { turns: 0, rowsWritten: 0 };
  }
}
