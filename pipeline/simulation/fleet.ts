import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { resources } from "@opentelemetry/sdk-node";
import { BatchSpanProcessor, TracerProvider } from "@opentelemetry/sdk-trace";
import { ATTRIBUTE, startTurnscope } from "@turnscope/kit";
import type { Clock, ConversationOptions, OverlapStrategy, Turnscope } from "@turnscope/kit";
import { cascadeDial, duplexDial } from "../agent/session";
import { GREETING, INSTRUCTIONS, TOOLS } from "../agent/shop";
import type { Tool } from "../engines/engine";
import { BatchingServer } from "../engines/simulated/batching-server";
import { hostedModel, MODEL, promptText, selfHostedModel } from "../engines/simulated/models";
import { TOPICS } from "../engines/simulated/script";
import { duplexModel, recogniser, synthesiser } from "../engines/simulated/speech";
import { VllmTelemetry } from "../engines/simulated/vllm-telemetry";
import { dcgmPage, GpuMeter, SIMULATED_MARK } from "../engines/simulated/gpu";
import type { Dial, Mode } from "../protocol";
import type { Random } from "../random";
import { sleep } from "../time";
import type { Conditions } from "./scenarios";

/** Real agents carry about a thousand tokens of this kind, and the prefix cache is what makes that cheap. */
const CATALOGUE = Array.from(
  { length: 140 },
  (_, item) => `Item ${item} costs £${item + 5}, in aisle ${item % 9}.`,
).join(" ");
const LONG_INSTRUCTIONS = `${INSTRUCTIONS} ${CATALOGUE}`;
const SIMULATED = { [ATTRIBUTE.simulated]: true };
/** However slow a scenario makes the tools, the caller's patience is of this order. */
const SLOWEST_TOOL_MS = 2200;

/** Which agent takes a call. */
export interface Assignment extends ConversationOptions {
  service: string;
  mode: Mode;
  strategy: OverlapStrategy;
  region: string;
  isCanary: boolean;
}

/** The model server at a moment, with its counters since it started. */
export type EngineReading = BatchingServer["load"] & VllmTelemetry["totals"];

/** The simulated team's side: its agents, traced by the kit, and the model server that they share. */
export class Fleet {
  readonly gpu: GpuMeter;
  readonly #agents = new Map<string, Turnscope>();
  readonly #engineTracing: TracerProvider;
  readonly #telemetry: VllmTelemetry;
  readonly #server: BatchingServer;

  constructor(
    private readonly url: string,
    private readonly clock: Clock,
    readonly conditions: () => Conditions,
  ) {
    const exporter = new OTLPTraceExporter({ url: `${url}/v1/traces` });
    this.#engineTracing = new TracerProvider({
      resource: resources.resourceFromAttributes({ "service.name": "simulated-vllm", ...SIMULATED }),
      spanProcessors: [new BatchSpanProcessor({ exporter, scheduledDelayMillis: 500, maxQueueSize: 8192 })],
    });
    this.#telemetry = new VllmTelemetry(MODEL, this.#engineTracing.getTracer("vllm"), () => this.#server.load);
    this.#server = new BatchingServer(clock, conditions, this.#telemetry);
    this.gpu = new GpuMeter(clock, () => this.#server.busyMs);
    this.#server.warmWith(promptText([{ role: "system", content: LONG_INSTRUCTIONS }]));
  }

  /** The model server's Prometheus page. */
  async metrics(): Promise<string> {
    return SIMULATED_MARK + (await this.#telemetry.registry.metrics());
  }

  /** The page of its GPU's exporter. */
  gpuMetrics(): string {
    return SIMULATED_MARK + dcgmPage(this.gpu.read());
  }

  reading(): EngineReading {
    return { ...this.#server.load, ...this.#telemetry.totals };
  }

  agentFor({ service, mode, strategy, region, isCanary, ...call }: Assignment, random: Random): Dial {
    const { clock, conditions } = this;
    const { canary, version, endpointingMs, hasFallback } = conditions();
    const stampsPrompt = isCanary && canary !== null;
    const turnscope = this.#turnscope(service, stampsPrompt ? canary : version, region);
    const options = { ...call, tags: { ...call.tags, mode } };
    if (mode === "speech-to-speech") return duplexDial(turnscope, options, clock, duplexModel(clock, random));
    return cascadeDial(turnscope, options, clock, {
      engines: {
        asr: recogniser(clock, random),
        llm: selfHostedModel(this.#server, { clock, random, isDown: () => conditions().isModelDown }),
        fallbackLlm: hasFallback ? hostedModel(clock, random) : undefined,
        tts: synthesiser(clock, random),
      },
      isSequential: mode === "sequential",
      strategy,
      endpointingMs,
      greeting: GREETING,
      instructions: () => `${stampsPrompt ? `It is ${new Date(clock.now()).toISOString()}. ` : ""}${LONG_INSTRUCTIONS}`,
      tools: TOOLS.map((tool) => this.#slowed(tool, random)),
    });
  }

  async flush(): Promise<void> {
    const engineSent = this.#engineTracing.forceFlush().then(
      () => true,
      () => false,
    );
    const sent = await Promise.all([engineSent, ...[...this.#agents.values()].map((agent) => agent.flush())]);
    if (sent.includes(false)) throw new Error(`The simulated calls could not be sent to ${this.url}`);
  }

  async shutdown(): Promise<void> {
    await Promise.allSettled([this.#engineTracing, ...this.#agents.values()].map((sender) => sender.shutdown()));
  }

  /** One for each service, release and region, since those belong to the resource. */
  #turnscope(service: string, version: string, region: string): Turnscope {
    const { url, clock } = this;
    const key = [service, version, region].join(" ");
    const turnscope =
      this.#agents.get(key) ??
      startTurnscope({ service, version, region, environment: "simulation", resource: SIMULATED, url, clock });
    this.#agents.set(key, turnscope);
    return turnscope;
  }

  #slowed(tool: Tool, random: Random): Tool {
    const medianMs = TOPICS.find((topic) => topic.tool?.name === tool.name)?.tool?.medianMs ?? 0;
    return {
      ...tool,
      run: async (argumentsJson, signal) => {
        const slowedMs = Math.min(medianMs * this.conditions().toolSlowdown, SLOWEST_TOOL_MS);
        await sleep(this.clock, random.around(slowedMs, 0.35), signal);
        return tool.run(argumentsJson, signal);
      },
    };
  }
}
