import { defaultTextMapGetter, ROOT_CONTEXT, SpanKind, type Tracer } from "@opentelemetry/api";
import { core } from "@opentelemetry/sdk-node";
import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { BatchingServer, Job, JobObserver } from "./batching-server";

// vLLM's own buckets, which are too coarse for a voice budget. A reader has to cope with that.
const REQUEST_BUCKETS = [0.3, 0.5, 0.8, 1, 1.5, 2, 2.5, 5, 10, 15, 20, 30, 40, 50, 60, 120, 240, 480, 960, 1920, 7680];
const FIRST_TOKEN_BUCKETS = [
  0.001, 0.005, 0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10, 20, 40, 80, 160, 640, 2560,
];
const TOKEN_GAP_BUCKETS = [
  0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1, 2.5, 5, 7.5, 10, 20, 40, 80,
];

const propagator = new core.W3CTraceContextPropagator();
const seconds = (fromMs: number, toMs: number): number => (toMs - fromMs) / 1000;

/** Reports the simulated server under the metric and span names of vLLM. */
export class VllmTelemetry implements JobObserver {
  readonly registry = new Registry();
  /** What the page's counters hold, for a reader that cannot afford to print and parse it. */
  readonly totals = {
    queuedRequests: 0,
    queueTotalMs: 0,
    firstTokens: 0,
    firstTokenTotalMs: 0,
    prefixCacheQueries: 0,
    prefixCacheHits: 0,
    preemptions: 0,
  };
  readonly #preemptions = this.#counter("num_preemptions_total", "Requests put back in the queue.");
  readonly #cacheQueries = this.#counter("prefix_cache_queries_total", "Prompt tokens looked up in the prefix cache.");
  readonly #cacheHits = this.#counter("prefix_cache_hits_total", "Prompt tokens found there.");
  readonly #promptTokens = this.#counter("prompt_tokens_total", "Prompt tokens taken in.");
  readonly #outputTokens = this.#counter("generation_tokens_total", "Tokens generated.");
  readonly #requests = this.#counter("request_success_total", "Requests that are over.", ["finished_reason"]);
  readonly #firstToken = this.#histogram("time_to_first_token", "Arrival to first token.", FIRST_TOKEN_BUCKETS);
  readonly #tokenGap = this.#histogram("inter_token_latency", "One token to the next.", TOKEN_GAP_BUCKETS);
  readonly #queue = this.#histogram("request_queue_time", "Arrival to a place in the batch.");
  readonly #prefill = this.#histogram("request_prefill_time", "From there to the first token.");
  readonly #decode = this.#histogram("request_decode_time", "First token to last.");
  readonly #inference = this.#histogram("request_inference_time", "Prefill and decode together.");
  readonly #whole = this.#histogram("e2e_request_latency", "Arrival to last token.");

  constructor(
    model: string,
    private readonly tracer: Tracer,
    load: () => BatchingServer["load"],
  ) {
    this.registry.setDefaultLabels({ engine: "0", model_name: model });
    this.#gauge("num_requests_waiting", "Requests in the queue.", () => load().waiting);
    this.#gauge("num_requests_running", "Requests in the batch.", () => load().running);
    this.#gauge("kv_cache_usage_perc", "The share of the cache that the batch holds, 0 to 1.", () => load().cacheUsage);
  }

  scheduled({ promptTokens, cachedTokens }: Job): void {
    this.#cacheQueries.inc(promptTokens);
    this.#cacheHits.inc(cachedTokens);
    this.#promptTokens.inc(promptTokens);
    this.totals.prefixCacheQueries += promptTokens;
    this.totals.prefixCacheHits += cachedTokens;
  }

  preempted(): void {
    this.#preemptions.inc();
    this.totals.preemptions++;
  }

  token({ arrivedAt, lastTokenAt }: Job, at: number): void {
    this.#outputTokens.inc();
    if (lastTokenAt !== undefined) return this.#tokenGap.observe(seconds(lastTokenAt, at));
    this.#firstToken.observe(seconds(arrivedAt, at));
    this.totals.firstTokens++;
    this.totals.firstTokenTotalMs += at - arrivedAt;
  }

  finished(job: Job, reason: "stop" | "abort"): void {
    this.#requests.inc({ finished_reason: reason });
    const { arrivedAt, scheduledAt, firstTokenAt, lastTokenAt, traceparent } = job;
    // Like vLLM, it has no span for an aborted request.
    if (reason === "abort" || scheduledAt === undefined || firstTokenAt === undefined || lastTokenAt === undefined)
      return;
    this.totals.queuedRequests++;
    this.totals.queueTotalMs += scheduledAt - arrivedAt;
    const measure = (histogram: Histogram, fromMs: number, toMs: number): number => {
      histogram.observe(seconds(fromMs, toMs));
      return seconds(fromMs, toMs);
    };
    const attributes = {
      "gen_ai.latency.time_in_queue": measure(this.#queue, arrivedAt, scheduledAt),
      "gen_ai.latency.time_in_model_prefill": measure(this.#prefill, scheduledAt, firstTokenAt),
      "gen_ai.latency.time_in_model_decode": measure(this.#decode, firstTokenAt, lastTokenAt),
      "gen_ai.latency.time_in_model_inference": measure(this.#inference, scheduledAt, lastTokenAt),
      "gen_ai.latency.e2e": measure(this.#whole, arrivedAt, lastTokenAt),
      "gen_ai.latency.time_to_first_token": seconds(arrivedAt, firstTokenAt),
      "gen_ai.usage.prompt_tokens": job.promptTokens,
      "gen_ai.usage.completion_tokens": job.outputTokens,
    };
    const parent = propagator.extract(ROOT_CONTEXT, { traceparent }, defaultTextMapGetter);
    this.tracer
      .startSpan("llm_request", { kind: SpanKind.SERVER, startTime: arrivedAt, attributes }, parent)
      .end(lastTokenAt);
  }

  #counter(name: string, help: string, labelNames: string[] = []): Counter {
    return new Counter({ name: `vllm:${name}`, help, labelNames, registers: [this.registry] });
  }

  #histogram(name: string, help: string, buckets = REQUEST_BUCKETS): Histogram {
    return new Histogram({ name: `vllm:${name}_seconds`, help, buckets, registers: [this.registry] });
  }

  #gauge(name: string, help: string, read: () => number): void {
    const gauge: Gauge = new Gauge({
      name: `vllm:${name}`,
      help,
      registers: [this.registry],
      collect: () => gauge.set(read()),
    });
  }
}
