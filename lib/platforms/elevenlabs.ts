import { z } from "zod";
import { isPresent, sum } from "../base/collections";
import { MINUTE_MS } from "../base/duration";
import { isMessage, type Message } from "../otlp/fields";
import type { CallReport, ReportedTurn } from "./call-report";
import { fromOtelForm } from "./elevenlabs-otel";
import { MOST_ENTRIES, parseAs, type Platform } from "./platform";

/** What stands for the user's words where a silence made the agent speak. */
const SILENCE = "...";
/** No end of speech is reported, so an utterance is unanswered only if nothing follows its start for this long. */
const UNANSWERED_MS = 20_000;
const SLOWEST_MS_PER_CHARACTER = 150;
const NOT_OVER = ["initiated", "in-progress", "processing"];

const [text, number, flag] = [z.string().nullish(), z.number().nullish(), z.boolean().nullish()];

const entrySchema = z.object({
  ...{ role: z.string(), message: text, time_in_call_secs: z.number(), source_medium: text },
  ...{ interrupted: flag, ignored_as_backchannel: flag, producing_llm: text },
  llm_usage: z.object({ model_usage: z.record(z.string(), z.unknown()).nullish() }).nullish(),
  tool_results: z.array(z.object({ tool_latency_secs: number })).nullish(),
  conversation_turn_metrics: z
    .looseObject({
      metrics: z.record(z.string(), z.unknown()).nullish(),
      convai_asr_provider: text,
      convai_tts_model: text,
    })
    .nullish(),
});
type Entry = z.infer<typeof entrySchema>;

const conversationSchema = z.object({
  conversation_id: z.string().min(1),
  ...{ status: text, agent_id: text, agent_name: text, version_id: text, environment: text },
  transcript: z.array(entrySchema).max(MOST_ENTRIES),
  metadata: z.object({
    ...{
      start_time_unix_secs: z.number(),
      call_duration_secs: number,
      termination_reason: text,
      text_only: flag,
      cost_fiat: number,
    },
    phone_call: z.object({ external_number: text }).nullish(),
    error: z.unknown().optional(),
  }),
});

const listSchema = z.object({
  conversations: z.array(
    z.object({ conversation_id: z.string(), agent_id: text, start_time_unix_secs: z.number(), status: text }),
  ),
  has_more: flag,
  next_cursor: text,
});

/** Some reports leave out the inner level. */
function metricOf(entry: Entry | undefined, name: string): number | undefined {
  const all = entry?.conversation_turn_metrics;
  const metric = (all?.metrics ?? all)?.[`convai_${name}`];
  const seconds = isMessage(metric) ? metric.elapsed_time : null;
  return typeof seconds === "number" && seconds >= 0 ? Math.round(1000 * seconds) : undefined;
}

const atMs = ({ time_in_call_secs }: Entry): number => Math.round(1000 * time_in_call_secs);
const WAIT = "ttf_audio_since_silence";

/** `before` are the agent's entries that came first and made no sound, such as a tool's. */
function figuresOf(utterance: Entry, answer: Entry, before: Entry[]): Partial<ReportedTurn> {
  const [llm, sentence] = [metricOf(answer, "llm_service_ttfb"), metricOf(answer, "llm_service_ttf_sentence")];
  const tools = before
    .flatMap(({ tool_results }) => tool_results ?? [])
    .map(({ tool_latency_secs }) => tool_latency_secs)
    .filter(isPresent);
  return {
    endpointing: metricOf(answer, "turn_silence_before_initiation"),
    asr:
      metricOf(answer, "turn_asr_excess") ??
      metricOf(answer, "turn_asr_latency") ??
      metricOf(utterance, "asr_trailing_service_latency"),
    tool: tools.length > 0 ? Math.round(1000 * sum(tools)) : undefined,
    llm,
    chunking: llm === undefined || sentence === undefined ? undefined : Math.max(sentence - llm, 0),
    tts: metricOf(answer, "tts_service_ttfb"),
    ...{ asrProvider: "elevenlabs", asrModel: utterance.conversation_turn_metrics?.convai_asr_provider ?? undefined },
    ...{ ttsProvider: "elevenlabs", ttsModel: answer.conversation_turn_metrics?.convai_tts_model ?? undefined },
    llmModel: answer.producing_llm ?? Object.keys(answer.llm_usage?.model_usage ?? {})[0],
  };
}

interface Exchange {
  said: Entry[];
  replies: Entry[];
  backchannels: number;
}

function exchangesIn(transcript: Entry[]): Exchange[] {
  const exchanges: Exchange[] = [];
  for (const entry of transcript) {
    const isUsers = entry.role === "user" && !entry.ignored_as_backchannel;
    const last = exchanges.at(-1);
    const exchange = last && !(isUsers && last.replies.length > 0) ? last : { said: [], replies: [], backchannels: 0 };
    if (exchange !== last) exchanges.push(exchange);
    if (entry.role !== "user") exchange.replies.push(entry);
    else if (!isUsers) exchange.backchannels++;
    else if (entry.message !== SILENCE && entry.source_medium !== "text") exchange.said.push(entry);
  }
  return exchanges;
}

const waitedInVain = (utterance: Entry, untilMs: number): boolean =>
  untilMs - atMs(utterance) >= Math.max(UNANSWERED_MS, SLOWEST_MS_PER_CHARACTER * (utterance.message?.length ?? 0));

function turnsOf(exchange: Exchange, endMs: number): ReportedTurn[] {
  const { said, replies } = exchange;
  const nextMs = [...said.slice(1).map(atMs), replies.length > 0 ? 0 : endMs];
  const unanswered = said.filter((utterance, place) => waitedInVain(utterance, nextMs[place] ?? 0));
  const rest = said.slice(said.findLastIndex((utterance) => unanswered.includes(utterance)) + 1);
  return [
    ...unanswered.map((utterance) => ({
      start: atMs(utterance),
      isApproximate: true,
      isUsers: true,
      isAnswered: false,
    })),
    ...answerOf({ ...exchange, said: rest }),
  ];
}

function answerOf({ said, replies, backchannels }: Exchange): ReportedTurn[] {
  const [first, utterance] = [said[0], said.at(-1)];
  const answer =
    replies.find((entry) => metricOf(entry, WAIT) !== undefined) ??
    replies.find((entry) => entry.message || metricOf(entry, "tts_service_ttfb") !== undefined);
  if (!answer) return [];
  const base = { isApproximate: true, isUsers: true, isAnswered: true };
  const overlaps = {
    bargeIns: replies.some(({ interrupted }) => isPresent(interrupted))
      ? replies.filter(({ interrupted }) => interrupted).length
      : undefined,
    backchannels: isPresent(answer.ignored_as_backchannel) ? backchannels : undefined,
  };
  // A greeting has a wait too, which no caller sat through.
  if (!first || !utterance)
    return [{ ...base, ...overlaps, isUsers: false, start: atMs(answer), firstAudio: atMs(answer) }];
  const waitMs = metricOf(answer, WAIT) || undefined;
  const speechEnd = Math.max(atMs(answer) - (waitMs ?? 0), atMs(utterance));
  const moments = {
    start: atMs(first),
    speechStart: atMs(first),
    speechEnd,
    firstAudio: waitMs === undefined ? undefined : speechEnd + waitMs,
  };
  return [
    { ...base, ...overlaps, ...moments, ...figuresOf(utterance, answer, replies.slice(0, replies.indexOf(answer))) },
  ];
}

function translate(value: unknown): CallReport | null {
  const isOtel = isMessage(value) && !value.transcript && "otlp_traces" in value;
  const call = parseAs("An ElevenLabs conversation", conversationSchema, isOtel ? fromOtelForm(value) : value);
  const { metadata, status } = call;
  if (metadata.text_only || status === "initiated" || status === "in-progress") return null;
  const [startMs, lengthMs] = [1000 * metadata.start_time_unix_secs, 1000 * (metadata.call_duration_secs ?? 0)];
  // It is a sentence, and one about an error may quote anything.
  const endReason =
    status === "failed" || /error|fail/i.test(metadata.termination_reason ?? "")
      ? "error"
      : metadata.termination_reason;
  const failed = status === "failed" && isPresent(metadata.error);
  return {
    ...{ id: call.conversation_id, startMs, endMs: startMs + lengthMs, failed, endReason },
    turns: exchangesIn(call.transcript).flatMap((exchange) => turnsOf(exchange, failed ? Infinity : lengthMs)),
    detail: 2 * Number(status !== "processing") + Number(!isOtel),
    ...{ agentId: call.agent_id, agentName: call.agent_name, version: call.version_id, environment: call.environment },
    callerNumber: metadata.phone_call?.external_number,
    billedUsd: metadata.cost_fiat,
  };
}

function callsIn(value: Message): unknown[] | null {
  const { type, data, conversations } = value;
  if (typeof type === "string" && isMessage(data) && "agent_id" in data)
    return type.startsWith("post_call_transcription") ? [data] : [];
  if (Array.isArray(conversations) && isMessage(conversations[0]) && "conversation_id" in conversations[0])
    return conversations as unknown[];
  return "conversation_id" in value && "agent_id" in value ? [value] : null;
}

export const elevenlabs: Platform = {
  type: "elevenlabs",
  label: "ElevenLabs",
  setUp:
    "Add a post-call webhook with the address and HMAC, for transcripts only, and turn its retries on. ElevenLabs makes the secret.",
  proofIn(header) {
    const parts = new URLSearchParams(header("elevenlabs-signature")?.replace(/,\s*/g, "&"));
    const [time, digest] = [parts.get("t"), parts.get("v0")];
    return time && digest
      ? { digest, before: `${time}.`, signedAtMs: 1000 * Number(time), validForMs: 30 * MINUTE_MS }
      : null;
  },
  callsIn,
  translate,
  api: {
    url: "https://api.elevenlabs.io",
    headers: (apiKey) => ({ "xi-api-key": apiKey }),
    list: (fromMs, toMs, cursor) => ({
      path: "/v1/convai/conversations",
      query: {
        page_size: 100,
        call_start_after_unix: Math.floor(fromMs / 1000) - 1,
        call_start_before_unix: Math.ceil(toMs / 1000) + 1,
        cursor,
      },
    }),
    readPage(reply) {
      const { conversations, has_more, next_cursor } = parseAs("ElevenLabs' list of conversations", listSchema, reply);
      const calls = conversations.map(({ conversation_id: id, agent_id: agentId, start_time_unix_secs, status }) => ({
        ...{ id, agentId, atMs: 1000 * start_time_unix_secs },
        isOver: !NOT_OVER.includes(status ?? ""),
      }));
      return { calls, cursor: (has_more && next_cursor) || undefined };
    },
    get: (id) => ({ path: `/v1/convai/conversations/${encodeURIComponent(id)}` }),
  },
};
