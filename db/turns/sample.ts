// The stored sample of turns: see db/migrations/005/turn-samples.sql.
import { crc32 } from "node:zlib";

export const ONE_SAMPLED_IN = 32;
/** Whatever is written to the one, or removed from it, is to the other too. */
export const TURN_TABLES = ["turn_samples", "turns"] as const;

export const isSampled = (turnId: string): boolean => crc32(turnId.slice(0, 32)) % ONE_SAMPLED_IN === 0;
