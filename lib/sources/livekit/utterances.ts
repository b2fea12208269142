// The user's side of a LiveKit trace:  user_turn (ends at the commit) > user_speaking (one per sound)
import { ATTRIBUTE } from "../../../kit/convention";
import { between, isPresent } from "../../base/collections";
import { serviceSettings, type Settings } from "../../settings";
import { clampedEndMs, endMs, labelAt, numberAt, serviceOf, startMs, type Span } from "../../spans/span";
import type { SpanTree } from "../../spans/span-tree";
import { blankTurn, TOLERANCE_MS, type TimelineTurn } from "../../turns/timeline";
import { spanWarnings, waitFor } from "../requests";
import { WARNING } from "./warnings";

/** A longer pause than LiveKit's longest endpointing wait would have been committed, had there been words. */
export const LONGEST_PAUSE_MS = 3000;
/** Older versions end user_speaking when the VAD reports the silence, up to this long after the speech. */
const LONGEST_VAD_SILENCE_MS = 2000;
/** How far the commit's span time may lie from the moment that LiveKit computed its delays. */
export const COMMIT_SLACK_MS = 100;
/** With no sound to go by, a user_turn that opened longer than this before the end of speech gives no start. */
const LONGEST_UTTERANCE_MS = 60_000;
/** LiveKit times a transcript from the end of speech. A sooner one cannot have waited for the VAD. */
const SHORTEST_VAD_SILENCE_MS = 250;
const MS_PER_UNIT: Record<string, number> = { nodejs: 1, python: 1000 };

export interface Listening {
  tree: SpanTree;
  /** All user_speaking spans, in start order. */
  sounds: Span[];
  /** Whether the agent was heard at some time between two moments. */
  agentSpoke(from: number, to: number): boolean;
}

const endOfTurnDelay = (span: Span): number | null =>
  numberAt(span.attributes, "lk.end_of_turn_delay") ?? numberAt(span.attributes, "lk.end_of_utterance_delay");

/** One turn, with nothing of the answer yet, for each user_turn that was committed. */
export function readUtterances(listening: Listening, settings: Settings): TimelineTurn[] {
  return listening.tree
    .named("user_turn")
    .filter((span) => endOfTurnDelay(span) !== null)
    .map((span) => readUtterance(span, listening, serviceSettings(settings, serviceOf(span)).vadSilenceMs));
}

function readUtterance(span: Span, listening: Listening, vadSilenceMs: number | undefined): TimelineTurn {
  const inside = listening.tree.descendants(span.spanId);
  const committed = commitOf(span, inside);
  const sounds = between(listening.sounds, startMs, startMs(span) - COMMIT_SLACK_MS, committed);
  const { speechEnd, transcriptMs, warnings } = findSpeechEnd(span, inside, sounds.at(-1), committed);
  const speechStart =
    utteranceStart(sounds, listening) ??
    (speechEnd !== null && speechEnd - startMs(span) <= LONGEST_UTTERANCE_MS ? startMs(span) : null);
  // A transcript that came before the VAD had waited out its silence did not wait for that.
  const heldMs = vadSilenceMs !== undefined && vadSilenceMs <= (transcriptMs ?? 0) ? vadSilenceMs : 0;
  const asr =
    speechEnd === null
      ? { until: null }
      : { from: speechEnd + heldMs, until: transcriptMs === null ? null : Math.round(speechEnd + transcriptMs) };
  const wasRecognised = transcriptMs !== null || labelAt(span.attributes, ATTRIBUTE.model) !== null;
  return {
    ...blankTurn(span, "user"),
    start: speechStart ?? startMs(span),
    speechStart,
    speechEnd,
    committed,
    noReplyMeant: inside.some((child) => child.events.some(({ name }) => name === "stop_response")),
    unmeasured: speechEnd === null ? (warnings[0] ?? null) : null,
    asrIncludesSilence: vadSilenceMs === undefined && (transcriptMs ?? 0) >= SHORTEST_VAD_SILENCE_MS,
    waits: wasRecognised ? [waitFor("asr", span, listening.tree, { ...asr, end: asr.until ?? committed })] : [],
    warnings: [
      ...spanWarnings([span, ...sounds]),
      ...warnings,
      ...(span.parentId === null ? [WARNING.splitTrace] : []),
    ],
  };
}

const isEouWait = (span: Span): boolean => span.name === "eou_wait";

/** Newer versions keep user_turn open through the user's on_user_turn_completed hook. */
function commitOf(span: Span, inside: Span[]): number {
  const wait = inside.findLast((child) => isEouWait(child) && child.attributes["lk.eou.outcome"] === "committed");
  const hook = inside.find((child) => child.name === "on_user_turn_completed");
  return wait ? endMs(wait) : hook ? startMs(hook) : clampedEndMs(span);
}

/** A noise opens a user_turn that stays open, so the utterance is only the last unbroken run of its sounds. */
function utteranceStart(sounds: Span[], listening: Listening): number | null {
  let start: number | null = null;
  for (const sound of sounds.toReversed()) {
    const end = clampedEndMs(sound);
    if (start !== null && (start - end > LONGEST_PAUSE_MS || listening.agentSpoke(end + COMMIT_SLACK_MS, start))) break;
    start = startMs(sound);
  }
  return start;
}

interface SpeechEnd {
  speechEnd: number | null;
  transcriptMs: number | null;
  warnings: string[];
}

function findSpeechEnd(span: Span, inside: Span[], lastSound: Span | undefined, committed: number): SpeechEnd {
  const unknown = (warning: string): SpeechEnd => ({ speechEnd: null, transcriptMs: null, warnings: [warning] });
  const [delay, transcription] = [endOfTurnDelay(span) ?? 0, numberAt(span.attributes, "lk.transcription_delay") ?? 0];
  if (delay === 0 && transcription === 0) return unknown(WARNING.noSpeechEnd);

  // Newer versions clamp a backwards span to no length, which leaves its end just as wrong.
  const sound = lastSound && endMs(lastSound) > startMs(lastSound) ? lastSound : undefined;
  const soundEnd = sound && endMs(sound) <= committed + TOLERANCE_MS ? endMs(sound) : null;
  const unit = unitOf(span, delay, soundEnd === null ? null : committed - soundEnd);
  if (unit === null)
    return soundEnd === null
      ? unknown(WARNING.unknownUnit)
      : { speechEnd: soundEnd, transcriptMs: null, warnings: [WARNING.unknownUnit] };

  const transcriptMs = transcription * unit;
  const isInstantTranscript = transcriptMs >= 0 && transcriptMs < 1;
  const triggers = inside.map((child) => labelAt(child.attributes, "lk.eou.source")).filter(isPresent);
  const reportedEnd = Math.round(committed - delay * unit);
  if (isInstantTranscript && (!lastSound || triggers.at(-1) === "stt")) {
    // LiveKit counts from the recogniser's end of turn. A sound that ended well before that was timed by a VAD.
    const lateMs = reportedEnd - (soundEnd ?? Infinity);
    const hasVad = lateMs > COMMIT_SLACK_MS && reportedEnd <= committed;
    return hasVad ? { speechEnd: soundEnd, transcriptMs: lateMs, warnings: [] } : unknown(WARNING.providerSpeechEnd);
  }

  const earliest = sound ? Math.max(startMs(sound), endMs(sound) - LONGEST_VAD_SILENCE_MS) : startMs(span);
  const isPlausible =
    delay > 0 && reportedEnd >= earliest - TOLERANCE_MS && reportedEnd <= (soundEnd ?? committed) + COMMIT_SLACK_MS;
  if (!isPlausible) return { ...unknown(WARNING.absurdDelay), speechEnd: soundEnd };

  const speechEnd = soundEnd !== null && soundEnd - reportedEnd <= COMMIT_SLACK_MS ? soundEnd : reportedEnd;
  if (isInstantTranscript)
    return {
      speechEnd,
      transcriptMs: null,
      warnings: triggers.includes("vad") && inside.some(isEouWait) ? [] : [WARNING.maybeProviderSpeechEnd],
    };
  const transcriptFits = transcriptMs > 0 && speechEnd + transcriptMs <= committed + COMMIT_SLACK_MS;
  return transcriptFits ? { speechEnd, transcriptMs, warnings: [] } : { ...unknown(WARNING.absurdDelay), speechEnd };
}

/** Node writes these delays in milliseconds and Python in seconds. Size alone cannot tell: 203 occurs in both. */
function unitOf(span: Span, delay: number, measuredMs: number | null): number | null {
  const language = labelAt(span.resource, "telemetry.sdk.language");
  if (language !== null && Object.hasOwn(MS_PER_UNIT, language)) return MS_PER_UNIT[language] ?? null;
  return (
    Object.values(MS_PER_UNIT).find(
      (unit) => measuredMs !== null && Math.abs(delay * unit - measuredMs) <= TOLERANCE_MS,
    ) ?? null
  );
}
