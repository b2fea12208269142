import { MINUTE_MS } from "../../lib/base/duration";
import { skewSchema, type Skew } from "../../lib/spans/clock-skew";
import type { Connections } from "../clickhouse/connections";
import { loadPreferences, savePreference } from "../settings/preferences";

const TOPIC = "clock-skew";
const HOLDS_FOR_MS = 10 * MINUTE_MS;

export const saveSkew = (db: Connections, skew: Skew): Promise<void> =>
  savePreference(db, TOPIC, JSON.stringify([skew.service, skew.instance]), skew);

/** The senders whose clocks were wrong a moment ago. */
export const loadSkews = async (db: Connections, nowMs: number): Promise<Skew[]> =>
  [...(await loadPreferences(db, TOPIC, skewSchema)).values()].filter(
    ({ seenAtMs }) => Math.abs(nowMs - seenAtMs) < HOLDS_FOR_MS,
  );
