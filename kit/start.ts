import {
  diag,
  isSpanContextValid,
  trace,
  type Attributes,
  type TracerProvider as ApiTracerProvider,
} from "@opentelemetry/api";
import { core, NodeSDK, resources } from "@opentelemetry/sdk-node";
import { AlwaysOnSampler, TracerProvider, type SpanProcessor } from "@opentelemetry/sdk-trace";
import { LONGEST_TIMER_MS, systemClock, type Clock } from "./clock.js";
import { Conversation, type ConversationOptions } from "./conversation.js";
import { exportingTo } from "./exporter.js";
import { Recorder } from "./recorder.js";
import { amount } from "./values.js";

export interface TurnscopeOptions {
  /** Default: OTEL_SERVICE_NAME. */
  service?: string;
  /** The release, so that a slow one can be told from the last. */
  version?: string;
  environment?: string;
  region?: string;
  /** Further resource attributes. */
  resource?: Attributes;
  /** Default: TURNSCOPE_URL, else the OTEL_EXPORTER_OTLP_* variables, else http://localhost:4318. */
  url?: string;
  /** Other places to send the same spans. Sample inside them: Turnscope needs every turn. */
  spanProcessors?: SpanProcessor[];
  /** Also record the text given to `stage.text`. Default: false. */
  content?: boolean;
  clock?: Clock;
}

export interface Turnscope {
  conversation(options?: ConversationOptions): Conversation;
  /** Sends what is waiting. Resolves to false if that failed or took over a minute; it never rejects. */
  flush(): Promise<boolean>;
  /** Call it before the process exits, or the last turns are lost. It never rejects, and by default takes at most 10 s. */
  shutdown(options?: { timeoutMs?: number }): Promise<void>;
  /** How many spans wait to be sent, and how many were lost. */
  stats(): { queuedSpans: number; droppedSpans: number };
}

const LONGEST_FLUSH_MS = 60_000;
const LONGEST_SHUTDOWN_MS = 10_000;

export function startTurnscope(options: TurnscopeOptions = {}): Turnscope {
  const isDisabled = core.getBooleanFromEnv("OTEL_SDK_DISABLED");
  const { sender, losses } = (isDisabled ? undefined : exportingTo(options.url)) ?? {};
  const others = isDisabled ? [] : (options.spanProcessors ?? []);
  const spanProcessors = sender ? [sender, ...others] : others;
  const { provider, stop } = setUp({ resource: resourceOf(options), sampler: new AlwaysOnSampler(), spanProcessors });
  const clock = options.clock ?? systemClock;
  const recorder = new Recorder(provider.getTracer("@turnscope/kit"), clock, options.content === true);
  return {
    conversation: (conversationOptions) => new Conversation(recorder, conversationOptions),
    flush: () =>
      allSucceed(
        spanProcessors.map((processor) => () => processor.forceFlush()),
        LONGEST_FLUSH_MS,
      ),
    async shutdown(limit) {
      await allSucceed(
        [async () => sender?.forceFlush(), stop],
        amount(limit?.timeoutMs, LONGEST_TIMER_MS) ?? LONGEST_SHUTDOWN_MS,
      );
      sender?.close();
    },
    stats: () => ({ queuedSpans: sender?.queued ?? 0, droppedSpans: losses?.count ?? 0 }),
  };
}

/** The deadline is in real time whatever the kit's clock, since the network is. */
async function allSucceed(jobs: (() => Promise<unknown>)[], timeoutMs: number): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined;
  const results = await Promise.race([
    Promise.allSettled(jobs.map(async (job) => job())),
    new Promise<undefined>((resolve) => (timer = setTimeout(() => resolve(undefined), timeoutMs))),
  ]);
  clearTimeout(timer);
  const failure = results?.find((result) => result.status === "rejected");
  if (failure) diag.error("Turnscope could not send its spans", failure.reason);
  return results !== undefined && !failure;
}

function resourceOf({ service, version, environment, region, resource }: TurnscopeOptions): resources.Resource {
  const given = {
    "service.name": service,
    "service.version": version,
    "deployment.environment.name": environment,
    "cloud.region": region,
  };
  return resources
    .defaultResource()
    .merge(resources.detectResources({ detectors: [resources.envDetector] }))
    .merge(
      resources.resourceFromAttributes({
        ...resource,
        ...Object.fromEntries(Object.entries(given).filter(([, value]) => value)),
      }),
    );
}

interface Tracing {
  resource: resources.Resource;
  sampler: AlwaysOnSampler;
  spanProcessors: SpanProcessor[];
}

/** Starts OpenTelemetry for the process. If it is running already, the kit works beside it, out of its sampler's reach. */
function setUp(tracing: Tracing): { provider: ApiTracerProvider; stop: () => Promise<void> } {
  // Only a real provider hands out valid ids. The probe is never ended, so it is never exported.
  const isRunning = isSpanContextValid(
    trace.getTracer("@turnscope/kit").startSpan("probe", { root: true }).spanContext(),
  );
  if (isRunning) {
    const provider = new TracerProvider(tracing);
    return { provider, stop: () => provider.shutdown() };
  }
  const sdk = new NodeSDK({ ...tracing, autoDetectResources: false, metricReaders: [], logRecordProcessors: [] });
  sdk.start();
  return { provider: trace.getTracerProvider(), stop: () => sdk.shutdown() };
}
