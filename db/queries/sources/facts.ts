import { z } from "zod";
import type { TurnFilter } from "../../../lib/api/filter";
import { spanFactsSchema, turnFactsSchema } from "../../../lib/api/source-routes";
import { DAY_MS } from "../../../lib/base/duration";
import { SOURCES } from "../../../lib/sources";
import { HEARD_KEY } from "../../../lib/sources/recording/turns";
import { SIGNALS, type Signal } from "../../../lib/sources/signals";
import type { Connections } from "../../clickhouse/connections";
import { allOf, moment, raw, sql, type Sql } from "../../clickhouse/sql";
import { OF_TURNS } from "../../rollups/figures";
import { coverageColumn, selectCoverage } from "../../turns/coverage";
import { hasDimension, IS_UNMEASURED, matchingTurns, observes, servicesIn } from "../../turns/filter";
import { SERVICE } from "../../turns/per-service";
import { mapOf } from "../../turns/rows";

const MOST_SERVICES = 200;
const MOST_SPAN_NAMES = 30;
const MOST_DROPPED_NAMES = 200;
/** Kinds of span differ in their attributes, and spans of one kind hardly do. */
const SAMPLED_OF_EACH_NAME = 500;

const ANSWERED = "ifNull(answered, false)";
const MEASURED = "latency_ms IS NOT NULL";
const CASCADE = `${MEASURED} AND NOT (${hasDimension("architecture", ["speech_to_speech"]).text})`;

/** By its spans and by a recording. A turn that only the recording has is known by its key. */
const IS_TIMED_TWICE = sql`ifNull(latency_basis = 'recording', false) AND NOT startsWith(lower(hex(key)), ${HEARD_KEY})`;

/** Which turns should have the figure, and which of those do. */
const COVERAGE: Record<Signal, [among: string, has: string]> = {
  latency: [`(${MEASURED} OR unmeasured IS NOT NULL)`, MEASURED],
  client: [MEASURED, "ifNull(latency_basis != 'server', false)"],
  endpointing: [MEASURED, "endpointing_ms IS NOT NULL"],
  asr: [CASCADE, "asr_ms IS NOT NULL"],
  llm: [MEASURED, "llm_ms IS NOT NULL"],
  tts: [CASCADE, "tts_ms IS NOT NULL"],
  queue: [MEASURED, "queue_ms IS NOT NULL"],
  bargeIns: [ANSWERED, observes("barge_in").text],
  otherOverlaps: [ANSWERED, allOf([observes("false_barge_in"), observes("missed")]).text],
  version: ["true", "dimensions['version'] != ''"],
};

export function turnFacts(db: Connections, filter: TurnFilter): Promise<z.infer<typeof turnFactsSchema>[]> {
  const counts = (signal: Signal): Sql => {
    const [among, has] = COVERAGE[signal];
    return raw(`map('reported', countIf(${among} AND ${has}), 'of', countIf(${among}))`);
  };
  const names = [...new Set(SOURCES.map(({ name }) => name))];
  const turnsBySource = sql`[${names.map((name) => sql`countIf(source = ${name})`)}]`;
  return db.rows(
    turnFactsSchema
      .omit({ source: true })
      .extend({ commonest: z.string(), utterances: coverageColumn })
      .transform(({ commonest, ...row }) => ({ ...row, source: commonest })),
    sql`SELECT ${SERVICE} AS service, [${names}][indexOf(${turnsBySource}, arrayMax(${turnsBySource}))] AS commonest, count() AS turns,
          uniqExact(conversation_id) AS calls, ${mapOf(SIGNALS, counts)} AS coverage,
          ${selectCoverage(OF_TURNS)} AS utterances, ${OF_TURNS.count("fromFramework")} AS fromFramework,
          ${OF_TURNS.count("fromAddOn")} AS fromAddOn, countIf(${IS_TIMED_TWICE}) AS timedTwice,
          quantileExactLowOrNullIf(0.5)(latency_ms - gap_ms, ${IS_TIMED_TWICE}) AS unseenMs
        ${matchingTurns(filter)} GROUP BY service ORDER BY turns DESC, service LIMIT ${MOST_SERVICES}`,
  );
}

const SPAN_SERVICE = raw("JSONExtractString(resource, 'service.name')");

function matchingSpans(filter: TurnFilter): Sql {
  const { fromMs, toMs } = filter;
  const services = servicesIn(filter);
  return allOf([
    ...(fromMs === undefined ? [] : [sql`start_us >= ${fromMs * 1000}`]),
    // This only skips partitions: a span arrives after it began, give or take a sender's clock.
    ...(fromMs === undefined ? [] : [sql`received >= ${moment(fromMs - DAY_MS)}`]),
    ...(toMs === undefined ? [] : [sql`start_us < ${toMs * 1000}`]),
    ...(services.length > 0 ? [sql`${SPAN_SERVICE} IN (${services})`] : []),
  ]);
}

export async function spanFacts(
  db: Connections,
  filter: TurnFilter,
): Promise<Map<string, z.infer<typeof spanFactsSchema>>> {
  const arrivals = await db.rows(
    spanFactsSchema.pick({ spans: true, truncatedSpans: true }).extend({ service: z.string(), lastMs: z.number() }),
    sql`SELECT service, max(newestMs) AS lastMs, sum(truncated) AS truncatedSpans,
          CAST(arraySlice(arraySort(it -> (-it.2, it.1), groupArray((name, arrived))), 1, ${MOST_SPAN_NAMES}),
            'Array(Tuple(name String, count UInt64))') AS spans
        FROM (
          SELECT ${SPAN_SERVICE} AS service, name, count() AS arrived, countIf(dropped_by_sender > 0) AS truncated,
            toUnixTimestamp64Milli(max(received)) AS newestMs
          FROM spans WHERE ${matchingSpans(filter)} GROUP BY service, name
        ) GROUP BY service ORDER BY sum(arrived) DESC LIMIT ${MOST_SERVICES}`,
  );
  const dropped = await db.rows(
    z.object({ service: z.string(), names: z.array(z.string()) }),
    sql`SELECT service, arraySlice(arraySort(groupUniqArrayArray(JSONExtractKeys(removed))), 1, ${MOST_DROPPED_NAMES}) AS names
        FROM (
          SELECT ${SPAN_SERVICE} AS service, removed FROM spans WHERE ${matchingSpans(filter)} AND removed != '{}'
          LIMIT ${SAMPLED_OF_EACH_NAME} BY service, name
        ) GROUP BY service`,
  );
  const namesOf = new Map(dropped.map(({ service, names }) => [service, names]));
  return new Map(
    arrivals.map(({ service, lastMs, ...facts }) => [
      service,
      { ...facts, lastReceivedAt: new Date(lastMs).toISOString(), droppedAttributes: namesOf.get(service) ?? [] },
    ]),
  );
}

/** Each service's commonest warnings. */
export const warningsByService = (
  db: Connections,
  filter: TurnFilter,
): Promise<{ service: string; text: string; turns: number }[]> =>
  db.rows(
    z.object({ service: z.string(), text: z.string(), turns: z.number() }),
    sql`SELECT ${SERVICE} AS service, arrayJoin(warnings) AS text, count() AS turns
        ${matchingTurns(filter, raw("answered IS NOT NULL OR unmeasured IS NOT NULL"))}
        GROUP BY service, text ORDER BY turns DESC, text LIMIT 5 BY service`,
  );

/** Why each service's unmeasured turns are so, commonest first. */
export const unmeasuredByService = (
  db: Connections,
  filter: TurnFilter,
): Promise<{ service: string; text: string; turns: number }[]> =>
  db.rows(
    z.object({ service: z.string(), text: z.string(), turns: z.number() }),
    sql`SELECT ${SERVICE} AS service, unmeasured AS text, count() AS turns ${matchingTurns(filter, IS_UNMEASURED)}
        GROUP BY service, text ORDER BY turns DESC, text LIMIT 20 BY service`,
  );
