// Millions of made-up turns, written straight into the turns table: deriving them from spans would take hours.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Roller } from "../../collector/upkeep/roller";
import type { Connections } from "../../db/clickhouse/connections";
import { raw } from "../../db/clickhouse/sql";
import { DEFAULT_SETTINGS } from "../../lib/settings";
import { loadBudgets } from "../../server/routes/budget/budgets";
import { serve } from "../command";
import { inStorage } from "./stage";

const TURNS_PER_CALL = 12;
const TURNS_PER_INSERT = 500_000;

/** Uniform from 0 to 1, and the same for the same row and salt. */
const uniform = (salt: number, of = "number"): string => `(intHash32(${of} * 64 + ${salt}) / 4294967296)`;
/** Log-logistic: a long tail, as real waits have. */
const duration = (salt: number, medianMs: number, width = 0.2): string =>
  `toInt64(${medianMs} * exp(${width} * log((${uniform(salt)} + 1e-7) / (1 - ${uniform(salt)} + 1e-7))))`;
const pick = (salt: number, ...values: string[]): string =>
  `['${values.join("','")}'][1 + toUInt8(${uniform(salt, "call")} * ${values.length})]`;
const whenAnswered = (value: string): string => `if(isAnswered, ${value}, NULL)`;

const STAGES = {
  transport: duration(1, 40),
  endpointing: duration(2, 150),
  asr: duration(3, 90),
  llm: duration(4, 200, 0.3),
  tool: `if(${uniform(5)} < 0.15, ${duration(6, 300, 0.35)}, NULL)`,
  chunking: duration(7, 25),
  tts: duration(8, 110),
  playout: duration(9, 35),
  other: duration(10, 5),
};

const COLUMNS = {
  trace: "sipHash128(call)",
  key: "toFixedString(substring(sipHash128(number), 1, 8), 8)",
  version: "1",
  digest: "bitShiftRight(intHash64(number), 16)",
  conversation_id: "concat('call-', toString(call))",
  turn_index: `number % ${TURNS_PER_CALL}`,
  source: "'kit'",
  initiator: "'user'",
  ...Object.fromEntries(Object.entries(STAGES).map(([stage, value]) => [`${stage}_ms`, whenAnswered(value)])),
  latency_ms:
    "transport_ms + endpointing_ms + asr_ms + llm_ms + ifNull(tool_ms, 0) + chunking_ms + tts_ms + playout_ms + other_ms",
  gap_ms: "latency_ms - transport_ms - playout_ms",
  latency_basis: whenAnswered("'client'"),
  own_asr_ms: "asr_ms",
  own_llm_ms: "llm_ms",
  own_tts_ms: "tts_ms",
  queue_ms: "intDiv(llm_ms, 8)",
  answer_ms: "latency_ms",
  failed: `${uniform(11)} < 0.002`,
  answered: "isAnswered",
  waited_ms: `if(isAnswered, NULL, ${duration(12, 3000)})`,
  no_audio: "NOT isAnswered",
  wait_ms: "coalesce(latency_ms, waited_ms)",
  unmeasured: "NULL",
  outcome: `multiIf(NOT isAnswered, 'unanswered', latency_ms > 2000, 'dead_air', ${uniform(13)} < 0.03, 'cut_off', 'clean')`,
  commit_ms: "endpointing_ms",
  committed_early: "outcome = 'cut_off'",
  next_speech_ms: "if(committed_early, 400, 6000)",
  call_ms: "13000",
  usage_stages: "['asr', 'llm', 'tts']",
  usage_providers: "['own', 'own', 'own']",
  usage_models: "['asr-streaming', dimensions['llmModel'], 'tts-fast']",
  usage_requests: "[1, 1, 2]",
  usage_input_tokens: `[NULL, ${duration(15, 2000)}, NULL]`,
  usage_output_tokens: `[NULL, ${duration(16, 40)}, NULL]`,
  usage_characters: `[NULL, NULL, ${duration(17, 150)}]`,
  usage_audio_ms: `[${duration(18, 2500)}, NULL, NULL]`,
  ...Object.fromEntries(
    ["cached_tokens", "audio_input_tokens", "audio_output_tokens", "running_ms"].map((name) => [
      `usage_${name}`,
      "[NULL, NULL, NULL]",
    ]),
  ),
  ends_ms: "4000",
  ends_call: `turn_index = ${TURNS_PER_CALL - 1}`,
  observes: "['barge_in', 'false_barge_in', 'missed', 'backchannel']",
  overlap_kinds: `if(${uniform(14)} < 0.1, ['barge_in'], [])`,
  overlap_detect_ms: "arrayMap(kind -> 200, overlap_kinds)",
  overlap_stop_ms: "arrayMap(kind -> 260, overlap_kinds)",
  overlap_strategies: "arrayMap(kind -> 'stop', overlap_kinds)",
  dimensions: `map(
    'architecture', 'cascade', 'asrModel', 'asr-streaming', 'customer', concat('customer-', toString(intHash32(call) % customers)),
    'environment', 'production', 'llmModel', ${pick(1, "llm-8b", "llm-70b")}, 'region', ${pick(2, "eu", "us", "ap")},
    'service', if(services > 3, concat('service-', toString(intHash32(call + 7) % services)), ${pick(3, "support", "support", "sales", "billing")}), 'transport', ${pick(4, "webrtc", "pstn")},
    'ttsModel', 'tts-fast', 'version', concat('1.', toString(intDiv(number * 5, total))))`,
};

export interface Plenty {
  turns: number;
  fromMs: number;
  toMs: number;
  customers: number;
  services?: number;
}

export async function insertManyTurns(
  db: Connections,
  { turns, fromMs, toMs, customers, services = 3 }: Plenty,
): Promise<void> {
  const insertFrom = (done: number): Promise<void> =>
    db.command(
      raw(`INSERT INTO turns (at_ms, ${Object.keys(COLUMNS).join(", ")})
        WITH ${turns} AS total, ${customers} AS customers, ${services} AS services, intDiv(number, ${TURNS_PER_CALL}) AS call,
          ${uniform(0)} > 0.005 AS isAnswered
        SELECT ${fromMs} + toInt64(number * ${(toMs - fromMs) / turns}),
          ${Object.entries(COLUMNS)
            .map(([name, value]) => `${value} AS ${name}`)
            .join(", ")}
        FROM numbers(${done}, ${Math.min(TURNS_PER_INSERT, turns - done)})`),
    );
  await Promise.all(
    Array.from({ length: Math.ceil(turns / TURNS_PER_INSERT) }, (_, part) => insertFrom(part * TURNS_PER_INSERT)),
  );
  await db.command(
    raw(`INSERT INTO turn_samples SELECT * FROM turns WHERE CRC32(lower(hex(trace))) % 32 = 0
      SETTINGS max_partitions_per_insert_block = 0`),
  );
}

/** A data directory with these turns and their rollups. One that holds data already is left as it is. */
export async function fillDirectory(directory: string, plenty: Plenty): Promise<string> {
  if (existsSync(join(directory, "clickhouse"))) return directory;
  await (await serve(directory)).stop();
  await inStorage(directory, async (db) => {
    await insertManyTurns(db, plenty);
    await db.command(raw("INSERT INTO rollup_changes SELECT DISTINCT at_ms - at_ms % 60000, 1 FROM turns"));
    const { allowancesMs } = await loadBudgets({ db, settings: DEFAULT_SETTINGS });
    await new Roller(db, () => Promise.resolve(allowancesMs)).catchUp();
  });
  return directory;
}
