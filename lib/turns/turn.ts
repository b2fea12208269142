import { z } from "zod";
import { amountsSchema, outputSchema } from "../cost/usage";

export const STAGES = [
  "transport",
  "endpointing",
  "asr",
  "llm",
  "tool",
  "chunking",
  "tts",
  "playout",
  "other",
] as const;
export const PROVIDER_STAGES = ["asr", "llm", "tts"] as const;
export const OUTCOMES = ["clean", "cut_off", "collision", "dead_air", "unanswered"] as const;
export const OVERLAP_KINDS = ["barge_in", "false_barge_in", "missed", "backchannel"] as const;

export type Stage = (typeof STAGES)[number];
export type ProviderStage = (typeof PROVIDER_STAGES)[number];
export type Outcome = (typeof OUTCOMES)[number];
export const BAD_OUTCOMES = OUTCOMES.filter((outcome) => outcome !== "clean");
export type OverlapKind = (typeof OVERLAP_KINDS)[number];

const duration = z.number().nullable();

const usageSchema = z.object({
  stage: z.enum(PROVIDER_STAGES),
  provider: z.string().nullable(),
  model: z.string().nullable(),
  requests: z.number(),
  ...amountsSchema.shape,
});
export type Usage = z.infer<typeof usageSchema>;

export const turnSchema = z.object({
  id: z.string().describe("Stable across revisions and rebuilds."),
  traceId: z.string(),
  conversationId: z.string().describe("The trace id where the source names none."),
  index: z.number().describe("Orders the turns of a call."),
  source: z.string(),
  initiator: z.enum(["user", "agent"]),
  at: z.string().describe("The end of user speech, else the turn's start."),
  startsMs: z.number().describe("From `at` to the turn's first known moment; 0 or less."),
  endsMs: z.number().describe("From `at` to its last known moment."),
  callMs: z.number().describe("Its part of the call's length: from its start to the next turn's, or else to its end."),
  gapMs: duration,
  latencyMs: duration,
  latencyBasis: z.enum(["client", "server", "recording"]).nullable(),
  stagesMs: z.record(z.enum(STAGES), duration).describe("Shares that add up to latencyMs; null is not reported."),
  ownMs: z.record(z.enum(PROVIDER_STAGES), duration),
  asrIncludesSilence: z.boolean().describe("The ASR time contains the voice detector's silence wait."),
  abandonedRequests: z.number().describe("Requests that were cancelled or failed before any output."),
  abandonedStage: z
    .enum(STAGES)
    .nullable()
    .describe("The stage of the last of those that failed, or else of the last."),
  failed: z.boolean().describe("A request of this turn ended with an error."),
  queueMs: duration,
  answerMs: duration,
  longestSilenceMs: duration,
  underruns: z.number().nullable().describe("How often the client ran out of audio."),
  dropouts: z.number().nullable().describe("Short holes in the answer's audio. Only a recording shows them."),
  clicks: z.number().nullable().describe("Clicks in the answer's audio. Only a recording shows them."),
  pausesMs: z
    .array(z.number())
    .nullable()
    .describe("The silences of 100 ms or more within the user's utterance, after which they went on."),
  answered: z.boolean().nullable().describe("There was agent audio; null while that is not known."),
  waitedMs: duration,
  noAudio: z.boolean().describe("The user needed an answer, and got no audio."),
  waitMs: duration.describe("What the user waited: the latency, or `waitedMs` for a turn that got no audio."),
  unmeasured: z
    .string()
    .nullable()
    .describe("Why a user's turn that is over has neither a latency nor a known lack of audio, and what to change."),
  commitMs: duration.describe(
    "From the end of speech to the end-of-turn decision; null if unknown, or if the decision came first.",
  ),
  nextSpeechMs: duration.describe(
    "From the end of speech to the start of the user's next turn; null if none is known.",
  ),
  committedEarly: z.boolean().nullable(),
  observes: z.array(z.enum(OVERLAP_KINDS)).describe("The kinds of overlap that this turn's source can tell."),
  outcome: z.enum(OUTCOMES).nullable(),
  overlaps: z.array(
    z.object({ kind: z.enum(OVERLAP_KINDS), detectMs: duration, stopMs: duration, strategy: z.string().nullable() }),
  ),
  usage: z.array(usageSchema).describe("What its requests used, discarded ones included. Null is not reported."),
  output: outputSchema.describe("How much of the answer was made, and heard: `voice.output.*`."),
  endsCall: z.boolean().describe("The call is known to be over, and this was its last turn."),
  endReason: z.string().nullable().describe("On the turn that ends a call: `voice.end_reason`."),
  scores: z
    .record(z.string(), z.number())
    .describe("On that turn too: `voice.score.*`, with true as 1 and false as 0."),
  billedUsd: z.number().nullable().describe("On that turn too: what a hosted platform charged for the call."),
  requestsMs: z
    .record(z.string(), z.array(z.number()))
    .describe("On that turn too, by stage: provider latencies that a platform does not tie to turns."),
  dimensions: z.record(z.string(), z.string()),
  warnings: z.array(z.string()),
});

export type Turn = z.infer<typeof turnSchema>;

export const turnId = (traceId: string, key: string): string => `${traceId}-${key}`;

export function parseTurnId(id: string): { traceId: string; key: string } | null {
  const [, traceId, key] = /^([0-9a-f]{32})-([0-9a-f]{16})$/.exec(id) ?? [];
  return traceId && key ? { traceId, key } : null;
}
