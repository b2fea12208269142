import { DAY_MS, HOUR_MS } from "../base/duration";
import type { Channel } from "./settings";

/** A notification that has failed for this long is given up: time enough to mend a channel after a weekend. */
export const GIVE_UP_MS = 3 * DAY_MS;
const MOST_RETRY_AFTER_MS = HOUR_MS;

interface Rules {
  /** The least time between two requests. */
  spacingMs: number;
  firstRetryMs: number;
  mostRetryMs: number;
  /** Whether the same request would only be refused again. */
  isFinal(status: number): boolean;
}

const isRefusal = (status: number): boolean => status < 500 && status !== 408 && status !== 429;
/** With an operator's own server, a 401, a 404 or a redirect is often a deployment under way. */
const refusesTheBody = (status: number): boolean => [400, 410, 413, 422].includes(status);

export const RULES: Record<Channel["type"], Rules> = {
  webhook: { spacingMs: 0, firstRetryMs: 1000, mostRetryMs: 60_000, isFinal: refusesTheBody },
  slack: { spacingMs: 1000, firstRetryMs: 2000, mostRetryMs: 60_000, isFinal: isRefusal },
  pagerduty: { spacingMs: 500, firstRetryMs: 2000, mostRetryMs: 30_000, isFinal: isRefusal },
  alertmanager: { spacingMs: 0, firstRetryMs: 1000, mostRetryMs: 30_000, isFinal: refusesTheBody },
};

/** Doubles with each failure. `chance`, from 0 to 1, takes off up to a quarter, so that retries spread out. */
export function backOffMs(type: Channel["type"], failures: number, chance: number): number {
  const { firstRetryMs, mostRetryMs } = RULES[type];
  return Math.min(firstRetryMs * 2 ** (failures - 1), mostRetryMs) * (1 - chance / 4);
}

/** A Retry-After header is seconds or a date. Anything else asks for no wait. */
export function retryAfterMs(header: string | undefined, nowMs: number): number {
  const waitMs = /^\d+(\.\d+)?$/.test(header ?? "") ? Number(header) * 1000 : Date.parse(header ?? "") - nowMs;
  return waitMs > 0 ? Math.min(Math.ceil(waitMs), MOST_RETRY_AFTER_MS) : 0;
}
