import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { InputError } from "../base/errors";
import { readDump } from "./prometheus";
import { INCREASES, LEVELS } from "./sample";
import { samplesFrom } from "./samples-from";

const ORIGIN = { pool: "p", replica: "r", intervalMs: 5000 };
const GIB = 2 ** 30;

/** The kind, and for each model the figures that are not null, in the last of these pages. */
function read(...pages: string[]) {
  const readings = pages.map((page, position) => ({ atMs: position * 5000, points: readDump(page) }));
  const samples = samplesFrom(ORIGIN, readings.at(-1), readings.slice(0, -1));
  const figuresOf = (sample) =>
    Object.fromEntries(
      [...LEVELS, ...INCREASES].flatMap((name) => (sample[name] === null ? [] : [[name, sample[name]]])),
    );
  return { kind: samples[0]?.kind, ...Object.fromEntries(samples.map((sample) => [sample.model, figuresOf(sample)])) };
}

const vllm = (n: number, labels = '{engine="0",model_name="m"}') => `
# HELP vllm:num_requests_waiting Number of requests waiting to be processed.
# TYPE vllm:num_requests_waiting gauge
vllm:num_requests_waiting${labels} 7.0
vllm:num_requests_waiting_by_reason{model_name="m",reason="capacity"} 7.0
vllm:num_requests_running${labels} 4.0
vllm:kv_cache_usage_perc${labels} 0.5
vllm:gpu_cache_usage_perc${labels} 0.5
vllm:request_queue_time_seconds_bucket{le="+Inf",model_name="m"} 999
vllm:request_queue_time_seconds_count${labels} ${10 * n}
vllm:request_queue_time_seconds_sum${labels} ${2.5 * n}
vllm:request_queue_time_seconds_created${labels} 1.7e+09
vllm:time_to_first_token_seconds_count${labels} ${8 * n}
vllm:time_to_first_token_seconds_sum${labels} ${4 * n}
vllm:prefix_cache_queries_total${labels} ${1000 * n}
vllm:prefix_cache_hits_total${labels} ${900 * n}
vllm:gpu_prefix_cache_queries_total${labels} ${1000 * n}
vllm:gpu_prefix_cache_hits_total${labels} ${900 * n}
vllm:num_preemptions_total${labels} ${n}
`;
const VLLM_LEVELS = { waiting: 7, running: 4, kvCacheUsage: 0.5 };
const VLLM_STEP = {
  ...VLLM_LEVELS,
  queuedRequests: 10,
  queueTotalMs: 2500,
  firstTokens: 8,
  firstTokenTotalMs: 4000,
  prefixCacheQueries: 1000,
  prefixCacheHits: 900,
  preemptions: 1,
};

describe("each kind of engine", () => {
  const without = (pattern: RegExp) => (n) => vllm(n).replace(pattern, "");
  it.each([
    ["old and new names together", vllm],
    ["only the old names", without(/^vllm:(kv|prefix)_.*/gm)],
    ["only the new names", without(/^vllm:gpu_.*/gm)],
    ["Ray's prefix", (n) => vllm(n).replaceAll("vllm:", "ray_vllm_")],
    ["trimmed suffixes", (n) => vllm(n).replace(/_total|_seconds/g, "")],
    [
      "CRLF, a byte-order mark and timestamps",
      (n) =>
        `\uFEFF${vllm(n)
          .replace(/^\n(#.*\n)*/, "")
          .replaceAll("\n", " 1700000000000\r\n")}`,
    ],
    ["quoted names and exemplars", (n) => vllm(n).replace(/^(vllm:\w+)\{(.*)/gm, '{"$1", $2 # {id="a"} 1')],
  ])("reads vLLM with %s", (_name, page) => {
    expect(read(page(3), page(4))).toEqual({ kind: "vllm", m: VLLM_STEP });
  });

  it("counts SGLang's mirrored ranks and priorities once, and adds its data-parallel ranks", () => {
    const page = (n) =>
      [0, 1, 2, 3]
        .map((rank) => {
          const labels = `model_name="m",tp_rank="${rank}",dp_rank="${rank >> 1}"`;
          return `sglang:num_queue_reqs{${labels},priority=""} ${rank < 2 ? 3 : 5}
            sglang:num_queue_reqs{${labels},priority="1"} 2
            sglang_num_running_reqs{${labels}} 6
            sglang:token_usage{${labels}} ${rank < 2 ? 0.25 : 0.75}
            sglang:queue_time_seconds_count{${labels}} ${2 * n}
            sglang:queue_time_seconds_sum{${labels}} ${n}
            sglang:num_retracted_requests_total{${labels}} ${n}\n`;
        })
        .join("") +
      `sglang:prompt_tokens_total{model_name="m"} ${100 * n}
       sglang:cached_tokens_total{model_name="m",cache_source="device"} ${60 * n}
       sglang:cached_tokens_total{model_name="m",cache_source="host"} ${10 * n}`;
    const increases = {
      queuedRequests: 4,
      queueTotalMs: 2000,
      preemptions: 2,
      prefixCacheQueries: 100,
      prefixCacheHits: 70,
    };
    expect(read(page(1), page(2))).toEqual({
      kind: "sglang",
      m: { waiting: 8, running: 12, kvCacheUsage: 0.75, ...increases },
    });
  });

  it("keeps Triton's models apart, and its GPUs beside them", () => {
    const page = (n) => `
      nv_inference_pending_request_count{model="asr",version="1"} 2
      nv_inference_pending_request_count{model="asr",version="2"} 1
      nv_inference_request_success{model="asr",version="1"} ${4 * n}
      nv_inference_queue_duration_us{model="asr",version="1"} ${80_000 * n}
      nv_inference_pending_request_count{model="llm",version="1"} 1
      nv_trt_llm_request_metrics{model="llm",request_type="waiting",version="1"} 5
      nv_trt_llm_request_metrics{model="llm",request_type="active",version="1"} 8
      nv_trt_llm_request_metrics{model="llm",request_type="max",version="1"} 64
      nv_trt_llm_kv_cache_block_metrics{kv_cache_block_type="fraction",model="llm",version="1"} 0.9
      nv_trt_llm_kv_cache_block_metrics{kv_cache_block_type="used",model="llm",version="1"} 1
      nv_inference_first_response_histogram_ms_count{model="llm",version="1"} ${2 * n}
      nv_inference_first_response_histogram_ms_sum{model="llm",version="1"} ${300 * n}
      nv_gpu_utilization{gpu_uuid="GPU-a"} 0.75
      nv_gpu_memory_used_bytes{gpu_uuid="GPU-a"} 6
      nv_gpu_memory_total_bytes{gpu_uuid="GPU-a"} 8`;
    expect(read(page(1), page(2))).toEqual({
      kind: "triton",
      asr: { waiting: 3, queuedRequests: 4, queueTotalMs: 80 },
      llm: { waiting: 6, running: 8, kvCacheUsage: 0.9, firstTokens: 2, firstTokenTotalMs: 300 },
      "": { gpuUtilization: 0.75, gpuMemoryUsedBytes: 6, gpuMemoryTotalBytes: 8 },
    });
  });

  it("reads TGI and llama.cpp, which name no model", () => {
    const tgi = (n) => `tgi_queue_size 3\ntgi_batch_current_size 9
      tgi_request_queue_duration_sum ${n / 2}\ntgi_request_queue_duration_count ${5 * n}`;
    expect(read(tgi(1), tgi(2))).toEqual({
      kind: "tgi",
      "": { waiting: 3, running: 9, queuedRequests: 5, queueTotalMs: 500 },
    });
    const llama = (n) => `llamacpp:requests_deferred 2\nllamacpp:requests_processing 1
      llamacpp:prompt_tokens_total ${20 * n}\nllamacpp:prompt_tokens_seconds 512\nllamacpp:prompt_tokens_cached_total ${80 * n}`;
    expect(read(llama(1), llama(2))).toEqual({
      kind: "llamacpp",
      "": { waiting: 2, running: 1, prefixCacheQueries: 100, prefixCacheHits: 80 },
    });
  });

  it("counts a GPU that pods share once, and weighs MIG instances by their slices", () => {
    const memory = (labels, used, free) =>
      `DCGM_FI_DEV_FB_USED{${labels}} ${used * 1024}\nDCGM_FI_DEV_FB_FREE{${labels}} ${free * 1024}\n`;
    const whole = (pod) => `gpu="0",UUID="a",modelName="H100",pod="${pod}"`;
    const slice = (id, profile) => `gpu="1",UUID="b",GPU_I_ID="${id}",GPU_I_PROFILE="${profile}"`;
    const page = `
      DCGM_FI_DEV_GPU_UTIL{${whole("x")}} 50
      DCGM_FI_DEV_GPU_UTIL{${whole("y")}} 50
      DCGM_FI_DEV_GPU_UTIL{gpu="2",UUID="blank"} 9223372036854775794
      DCGM_FI_PROF_GR_ENGINE_ACTIVE{${slice(1, "4g.40gb")}} 1
      DCGM_FI_PROF_GR_ENGINE_ACTIVE{${slice(2, "3g.40gb")}} 0
      ${memory(whole("x"), 60, 20)}${memory(whole("y"), 60, 20)}
      ${memory(slice(1, "4g.40gb"), 30, 10)}${memory(slice(2, "3g.40gb"), 0, 40)}${memory('gpu="1",UUID="b"', 30, 50)}`;
    expect(read(page)).toEqual({
      kind: "dcgm",
      "": { gpuUtilization: 7.5 / 14, gpuMemoryUsedBytes: 90 * GIB, gpuMemoryTotalBytes: 160 * GIB },
    });
  });

  it.each(["", "<html>Welcome</html>", "process_start_time_seconds 1\nnode_load1 3"])(
    "finds no engine in %j",
    (page) => {
      expect(read(page)).toEqual({});
    },
  );
});

describe("counters", () => {
  it("gives no increase from one reading, nor for a series that is new", () => {
    expect(read(vllm(5)).m).toEqual(VLLM_LEVELS);
    expect(read(vllm(1), vllm(2) + vllm(900, '{model_name="new"}'))).toMatchObject({ m: VLLM_STEP, new: VLLM_LEVELS });
  });

  it("counts from zero after a restart, even the counters that have passed their old values", () => {
    const before = vllm(0.5).replace(/(queue_time_seconds_sum\S+) .*/, "$1 60");
    expect(read(before, vllm(1)).m).toEqual(VLLM_STEP);
    const startedAt = (seconds) => `process_start_time_seconds ${seconds}\n`;
    expect(read(startedAt(100) + vllm(0.5), startedAt(200) + vllm(1)).m).toEqual(VLLM_STEP);
    expect(read(startedAt(100) + vllm(1), startedAt(101) + vllm(2)).m).toEqual(VLLM_STEP);
  });

  it("resets only the rank that restarted", () => {
    const other = '{engine="1",model_name="m"}';
    expect(read(vllm(9) + vllm(9, other), vllm(10) + vllm(2, other)).m).toMatchObject({
      waiting: 14,
      queuedRequests: 30,
    });
  });
});

describe("bad values", () => {
  it.each(["NaN", "+Inf", "-Inf", "1e999", "-3"])(
    "takes %s as not reported, and drops the other half of a ratio",
    (value) => {
      const page = vllm(2).replace(/^(\S*(waiting|usage_perc|queue_time_seconds_sum)\{\S+) .*/gm, `$1 ${value}`);
      const lost = { waiting: undefined, kvCacheUsage: undefined, queuedRequests: undefined, queueTotalMs: undefined };
      expect(read(vllm(1), page).m).toEqual({ ...VLLM_STEP, ...lost });
      expect(read(page, vllm(3)).m.queuedRequests).toBeUndefined();
    },
  );

  it("reads labels with escapes, commas and braces", () => {
    const [{ labels }] = readDump(String.raw`tgi_queue_size { a = "x\"},y\\" , b="\n\\n", c="", } 1`);
    expect(labels).toEqual({ a: 'x"},y\\', b: "\n\\n" });
  });

  it.each(['{a="1} 2', "{a=1} 2", "", " 0x10", " 1,5"])("names the line of tgi_queue_size%s", (rest) => {
    expect(() => readDump(`not a metric {\ntgi_queue_size${rest}`)).toThrow("Line 2 (tgi_queue_size)");
  });

  it("refuses a page with too many series", () => {
    expect(() => readDump("tgi_queue_size 1\n".repeat(10_001))).toThrow("over 10000 series");
  });

  it("gives sane figures or a clear error, however a page is damaged", () => {
    const junk = fc.oneof(
      fc.constantFrom(...'"\\{},= \n-#', "NaN", "e400", "__proto__"),
      fc.string({ unit: "binary" }),
    );
    const edits = fc.array(fc.tuple(fc.nat(vllm(1).length), fc.nat(6), junk), { maxLength: 4 });
    const check = (changes) => {
      const page = changes.reduce((text, [at, cut, put]) => text.slice(0, at) + put + text.slice(at + cut), vllm(2));
      try {
        const { kind, ...models } = read(vllm(1), page);
        expect(kind).toBe("vllm");
        for (const value of Object.values(models).flatMap(Object.values))
          expect(value >= 0 && value < Infinity).toBe(true);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
      }
    };
    fc.assert(fc.property(edits, check), { seed: 5, numRuns: Number(process.env.RUNS ?? 300) });
  });
});

it("reads dcgm-exporter 4.9's names and units", () => {
  const page = `
    DCGM_FI_DEV_GPU_UTIL_RATIO{gpu="0",UUID="GPU-a"} 0.9
    DCGM_FI_DEV_FB_USED_BYTES{gpu="0",UUID="GPU-a"} 4e10
    DCGM_FI_DEV_FB_FREE_BYTES{gpu="0",UUID="GPU-a"} 3e10`;
  const figures = { gpuUtilization: 0.9, gpuMemoryUsedBytes: 4e10, gpuMemoryTotalBytes: 7e10 };
  expect(read(page)).toEqual({ kind: "dcgm", "": figures });
  const withCapacity = `${page}\nDCGM_FI_DEV_FB_CAPACITY_BYTES{gpu="0",UUID="GPU-a"} 8e10`;
  expect(read(withCapacity)[""].gpuMemoryTotalBytes).toBe(8e10);
});

it("counts what waits for room on an SGLang decode server", () => {
  const page = `
    sglang:num_queue_reqs{engine_type="decode",model_name="m"} 0
    sglang:num_decode_prealloc_queue_reqs{engine_type="decode",model_name="m"} 40`;
  expect(read(page).m.waiting).toBe(40);
});

it("does not take Triton's own queue for that of its vLLM backend", () => {
  const triton = (model, n) => `
    nv_inference_pending_request_count{model="${model}",version="1"} 0
    nv_inference_request_success{model="${model}",version="1"} ${n}
    nv_inference_queue_duration_us{model="${model}",version="1"} ${50 * n}`;
  const page = (n) => `${triton("vllm_model", n)}${triton("chat", n)}${triton("asr", n)}
    vllm:prompt_tokens_total{model="chat",version="1"} ${n}`;
  const { asr, ...rest } = read(page(1), page(2));
  expect([asr.waiting, rest]).toEqual([0, { kind: "triton", vllm_model: {}, chat: {} }]);
});
