import { z } from "zod";
import { bearerIn } from "../access/roles";
import { isPresent } from "../base/collections";
import { MINUTE_MS } from "../base/duration";
import { isMessage, type Message } from "../otlp/fields";
import type { CallReport, Models, ReportedTurn } from "./call-report";
import { placeWaits } from "./placing";
import { MOST_ENTRIES, parseAs, type Platform } from "./platform";

const PAGE_SIZE = 100;

const [text, number] = [z.string().nullish(), z.number().nullish()];
const time = z.iso.datetime({ offset: true }).transform(Date.parse);
const served = z.object({ provider: text, model: text }).nullish().catch(null);
const models = z.object({ transcriber: served, model: served, voice: served });
const messages = z
  .array(z.object({ role: text, time: number, endTime: number }))
  .max(MOST_ENTRIES)
  .nullish();

const metricsSchema = z.object({
  turnLatencies: z
    .array(
      z
        .object({
          turnLatency: number,
          endpointingLatency: number,
          transcriberLatency: number,
          modelLatency: number,
          voiceLatency: number,
        })
        .nullable(),
    )
    .max(MOST_ENTRIES)
    .nullish(),
  numAssistantInterrupted: z.int().min(0).nullish(),
});

const callSchema = z.object({
  id: z.string().min(1),
  ...{ createdAt: time.nullish(), startedAt: time.nullish(), endedAt: time.nullish(), endedReason: text, status: text },
  ...{ assistantId: text, squadId: text, workflowId: text, assistantVersion: text, cost: number, messages },
  assistant: models.extend({ id: text, name: text }).nullish(),
  customer: z.object({ number: text, sipUri: text }).nullish(),
  costs: z.array(models.extend({ type: text })).nullish(),
  artifact: z
    .object({
      ...{ messages, performanceMetrics: metricsSchema.nullish(), presignedStereoUrl: text, stereoRecordingUrl: text },
      recording: z.object({ stereoUrl: text }).nullish(),
    })
    .nullish(),
});
type Call = z.infer<typeof callSchema>;

const listSchema = z.array(z.looseObject({ id: z.string(), createdAt: time, status: text, assistantId: text }));

/** Vapi gives 0 for what it did not measure. */
const measured = (ms: number | null | undefined): number | undefined => (ms && ms > 0 ? Math.round(ms) : undefined);

function modelsOf({ costs, assistant }: Call): Models {
  const of = (type: "transcriber" | "model" | "voice"): z.infer<typeof served> =>
    costs?.find((cost) => cost.type === type)?.[type] ?? assistant?.[type];
  const [asr, llm, tts] = [of("transcriber"), of("model"), of("voice")];
  return {
    ...{ asrProvider: asr?.provider ?? undefined, asrModel: asr?.model ?? undefined },
    ...{ llmProvider: llm?.provider ?? undefined, llmModel: llm?.model ?? undefined },
    ...{ ttsProvider: tts?.provider ?? undefined, ttsModel: tts?.model ?? undefined },
  };
}

/** Only their number is reported, so they go to the answers after which the user was quickest to speak. */
function withBargeIns(turns: ReportedTurn[], total: number): ReportedTurn[] {
  const answers = turns
    .map((turn, place) => ({ turn, pauseMs: (turns[place + 1]?.start ?? Infinity) - (turn.lastAudio ?? turn.start) }))
    .filter(({ turn }) => turn.isAnswered)
    .sort((a, b) => a.pauseMs - b.pauseMs);
  for (const [place, { turn }] of answers.entries())
    turn.bargeIns = Math.min(Math.ceil(Math.max(total - place, 0) / answers.length), 1000);
  return turns;
}

function translate(value: unknown): CallReport | null {
  const call = parseAs("A Vapi call", callSchema, value);
  const { artifact, endedReason, assistant } = call;
  const startMs = call.startedAt ?? call.createdAt;
  if (!startMs || !(call.status === "ended" || call.endedAt)) return null;
  const endMs = call.endedAt ?? startMs;
  const metrics = artifact?.performanceMetrics;
  const transcript = (artifact?.messages ?? call.messages ?? []).flatMap(({ role, time, endTime }) =>
    time && (role === "user" || role === "bot")
      ? [{ isUsers: role === "user", from: Math.round(time - startMs), to: Math.round((endTime ?? time) - startMs) }]
      : [],
  );
  const waits = (metrics?.turnLatencies ?? []).filter(isPresent).flatMap((entry) => {
    const latencyMs = measured(entry.turnLatency);
    const [endpointing, asr] = [measured(entry.endpointingLatency), measured(entry.transcriberLatency)];
    return latencyMs
      ? [{ latencyMs, endpointing, asr, llm: measured(entry.modelLatency), tts: measured(entry.voiceLatency) }]
      : [];
  });
  const agentEndedCall = /^assistant-(ended|said|forwarded)/.test(endedReason ?? "");
  const failed = /error|failed/.test(endedReason ?? "") && !/customer|failed-to-connect/.test(endedReason ?? "");
  const placed = placeWaits(transcript, waits, { isExact: false, lengthMs: endMs - startMs, agentEndedCall, failed });
  const turns = placed.map((turn) => ({ ...turn, ...(turn.isUsers && modelsOf(call)) }));
  return {
    ...{ id: call.id, startMs, endMs, endReason: endedReason, billedUsd: call.cost },
    // A count of none is left out.
    turns: metrics ? withBargeIns(turns, metrics.numAssistantInterrupted ?? 0) : turns,
    detail: [assistant, transcript[0], metrics, waits[0], call.cost].filter(Boolean).length,
    agentId: call.assistantId ?? assistant?.id ?? call.squadId ?? call.workflowId,
    agentName: assistant?.name,
    version: call.assistantVersion,
    failed,
    callerNumber: call.customer?.number ?? call.customer?.sipUri,
    recordingUrl: artifact?.presignedStereoUrl ?? artifact?.recording?.stereoUrl ?? artifact?.stereoRecordingUrl,
  };
}

function callsIn(value: Message): unknown[] | null {
  const event = isMessage(value.message) ? value.message : value;
  if (event.type === "end-of-call-report")
    // The call within it is as it was before it began.
    return isMessage(event.call) ? [{ ...event.call, ...event, id: event.call.id, status: "ended" }] : [];
  if (event !== value) return typeof event.type === "string" ? [] : null;
  return "id" in value && ["orgId", "assistantId", "endedReason"].some((key) => key in value) ? [value] : null;
}

export const vapi: Platform = {
  type: "vapi",
  label: "Vapi",
  setUp:
    "Set the assistant's Server URL to the address, with end-of-call-report among its server messages. Send the secret as a bearer token, as X-Vapi-Secret, or by HMAC-SHA256 with the default settings.",
  proofIn(header) {
    const [digest, timestamp] = [header("x-signature"), header("x-timestamp")];
    if (digest && timestamp) {
      // Its unit is not documented.
      const signedAtMs = Number(timestamp) * (Number(timestamp) < 1e11 ? 1000 : 1);
      return { digest, before: `${timestamp}.`, signedAtMs, validForMs: 5 * MINUTE_MS };
    }
    const secret = header("x-vapi-secret") || bearerIn(header("authorization"));
    return secret ? { secret } : null;
  },
  callsIn,
  translate,
  api: {
    url: "https://api.vapi.ai",
    headers: (apiKey) => ({ authorization: `Bearer ${apiKey}` }),
    list: (fromMs, toMs, cursor) => ({
      path: "/call",
      query: {
        limit: PAGE_SIZE,
        createdAtGe: new Date(fromMs).toISOString(),
        createdAtLe: cursor ?? new Date(toMs).toISOString(),
      },
    }),
    readPage(reply) {
      const calls = parseAs("Vapi's list of calls", listSchema, reply).map((call, place) => ({
        ...{ id: call.id, atMs: call.createdAt, agentId: call.assistantId, isOver: call.status === "ended" },
        call: (reply as Message[])[place],
      }));
      // There is no cursor. The next page begins with this one's last time, which other calls may share.
      const times = calls.map(({ atMs }) => atMs);
      const [oldestMs, newestMs] = [Math.min(...times), Math.max(...times)];
      const nextMs = oldestMs < newestMs ? oldestMs : oldestMs - 1;
      return { calls, cursor: calls.length > 0 ? new Date(nextMs).toISOString() : undefined };
    },
    get: (id) => ({ path: `/call/${encodeURIComponent(id)}` }),
    recording: (id) => ({ path: `/call/${encodeURIComponent(id)}/stereo-recording` }),
  },
};
