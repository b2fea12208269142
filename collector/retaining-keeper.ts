import type { Connections } from "../db/connections";
import { expiredAmong } from "../db/expired-traces";
import type { Settings } from "../lib/settings";
import type { TurnCounter } from "./turn-counter";
import { TurnKeeper, type Tally } from "./turn-keeper";

const EXPIRED = "Some of its spans have expired, so its turns stay as they are";

/** A keeper that leaves a trace's turns alone once retention has taken part of it. */
export class RetainingKeeper extends TurnKeeper {
  constructor(
    private readonly storage: Connections,
    settings: Settings,
    private readonly onNotBuilt: (traceId: string, reason: unknown) => void,
    counter?: TurnCounter,
  ) {
    super(storage, settings, onNotBuilt, counter);
  }

  /** For new spans, which are counted if they can have no effect. */
  override reload(traceIds: string[]): Promise<Tally> {
    return this.rebuild(traceIds, (traceId) => this.onNotBuilt(traceId, EXPIRED));
  }

  async rebuild(traceIds: string[], onExpired?: (traceId: string) => void): Promise<Tally> {
    const expired = await expiredAmong(this.storage, traceIds);
    for (const traceId of expired) onExpired?.(traceId);
    const whole = traceIds.filter((traceId) => !expired.has(traceId));
    return whole.length > 0 ? super.reload(whole) : { turns: 0, rowsWritten: 0 };
  }
}
