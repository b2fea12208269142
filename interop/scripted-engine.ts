// An OpenAI-compatible server that answers from a script and exports vLLM's span, on a clock that is minutes slow.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { defaultTextMapGetter, ROOT_CONTEXT, SpanKind } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { core, resources } from "@opentelemetry/sdk-node";
import { BatchSpanProcessor, TracerProvider } from "@opentelemetry/sdk-trace";
import { z } from "zod";

const CLOCK_ERROR_MS = -200_000;
const [PREFILL_MS, TOKEN_MS] = [90, 40];
const AFTER_TOOL = { queueMs: 120, reply: "It is ready." };
/** By what the user said. With no reply, the model calls a tool. */
const SCRIPT: Record<string, { queueMs: number; reply?: string }> = {
  "Are you open?": { queueMs: 5, reply: "Yes, until six." },
  "Are you busy?": { queueMs: 700, reply: "We are, rather." },
  "Is it ready?": { queueMs: 300 },
};
export const QUESTIONS = Object.keys(SCRIPT);

const requestSchema = z.object({
  messages: z.array(z.object({ role: z.string(), content: z.unknown().optional() })),
  tools: z.array(z.object({ function: z.object({ name: z.string() }) })).default([]),
});

/** One request, by the server's own stopwatch. */
export interface Served {
  question: string;
  queueMs: number;
  prefillMs: number;
  decodeMs: number;
}

export async function startEngine(turnscopeUrl: string): Promise<{ url: string; stop(): Promise<Served[]> }> {
  const exporter = new OTLPTraceExporter({ url: `${turnscopeUrl}/v1/traces` });
  const tracing = new TracerProvider({
    resource: resources.resourceFromAttributes({ "service.name": "vllm", "service.version": "0.0.0" }),
    spanProcessors: [new BatchSpanProcessor({ exporter, scheduledDelayMillis: 5000 })],
  });
  const served: Served[] = [];

  async function complete(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { messages, tools } = requestSchema.parse(await json(request));
    const said = JSON.stringify(messages.findLast(({ role }) => role === "user")?.content ?? "");
    const question = QUESTIONS.find((text) => said.includes(text)) ?? "";
    const plan = messages.at(-1)?.role === "tool" ? AFTER_TOOL : (SCRIPT[question] ?? { queueMs: 0, reply: "Hello." });
    const id = `chatcmpl-${served.length}`;
    const tool = tools.find((offered) => /^look_?up/.test(offered.function.name))?.function.name;
    const toolArguments = tool === "lookup" ? '{"delay_ms":100}' : "{}";
    const deltas = plan.reply?.split(/(?= )/).map((content) => ({ content })) ?? [
      { tool_calls: [{ index: 0, id: "call_1", type: "function", function: { name: tool, arguments: "" } }] },
      { tool_calls: [{ index: 0, function: { arguments: toolArguments } }] },
    ];
    const send = (fields: object): void =>
      void response.write(`data: ${JSON.stringify({ id, model: "scripted-llm", choices: [], ...fields })}\n\n`);

    const arrived = Date.now();
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    const scheduled = await sleep(plan.queueMs).then(Date.now);
    const firstToken = await sleep(PREFILL_MS).then(Date.now);
    for (const delta of deltas) {
      send({ choices: [{ index: 0, delta: { role: "assistant", ...delta } }] });
      await sleep(TOKEN_MS);
    }
    const lastToken = Date.now();
    // Like vLLM, it has no span for a request that was aborted.
    if (response.destroyed) return;
    send({ choices: [{ index: 0, delta: {}, finish_reason: plan.reply ? "stop" : "tool_calls" }] });
    send({ usage: { prompt_tokens: 50, completion_tokens: deltas.length, total_tokens: 50 + deltas.length } });
    response.end("data: [DONE]\n\n");

    const [queueMs, prefillMs, decodeMs] = [scheduled - arrived, firstToken - scheduled, lastToken - firstToken];
    served.push({ question, queueMs, prefillMs, decodeMs });
    const attributes = {
      "gen_ai.request.id": id,
      "gen_ai.latency.time_in_queue": queueMs / 1000,
      "gen_ai.latency.time_in_model_prefill": prefillMs / 1000,
      "gen_ai.latency.time_in_model_decode": decodeMs / 1000,
      "gen_ai.latency.time_in_model_inference": (prefillMs + decodeMs) / 1000,
      "gen_ai.latency.time_to_first_token": (firstToken - arrived) / 1000,
      "gen_ai.latency.e2e": (lastToken - arrived) / 1000,
      "gen_ai.usage.prompt_tokens": 50,
      "gen_ai.usage.completion_tokens": deltas.length,
    };
    const parent = new core.W3CTraceContextPropagator().extract(ROOT_CONTEXT, request.headers, defaultTextMapGetter);
    tracing
      .getTracer("vllm.llm_engine")
      .startSpan("llm_request", { kind: SpanKind.SERVER, startTime: arrived + CLOCK_ERROR_MS, attributes }, parent)
      .end(lastToken + CLOCK_ERROR_MS);
  }

  // A client may warm its connection by listing the models.
  const server = createServer((request, response) =>
    request.method === "POST" ? void complete(request, response) : response.end('{"data":[]}'),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    async stop() {
      server.close().closeAllConnections();
      await tracing.shutdown();
      return served;
    },
  };
}
