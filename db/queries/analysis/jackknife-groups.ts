import { JACKKNIFE_GROUPS } from "../../../lib/analysis/by-call";
import { raw, sql } from "../../clickhouse/sql";

export const CALL = raw("cityHash64(conversation_id)");

/** The jackknife group that a turn's call is dealt into: see lib/analysis/by-call.ts. */
export const JACKKNIFE_GROUP = sql`${CALL} % ${JACKKNIFE_GROUPS}`;
