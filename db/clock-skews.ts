import { skewSchema, type Skew } from "../lib/clock-skew";
import { MINUTE_MS } from "../lib/duration";
import type { Connections } from "./connections";
import { loadPreferences, savePreference } from "./preferences";

const TOPIC = "clock-skew";
const HOLDS_FOR_MS = 10 * MINUTE_MS;

export const saveSkew = (db: Connections, skew: Skew): Promise<void> =>
  savePreference(db, TOPIC, JSON.stringify([skew.service, skew.instance]), skew);

/** The senders whose clocks were wrong a moment ago. */
export const loadSkews = async (db: Connections, nowMs: number): Promise<Skew[]> =>
  [...(await loadPreferences(db, TOPIC, skewSchema)).values()].filter(
    ({ seenAtMs }) => Math.abs(nowMs - seenAtMs) < HOLDS_FOR_MS,
  );
