// What one stt, llm or tts span can tell by itself.
import { ATTRIBUTE } from "../../../kit/convention";
import { endsBeforeItStarts, hadAttribute, lengthMs, numberAt, startMs, type Span } from "../../spans/span";
import { TOLERANCE_MS } from "../../turns/timeline";
import { secondsAsMs } from "../durations";
import { countAt, momentAfter } from "../requests";
import { endsWithLastKey, isKeypad, textLength, toolResultsIn } from "./facts";

/** A cancelled request reports the time until its cancellation as its time to first byte. */
const CANCELLATION_SLACK_MS = 30;

/** How long a character takes to say: as a rule, and for a slow voice. */
export const MS_PER_CHARACTER = { usual: 60, slow: 90 };

/** Version 0.0.68 wrote seconds under the `_ms` name. */
export const ttfbMs = (request: Span): number | null =>
  secondsAsMs(request, "metrics.ttfb") ?? secondsAsMs(request, "metrics.ttfb_ms");

/** Before 1.2.0, speech spans covered a function call instead of the request. */
export const isInstant = (span: Span): boolean => Math.abs(lengthMs(span)) < 10;

/** Versions before 0.0.107. */
export const hasOldAttributeNames = (request: Span): boolean => "gen_ai.system" in request.attributes;

/** A request's first byte, if its time can be true of that span. */
export function firstByteAt(request: Span): number | null {
  const ttfb = ttfbMs(request);
  const fits = ttfb !== null && ttfb >= 0 && (endsBeforeItStarts(request) || ttfb <= lengthMs(request) + TOLERANCE_MS);
  return fits ? momentAfter(request.startUs, ttfb) : null;
}

/** True of a cancelled request, and also of a short one whose whole reply came at once. */
export const endedAtFirstByte = (request: Span): boolean =>
  (ttfbMs(request) ?? Infinity) >= lengthMs(request) - CANCELLATION_SLACK_MS;

/** With `report_only_initial_ttfb`, later spans repeat the first value to the last digit. */
export function repeatsTtfb(request: Span, previous: Span | undefined): boolean {
  const ttfb = numberAt(request.attributes, "metrics.ttfb");
  const couldRecur = ttfb === null || ttfb === Number(ttfb.toFixed(6));
  return !couldRecur && ttfb === previous?.attributes["metrics.ttfb"];
}

/** An incomplete span ends when the turn is released, not with its transcript. */
export const hasTranscriptTime = (stt: Span): boolean =>
  stt.attributes["stt.incomplete"] !== true && !endsBeforeItStarts(stt);

/** A transcript's time to first byte runs from the end of speech, silence wait included. */
export function speechEndIn(stt: Span): number | null {
  if (isKeypad(stt)) return endsWithLastKey(stt) ? startMs(stt) : null;
  const ttfb = ttfbMs(stt);
  const end = ttfb !== null && hasTranscriptTime(stt) ? momentAfter(stt.endUs, -ttfb) : null;
  return end !== null && (isInstant(stt) || end >= startMs(stt) - TOLERANCE_MS) ? end : null;
}

export const gaveText = (llm: Span): boolean => hadAttribute(llm, "output");
export const gaveTokens = (llm: Span): boolean => (numberAt(llm.attributes, ATTRIBUTE.outputTokens) ?? 0) > 0;

/** A cascade has no tool span. A request that calls one has tokens but no text, on a span that does carry content. */
export const isToolCall = (llm: Span): boolean =>
  hadAttribute(llm, "input") && !gaveText(llm) && !llm.failed && gaveTokens(llm);

/** The other trace of a tool: its result in the next prompt, unless the context was replaced meanwhile. */
export const gainedToolResult = (previous: Span | undefined, llm: Span): boolean =>
  previous !== undefined && toolResultsIn(llm) > toolResultsIn(previous);

export const wasCutShort = (tts: Span): boolean => tts.failed || tts.attributes["tts.interrupted"] === true;

/** When a synthesis gave its first audio. Null if it gave none, or does not say. */
export const audioReadyAt = (tts: Span): number | null =>
  isInstant(tts) || (wasCutShort(tts) && endedAtFirstByte(tts)) ? null : firstByteAt(tts);

export const spokenCharacters = (tts: Span): number | null =>
  countAt(tts, "metrics.character_count") ?? textLength(tts, "text");
