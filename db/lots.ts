import { LOTS } from "../lib/analysis/by-call";
import { raw, sql } from "./sql";

export const CALL = raw("cityHash64(conversation_id)");

/** The lot that a turn's call is dealt into: see lib/analysis/by-call.ts. */
export const LOT = sql`${CALL} % ${LOTS}`;
