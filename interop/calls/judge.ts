// Compares the product's turns with a call's recording and the vendor's log, one utterance at a time.
import { startMs } from "../../lib/spans/span";
import { PROVIDER_STAGES, type ProviderStage, type Turn } from "../../lib/turns/turn";
import type { Instrumentation, SavedCall } from "./saved-call";
import type { Utterance } from "./truth";
import type { VendorRequest } from "./vendor";

export const FIGURES = ["firstAudio", "latency", "stop", "silence", ...PROVIDER_STAGES] as const;
export type Figure = (typeof FIGURES)[number];

/** A turn may be dated this much before the first audible sample of its utterance. */
const EARLY_MS = 150;
/** An agent that was still heard this long after the caller spoke over it did not stop for that. */
const LONGEST_STOP_MS = 2500;

export interface Comparison {
  figure: Figure;
  expectedMs: number;
  /** Null where the product reports nothing. */
  foundMs: number | null;
}

export interface Verdict {
  label: string;
  /** The caller was owed an answer. */
  isOwed: boolean;
  isMissing: boolean;
  /** It left no span of the framework's, so no reader could have found it. */
  isUnseen?: boolean;
  comparisons: Comparison[];
  /** What is wrong with the turn apart from its figures. */
  faults: string[];
}

/** All that is known of one step of the script, up to the next. */
interface Evidence {
  utterance: Utterance;
  requests: VendorRequest[];
  leftSpan: boolean;
  /** The user's turns that are dated in it. */
  turns: Turn[];
  /** The turn whose answer was playing, or had last played, when it began. */
  previous: Turn | undefined;
}

const isCounted = (turn: Turn): boolean => turn.latencyMs !== null || turn.noAudio || turn.unmeasured !== null;

function describe(turn: Turn): string {
  if (turn.latencyMs !== null) return `a latency of ${turn.latencyMs} ms`;
  if (turn.noAudio) return "no audio";
  return turn.unmeasured === null ? `uncounted (${turn.outcome ?? "no outcome"})` : `unmeasured: ${turn.unmeasured}`;
}

/** The request that the answer waited for: the last transcript, and the first token and audio. */
function findServed(requests: VendorRequest[], stage: ProviderStage): VendorRequest | undefined {
  const served = requests.filter(({ outcome, firstOutputAt }) => outcome !== "failed" && firstOutputAt !== undefined);
  if (stage === "asr") return served.findLast(({ provider }) => provider === "stt");
  return served.find(({ provider }) => provider === stage || (stage === "llm" && provider === "backup"));
}

function compareAnswer({ utterance, requests }: Evidence, turn: Turn, kind: Instrumentation): Comparison[] {
  const { step, end, heardAfterMs, silencesMs } = utterance;
  const [heardMs = 0] = heardAfterMs;
  const { latencyMs } = turn;
  // A framework's spans cannot tell the silence at the start of synthesised audio from speech.
  const unheardMs = kind === "framework" ? (step.tts?.leadMs ?? 0) : 0;
  const firstAudioMs = latencyMs === null ? null : Date.parse(turn.at) + latencyMs - end;
  const comparisons: Comparison[] = [
    { figure: "firstAudio", expectedMs: heardMs - unheardMs, foundMs: firstAudioMs },
    { figure: "latency", expectedMs: heardMs - unheardMs, foundMs: latencyMs },
  ];
  if (step.answers === 2 && silencesMs.length > 0) {
    comparisons.push({ figure: "silence", expectedMs: Math.max(...silencesMs), foundMs: turn.longestSilenceMs });
  }
  for (const stage of PROVIDER_STAGES) {
    const { receivedAt = 0, firstOutputAt } = findServed(requests, stage) ?? {};
    if (firstOutputAt)
      comparisons.push({ figure: stage, expectedMs: firstOutputAt - receivedAt, foundMs: turn.ownMs[stage] });
  }
  return comparisons;
}

function compareStop({ utterance: { step, stopMs }, previous }: Evidence): Comparison[] {
  if (step.overAfterMs === undefined || stopMs === null || stopMs > LONGEST_STOP_MS) return [];
  return [{ figure: "stop", expectedMs: stopMs, foundMs: previous?.overlaps.at(-1)?.stopMs ?? null }];
}

function findWrongLabels({ requests }: Evidence, turn: Turn, kind: Instrumentation): string[] {
  const expected: Record<string, string> = { instrumentation: kind };
  if (findServed(requests, "llm")?.provider === "backup") expected.llmModel = "backup-model";
  // A tool behind a filler is no wait, so it names no turn.
  if (kind === "add-on" && requests.some(({ tool }) => tool === "lookup")) expected.tool = "lookup";
  return Object.entries(expected)
    .filter(([name, value]) => turn.dimensions[name] !== value)
    .map(([name, value]) => `${name} is ${turn.dimensions[name] ?? "not set"}, not ${value}`);
}

function judgeUtterance(evidence: Evidence, kind: Instrumentation): Omit<Verdict, "label"> {
  const { utterance, requests, leftSpan, turns } = evidence;
  const { step, heardAfterMs } = utterance;
  const counted = turns.filter(isCounted);
  const [turn] = counted;
  // After noise, the agent's audio is an old answer resumed. An agent may take a backchannel for a question.
  const wasAnswered =
    heardAfterMs.length > 0 &&
    (!step.aside || (requests.some(({ provider }) => provider === "stt") && findServed(requests, "llm") !== undefined));
  const isOwed = wasAnswered || (!step.aside && !step.press);
  const verdict = { isOwed, isMissing: false, comparisons: compareStop(evidence), faults: [] as string[] };

  if (!isOwed) {
    // From a framework's spans, speech with no words looks the same as a recogniser that is down.
    const invented = counted.filter(({ latencyMs }) => kind === "add-on" || latencyMs !== null);
    return {
      ...verdict,
      faults: invented.map((extra) => `was owed no answer, but has a turn with ${describe(extra)}`),
    };
  }
  if (!turn) {
    if (kind === "framework" && !leftSpan) return { ...verdict, isUnseen: true };
    return { ...verdict, isMissing: true, faults: [["is missing", ...turns.map(describe)].join(": ")] };
  }

  verdict.faults.push(...findWrongLabels(evidence, turn, kind));
  if (counted.length > 1) verdict.faults.push(`counts ${counted.length} times: ${counted.map(describe).join("; ")}`);
  if (step.press) {
    // Keys make no sound, so the recording has no latency for them.
    if (turn.noAudio) verdict.faults.push("was answered, but has no audio");
  } else if (wasAnswered) {
    verdict.comparisons.push(
      ...compareAnswer(evidence, counted.findLast(({ latencyMs }) => latencyMs !== null) ?? turn, kind),
    );
  } else if (turn.latencyMs !== null || (kind === "add-on" && !turn.noAudio)) {
    verdict.faults.push(`got no audio, but has ${describe(turn)}`);
  } else if (kind === "add-on" && !turn.failed && requests.some(({ outcome }) => outcome === "failed")) {
    verdict.faults.push("got no audio because a provider failed, but is not marked as failed");
  }
  return verdict;
}

export function judgeCall(
  { truth, vendorLog, frameworkSpans }: SavedCall,
  turns: Turn[],
  kind: Instrumentation,
): Verdict[] {
  const inOrder = turns.toSorted((a, b) => a.index - b.index);
  return truth.utterances.map((utterance, index) => {
    const [from, to] = [utterance.start - EARLY_MS, (truth.utterances[index + 1]?.start ?? Infinity) - EARLY_MS];
    const isWithin = (time: number): boolean => time >= from && time < to;
    const evidence = {
      utterance,
      requests: vendorLog.filter(({ step }) => step === index),
      leftSpan: frameworkSpans.some((span) => isWithin(startMs(span))),
      turns: inOrder.filter(({ initiator, at }) => initiator === "user" && isWithin(Date.parse(at))),
      previous: inOrder.findLast(({ at }) => Date.parse(at) < from),
    };
    const late = utterance.callerLateMs > 0 ? `, caller ${utterance.callerLateMs} ms late` : "";
    return {
      label: `${truth.conversationId} step ${index} (${utterance.step.name}${late})`,
      ...judgeUtterance(evidence, kind),
    };
  });
}
