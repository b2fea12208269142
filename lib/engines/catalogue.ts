// Which of each engine's metrics gives which figure. Of several sources for a figure the first that is present wins,
// so that a release with both an old and a new name is not counted twice.
import type { Labels } from "./point";
import type { EngineFigure, EngineKind } from "./sample";

/** A metric, or those of its series that have these labels. */
export type Term = string | { name: string; where: Labels };

export const nameOf = (term: Term): string => (typeof term === "string" ? term : term.name);

const trtRequests = (type: string): Term => ({ name: "nv_trt_llm_request_metrics", where: { request_type: type } });

/** The terms of one source are added. */
export const LEVEL_SOURCES = {
  waiting: [
    // TensorRT-LLM has a queue of its own behind Triton's.
    ["nv_inference_pending_request_count", trtRequests("waiting")],
    ["vllm_num_requests_waiting"],
    // A disaggregated server holds requests for room or for its peer first. Its transfer queues are work under way.
    [
      "sglang_num_queue_reqs",
      "sglang_num_decode_prealloc_queue_reqs",
      "sglang_num_prefill_bootstrap_queue_reqs",
      "sglang_num_prefill_prealloc_queue_reqs",
    ],
    ["tgi_queue_size"],
    ["llamacpp_requests_deferred"],
  ],
  running: [
    [trtRequests("active")],
    ["vllm_num_requests_running"],
    ["sglang_num_running_reqs"],
    ["tgi_batch_current_size"],
    ["llamacpp_requests_processing"],
  ],
  kvCacheUsage: [
    [{ name: "nv_trt_llm_kv_cache_block_metrics", where: { kv_cache_block_type: "fraction" } }],
    ["vllm_kv_cache_usage_perc"],
    ["vllm_gpu_cache_usage_perc"],
    ["sglang_token_usage"],
    ["llamacpp_kv_cache_usage_ratio"],
  ],
} satisfies Partial<Record<EngineFigure, Term[][]>>;

/** The figures of one source are known together or not at all, since only their ratio means anything. */
export type CounterSource = { figure: EngineFigure; names: string[]; scale?: number }[];

const timed = (count: EngineFigure, total: EngineFigure, histogram: string, scale = 1000): CounterSource => [
  { figure: count, names: [`${histogram}_count`] },
  { figure: total, names: [`${histogram}_sum`], scale },
];
const queueTime = (histogram: string): CounterSource => timed("queuedRequests", "queueTotalMs", histogram);
const firstToken = (histogram: string, scale?: number): CounterSource =>
  timed("firstTokens", "firstTokenTotalMs", histogram, scale);
const prefixCache = (hits: string, ...queries: string[]): CounterSource => [
  { figure: "prefixCacheHits", names: [hits] },
  { figure: "prefixCacheQueries", names: queries },
];

export const COUNTER_SOURCES: CounterSource[][] = [
  [
    queueTime("vllm_request_queue_time_seconds"),
    queueTime("vllm_time_in_queue_requests"),
    queueTime("sglang_queue_time_seconds"),
    queueTime("tgi_request_queue_duration"),
    [
      { figure: "queuedRequests", names: ["nv_inference_request_success"] },
      { figure: "queueTotalMs", names: ["nv_inference_queue_duration_us"], scale: 0.001 },
    ],
  ],
  [
    firstToken("nv_inference_first_response_histogram_ms", 1),
    firstToken("vllm_time_to_first_token_seconds"),
    firstToken("sglang_time_to_first_token_seconds"),
  ],
  [
    prefixCache("vllm_prefix_cache_hits_total", "vllm_prefix_cache_queries_total"),
    prefixCache("vllm_gpu_prefix_cache_hits_total", "vllm_gpu_prefix_cache_queries_total"),
    prefixCache("sglang_cached_tokens_total", "sglang_prompt_tokens_total"),
    // llama.cpp leaves cached tokens out of its prompt tokens.
    prefixCache(
      "llamacpp_prompt_tokens_cached_total",
      "llamacpp_prompt_tokens_total",
      "llamacpp_prompt_tokens_cached_total",
    ),
  ],
  [
    [{ figure: "preemptions", names: ["vllm_num_preemptions_total"] }],
    [{ figure: "preemptions", names: ["sglang_num_retracted_requests_total"] }],
  ],
];

export const GPU_METRICS = {
  percentBusy: "DCGM_FI_DEV_GPU_UTIL",
  engineActive: "DCGM_FI_PROF_GR_ENGINE_ACTIVE",
  usedMib: "DCGM_FI_DEV_FB_USED",
  freeMib: "DCGM_FI_DEV_FB_FREE",
  reservedMib: "DCGM_FI_DEV_FB_RESERVED",
  totalMib: "DCGM_FI_DEV_FB_TOTAL",
  // dcgm-exporter 4.9 has other names and units.
  ratioBusy: "DCGM_FI_DEV_GPU_UTIL_RATIO",
  engineRatio: "DCGM_FI_PROF_GR_ENGINE_UTIL_RATIO",
  bufferUsedBytes: "DCGM_FI_DEV_FB_USED_BYTES",
  bufferFreeBytes: "DCGM_FI_DEV_FB_FREE_BYTES",
  bufferReservedBytes: "DCGM_FI_DEV_FB_RESERVED_BYTES",
  bufferBytes: "DCGM_FI_DEV_FB_CAPACITY_BYTES",
  shareBusy: "nv_gpu_utilization",
  usedBytes: "nv_gpu_memory_used_bytes",
  totalBytes: "nv_gpu_memory_total_bytes",
} as const;

/** Triton hands a request to its vLLM backend at once, so these stay near 0 however long the real queue is. */
export const TRITON_QUEUE = ["nv_inference_pending_request_count", "nv_inference_queue_duration_us"];

/** Changes with a restart, which the counters do not show if they have already passed their old values. */
export const PROCESS_START = "process_start_time_seconds";

/** A gauge on the pages of the simulator. */
export const SIMULATED = "turnscope_simulated";

export const COUNTER_NAMES = new Set(COUNTER_SOURCES.flat(2).flatMap(({ names }) => names));
export const GPU_NAMES = new Set<string>(Object.values(GPU_METRICS));
const NAMES = [
  ...Object.values(LEVEL_SOURCES).flat(2).map(nameOf),
  ...COUNTER_NAMES,
  ...GPU_NAMES,
  // It gives no figure, but shows that a model of Triton's runs on vLLM.
  "vllm_prompt_tokens_total",
  PROCESS_START,
  SIMULATED,
];

/** A Collector can trim `_total` and a unit from a name, and an exporter can add `_total`. */
const spellings = (name: string): string[] => [
  name,
  name.replace(/_total$/, ""),
  name.replace(/_(seconds|bytes|ratio)(?=(_sum|_count)?$)/, ""),
  ...(COUNTER_NAMES.has(name) ? [`${name}_total`] : []),
];
const BY_SPELLING = new Map(NAMES.flatMap((name) => spellings(name).map((spelling) => [spelling, name])));

/** The catalogue's name for a metric, or undefined for one that gives no figure. */
export const knownName = (sent: string): string | undefined =>
  BY_SPELLING.get(sent.replace(/[:.]/g, "_").replace(/^ray_/, ""));

/** Triton comes first, as it passes on the metrics of a vLLM backend. */
const PREFIXES: [EngineKind, string][] = [
  ["triton", "nv_"],
  ["vllm", "vllm_"],
  ["sglang", "sglang_"],
  ["tgi", "tgi_"],
  ["llamacpp", "llamacpp_"],
  ["dcgm", "DCGM_"],
];

export const kindOf = (points: readonly { name: string }[]): EngineKind | null =>
  PREFIXES.find(([, prefix]) => points.some(({ name }) => name.startsWith(prefix)))?.[0] ?? null;
