import { z } from "zod";
import { isPresent } from "../base/collections";
import { MINUTE_MS } from "../base/duration";
import { withoutFloatError } from "../base/rounding";
import { isMessage, type Message } from "../otlp/fields";
import type { CallReport, Models } from "./call-report";
import { placeWaits } from "./placing";
import { MOST_ENTRIES, parseAs, type Platform } from "./platform";

/** A sentence that is fixed in the agent's flow is listed as an LLM request of 1 ms. */
const FASTEST_LLM_MS = 5;
const NOT_OVER = ["registered", "ongoing"];

const [text, number] = [z.string().nullish(), z.number().nullish()];
const latencies = z.object({ values: z.array(z.number().nullable()).max(MOST_ENTRIES).nullish() }).nullish();
const entries = z
  .array(
    z.object({
      role: z.string(),
      words: z.array(z.object({ start: number, end: number })).nullish(),
      metadata: z.object({ response_id: number }).nullish().catch(null),
    }),
  )
  .max(MOST_ENTRIES)
  .nullish();

const callSchema = z.object({
  call_id: z.string().min(1),
  ...{ call_status: text, start_timestamp: number, end_timestamp: number, disconnection_reason: text },
  ...{ agent_id: text, agent_name: text, agent_version: number, direction: text, from_number: text, to_number: text },
  ...{ transcript_object: entries, scrubbed_transcript_with_tool_calls: entries },
  ...{ recording_multi_channel_url: text, scrubbed_recording_multi_channel_url: text },
  latency: z.object({ e2e: latencies, asr: latencies, llm: latencies, tts: latencies }).nullish(),
  call_cost: z
    .object({ combined_cost: number, product_costs: z.array(z.object({ product: z.string() })).nullish() })
    .nullish(),
});
type Call = z.infer<typeof callSchema>;

const listSchema = z.object({
  items: z.array(callSchema.pick({ call_id: true, call_status: true, start_timestamp: true, agent_id: true })),
  has_more: z.boolean().nullish(),
  pagination_key: text,
});

/** They are named only on the bill. */
function modelsOf({ call_cost }: Call): Models {
  const billed = (name: RegExp): string | undefined =>
    call_cost?.product_costs?.find(({ product }) => name.test(product))?.product;
  return {
    ...{ asrProvider: "retell", llmProvider: "retell", ttsProvider: "retell" },
    llmModel: billed(/^(gpt|claude|gemini|llama|deepseek|custom_llm)(?!.*(tts|text_testing|post_call))/),
    ttsModel: billed(/tts/),
  };
}

function translate(value: unknown): CallReport | null {
  const call = parseAs("A Retell call", callSchema, value);
  const { start_timestamp: startMs, latency, disconnection_reason: endReason, call_cost: cost } = call;
  if (!startMs || NOT_OVER.includes(call.call_status ?? "")) return null;
  const endMs = call.end_timestamp ?? startMs;
  const transcript = (call.transcript_object ?? call.scrubbed_transcript_with_tool_calls ?? []).flatMap(
    ({ role, words, metadata }) => {
      const [from, to] = [words?.[0]?.start, words?.at(-1)?.end];
      if (typeof from !== "number" || typeof to !== "number" || (role !== "user" && role !== "agent")) return [];
      return [
        {
          isUsers: role === "user",
          from: Math.round(1000 * from),
          to: Math.round(1000 * to),
          replyId: metadata?.response_id,
        },
      ];
    },
  );
  const valuesOf = (name: "e2e" | "asr" | "llm" | "tts", leastMs = 0): number[] =>
    (latency?.[name]?.values ?? [])
      .filter(isPresent)
      .filter((ms) => ms >= leastMs)
      .map(Math.round);
  const waits = valuesOf("e2e", 1).map((latencyMs) => ({ latencyMs }));
  const agentEndedCall = /^(agent_hangup|call_transfer|transfer_|voicemail|ivr)/.test(endReason ?? "");
  const failed = /^error_(?!user|no_audio)/.test(endReason ?? "");
  const turns = placeWaits(transcript, waits, { isExact: true, lengthMs: endMs - startMs, agentEndedCall, failed });
  return {
    ...{ id: call.call_id, startMs, endMs, endReason, agentId: call.agent_id, agentName: call.agent_name },
    turns: turns.map((turn) => ({ ...turn, ...modelsOf(call) })),
    detail: 4 * Number(waits.length > 0) + 2 * Number(transcript.length > 0) + Number(Boolean(cost?.combined_cost)),
    version: call.agent_version?.toString(),
    failed,
    callerNumber: call.direction === "outbound" ? call.to_number : call.from_number,
    billedUsd: typeof cost?.combined_cost === "number" ? withoutFloatError(cost.combined_cost / 100) : null,
    requestsMs: { asr: valuesOf("asr"), llm: valuesOf("llm", FASTEST_LLM_MS), tts: valuesOf("tts") },
    recordingUrl: call.recording_multi_channel_url ?? call.scrubbed_recording_multi_channel_url,
  };
}

function callsIn(value: Message): unknown[] | null {
  const isCall = (call: unknown): boolean =>
    isMessage(call) && "call_id" in call && ("call_status" in call || "agent_id" in call);
  if (typeof value.event === "string" && isCall(value.call))
    return ["call_ended", "call_analyzed"].includes(value.event) ? [value.call] : [];
  if (Array.isArray(value.items) && isCall(value.items[0])) return value.items as unknown[];
  return isCall(value) ? [value] : null;
}

export const retell: Platform = {
  type: "retell",
  label: "Retell",
  setUp: "Set the agent's webhook URL to the address. The secret is the API key that has the webhook badge.",
  signsWithApiKey: true,
  proofIn(header) {
    const [, time, digest] = /^v=(\d+),d=(\w+)$/.exec(header("x-retell-signature") ?? "") ?? [];
    return digest ? { digest, after: time, signedAtMs: Number(time), validForMs: 5 * MINUTE_MS } : null;
  },
  callsIn,
  translate,
  api: {
    url: "https://api.retellai.com",
    headers: (apiKey) => ({ authorization: `Bearer ${apiKey}` }),
    list: (fromMs, toMs, cursor) => ({
      path: "/v3/list-calls",
      body: {
        filter_criteria: { start_timestamp: { type: "range", op: "bt", value: [fromMs, toMs] } },
        ...{ sort_order: "descending", limit: 100, pagination_key: cursor },
      },
    }),
    readPage(reply) {
      const { items, has_more, pagination_key } = parseAs("Retell's list of calls", listSchema, reply);
      // Its items have no transcript, so each call is fetched by itself.
      const calls = items.flatMap(({ call_id: id, start_timestamp: atMs, agent_id: agentId, call_status }) =>
        atMs ? [{ id, atMs, agentId, isOver: !NOT_OVER.includes(call_status ?? "") }] : [],
      );
      return { calls, cursor: (has_more && pagination_key) || undefined };
    },
    get: (id) => ({ path: `/v2/get-call/${encodeURIComponent(id)}` }),
  },
};
