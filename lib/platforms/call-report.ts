// What a hosted platform tells of a call, in one shape for all. It holds nothing that was said.
import { z } from "zod";
import { DAY_MS } from "../base/duration";
import type { ProviderStage } from "../turns/turn";

const ms = z.number().min(-DAY_MS).max(DAY_MS).optional();
const count = z.int().min(0).max(1000).optional();
const label = z.string().optional();

export const MODEL_FIELDS = ["asrProvider", "asrModel", "llmProvider", "llmModel", "ttsProvider", "ttsModel"] as const;
/** In the order in which they are drawn. */
export const REPORTED_STAGES = ["endpointing", "asr", "tool", "llm", "chunking", "tts"] as const;

/** Moments are milliseconds after the call's start. What is absent was not reported. */
export const reportedTurnSchema = z.object({
  start: ms.unwrap(),
  /** The latency is the platform's own, but the turn's place in the call is a guess. */
  isApproximate: z.boolean(),
  isUsers: z.boolean(),
  isAnswered: z.boolean(),
  ...{ speechStart: ms, speechEnd: ms, firstAudio: ms, lastAudio: ms },
  /** When the user next made a sound, or the call ended. */
  nextSound: ms,
  ...{ endpointing: ms, asr: ms, tool: ms, llm: ms, chunking: ms, tts: ms },
  ...{ bargeIns: count, backchannels: count },
  ...{ asrProvider: label, asrModel: label, llmProvider: label, llmModel: label, ttsProvider: label, ttsModel: label },
});
export type ReportedTurn = z.infer<typeof reportedTurnSchema>;
export type Models = Pick<ReportedTurn, (typeof MODEL_FIELDS)[number]>;

type Maybe<Value> = Value | null | undefined;

export interface CallReport {
  id: string;
  startMs: number;
  endMs: number;
  turns: ReportedTurn[];
  /** Of two reports of a call, the one with more counts. */
  detail: number;
  agentId: Maybe<string>;
  agentName?: Maybe<string>;
  version: Maybe<string>;
  environment?: Maybe<string>;
  endReason: Maybe<string>;
  /** The platform ended it with an error. */
  failed: boolean;
  callerNumber?: Maybe<string>;
  billedUsd?: Maybe<number>;
  /** Provider latencies that cannot be told to belong to one turn. */
  requestsMs?: Partial<Record<ProviderStage, number[]>>;
  /** In stereo, with the agent on the right. It is never stored. */
  recordingUrl?: Maybe<string>;
}
