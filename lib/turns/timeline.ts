// What a reader returns. Every figure is computed from this, once, for all sources.
// Moments are whole milliseconds since the epoch; null is "the source cannot tell".
import { recordOf } from "../base/collections";
import type { Interval } from "../base/intervals";
import { OUTPUT_FIGURES, type Output } from "../cost/usage";
import { startMs, type Span } from "../spans/span";
import type { OverlapKind, ProviderStage, Stage, Usage } from "./turn";

export type RequestUsage = Omit<Usage, "requests">;

/** A request as the engine that served it timed it. */
export interface EngineTime {
  /** When the agent sent the attempt that was served, on its own clock. */
  sentAt: number;
  region: string | null;
  queueMs: number | null;
  prefillMs: number | null;
  decodeMs: number | null;
}

export interface Wait {
  stage: ProviderStage | "tool";
  /** The span that it was read from. Null for a wait that is inferred. */
  spanId: string | null;
  from: number;
  /** When its first output was ready, or when it was abandoned. */
  until: number | null;
  /** When the request was over, output and all. */
  end: number;
  abandoned: boolean;
  failed: boolean;
  /** Its output was not what was said, as with a classifier. It may hold the answer up, but is not its provider. */
  auxiliary?: boolean;
  queueMs: number | null;
  engine: EngineTime | null;
  /** The model or the tool. */
  label: string | null;
  provider: string | null;
  usage: { inputTokens: number | null; cachedTokens: number | null };
}

export type { Interval };

export interface Overlap {
  start: number | null;
  end: number | null;
  words: number | null;
  detected: number | null;
  /** The agent fell silent because of this sound. */
  stoppedAgent: boolean;
  stopped: number | null;
  /** When the same answer went on, if it did. */
  resumed: number | null;
  /** When the audio that the sound fell on came to an end. */
  audioEnd: number | null;
  strategy?: string | null;
}

export interface Heard {
  /** From the end of speech to the first audio. Null if there was none, or the recording lost a part of it. */
  gapMs: number | null;
  /** From the first audio to the real answer, after a filler. */
  answerDelayMs: number;
  dropouts: number | null;
  clicks: number | null;
}

/** A hosted platform gives lengths rather than moments. */
export interface Reported {
  /** The stages that it times. */
  stages: readonly Stage[];
  /** The turn's moments are right only among themselves, so nothing is judged by those of the next. */
  isApproximate: boolean;
  /** When the user next made a sound, even one that began no turn. */
  nextSound: number | null;
}

export interface TimelineTurn {
  /** The id of the span that holds the utterance. */
  key: string;
  /** The source's own numbering, if it has one. */
  index: number | null;
  initiator: "user" | "agent";
  start: number;
  /** Null until a span shows that the turn is over. */
  closedAt: number | null;
  speechStart: number | null;
  speechEnd: number | null;
  committed: number | null;
  answered: boolean | null;
  /** The call broke off here, with this error. */
  failure: string | null;
  /** The agent chose not to answer. */
  noReplyMeant: boolean;
  /** What to change, should the turn have neither a latency nor a known lack of audio. One of a few fixed sentences. */
  unmeasured: string | null;
  firstAudio: number | null;
  lastAudio: number | null;
  /** For a source with no `lastAudio`: the answer was over before the user spoke again. */
  playedOut: boolean;
  /** The audio so far was a filler, and what it promised has not come. */
  awaitsAnswer: boolean;
  /** For a source that gives the gap but not its ends. */
  reportedGapMs: number | null;
  waits: Wait[];
  /** Every request that was paid for, whether or not anyone waited for it. */
  usage: RequestUsage[];
  output: Output;
  asrIncludesSilence: boolean;
  /** Pauses inside the answer that the user did not cause. */
  silences: Interval[] | null;
  client: { waitMs: number; bufferMs: number } | null;
  /** What a recording of the call shows of this turn. It takes the place of the client's report. */
  heard: Heard | null;
  reported: Reported | null;
  underruns: number | null;
  /** The lengths of the user's pauses within this utterance: see `SHORTEST_PAUSE_MS`. */
  pausesMs: number[] | null;
  overlaps: Overlap[];
  observes: readonly OverlapKind[];
  resource: Span["resource"];
  dimensions: Record<string, string>;
  warnings: string[];
}

/** A turn of which nothing is known yet but the span that holds it. */
export function blankTurn(holder: Span, initiator: TimelineTurn["initiator"]): TimelineTurn {
  return {
    key: holder.spanId,
    index: null,
    initiator,
    start: startMs(holder),
    closedAt: null,
    speechStart: null,
    speechEnd: null,
    committed: null,
    answered: null,
    failure: null,
    noReplyMeant: false,
    unmeasured: null,
    firstAudio: null,
    lastAudio: null,
    playedOut: false,
    awaitsAnswer: false,
    reportedGapMs: null,
    waits: [],
    usage: [],
    output: recordOf(OUTPUT_FIGURES, () => null),
    asrIncludesSilence: false,
    silences: null,
    client: null,
    heard: null,
    reported: null,
    underruns: null,
    pausesMs: null,
    overlaps: [],
    observes: [],
    resource: holder.resource,
    dimensions: {},
    warnings: [],
  };
}

/** Clocks read at different points of one process disagree by about an audio frame. */
export const TOLERANCE_MS = 20;

/** A shorter silence is a part of a word. */
export const SHORTEST_PAUSE_MS = 100;

/** A shorter sound that gave no words is taken for a noise. */
export const SHORTEST_UTTERANCE_MS = 600;

/** The request that a stage's provider time and labels are taken from: after a fallback, the one that answered. */
export const answeringWait = (waits: readonly Wait[], stage: Wait["stage"]): Wait | undefined =>
  waits.find((wait) => wait.stage === stage && !wait.abandoned && !wait.auxiliary);

/** The moment that a request gave its first output; an abandoned one gave none. */
export const readyAt = (wait: Wait): number | null => (wait.abandoned ? null : wait.until);
