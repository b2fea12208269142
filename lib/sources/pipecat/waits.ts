import { ATTRIBUTE } from "../../../kit/convention";
import {
  clampedEndMs,
  endMs,
  endsBeforeItStarts,
  hadAttribute,
  lengthMs,
  numberAt,
  startMs,
  type Span,
} from "../../span";
import type { SpanTree } from "../../span-tree";
import { TOLERANCE_MS, type Wait } from "../../timeline";
import { momentAfter, waitFor } from "../requests";
import { gainedToolResult, hasTranscriptTime, isInstant, ttfbMs } from "./call";
import { endedAtFirstByte, type Exchange } from "./exchanges";
import { pipecatTokens } from "./usage";
import { WARNING } from "./warnings";

export interface Waits {
  waits: Wait[];
  warnings: string[];
}

/** A request's time to first byte, if it can be true of that span. */
function firstByteAt(request: Span): number | null {
  const ttfb = ttfbMs(request);
  const fits = ttfb !== null && ttfb >= 0 && (endsBeforeItStarts(request) || ttfb <= lengthMs(request) + TOLERANCE_MS);
  return fits ? momentAfter(request.startUs, ttfb) : null;
}

/** With `report_only_initial_ttfb`, later spans repeat the first value to the last digit. */
function repeatsTtfb(request: Span, previous: Span | undefined): boolean {
  const ttfb = numberAt(request.attributes, "metrics.ttfb");
  const couldRecur = ttfb === null || ttfb === Number(ttfb.toFixed(6));
  return !couldRecur && ttfb === previous?.attributes["metrics.ttfb"];
}

export function llmAndToolWaits({ llms, ttses }: Exchange, earlierLlm: Span | undefined, tree: SpanTree): Waits {
  const found: Waits = { waits: [], warnings: [] };
  llms.forEach((llm, position) => {
    const next = llms[position + 1];
    const calledTool = next !== undefined && gainedToolResult(llm, next);
    const gaveOutput =
      calledTool ||
      hadAttribute(llm, "output") ||
      (numberAt(llm.attributes, ATTRIBUTE.outputTokens) ?? 0) > 0 ||
      (!llm.failed && ttses.some((tts) => startMs(tts) >= startMs(llm) && startMs(tts) <= endMs(llm) + TOLERANCE_MS));
    const isRepeat = repeatsTtfb(llm, llms[position - 1] ?? earlierLlm);
    const abandoned = !gaveOutput && (llm.failed || isRepeat || endedAtFirstByte(llm));
    const until = abandoned ? clampedEndMs(llm) : isRepeat ? null : firstByteAt(llm);
    found.waits.push(waitFor("llm", llm, tree, { until, abandoned, usage: pipecatTokens(llm) }));
    if (until === null) found.warnings.push(ttfbMs(llm) === null ? WARNING.noMetrics : WARNING.staleTtfb);

    if (calledTool) {
      const [from, end] = [Math.min(endMs(llm), startMs(next)), startMs(next)];
      const inferred = { spanId: null, failed: false, queueMs: null, engine: null, provider: null };
      found.waits.push(waitFor("tool", llm, tree, { from, until: end, end, ...inferred }));
    }
  });
  return found;
}

/** `wasHeard` is what the turn span shows: whether the bot spoke at all, or null while that is unknown. */
export function ttsWaits({ ttses }: Exchange, wasHeard: boolean | null, tree: SpanTree): Waits {
  const found: Waits = { waits: [], warnings: [] };
  for (const tts of ttses) {
    const wasCut = tts.failed || tts.attributes["tts.interrupted"] === true || wasHeard === false;
    const isOld = isInstant(tts) && !wasCut;
    const abandoned = wasCut && !isInstant(tts) && endedAtFirstByte(tts) && (ttfbMs(tts) !== null || wasHeard !== true);
    const until = abandoned ? clampedEndMs(tts) : isInstant(tts) ? null : firstByteAt(tts);
    found.waits.push(waitFor("tts", tts, tree, { until, abandoned }));
    if (until === null && tts === ttses[0] && !wasCut)
      found.warnings.push(isOld ? WARNING.instantSpans : WARNING.noMetrics);
  }
  return found;
}

export function asrWait(stt: Span, speechEnd: number | null, vadSilenceMs: number, tree: SpanTree): Waits {
  const until = hasTranscriptTime(stt) ? endMs(stt) : null;
  if (speechEnd === null || until === null) return { waits: [waitFor("asr", stt, tree, { until })], warnings: [] };
  const from = Math.min(speechEnd + vadSilenceMs, until);
  return {
    waits: [waitFor("asr", stt, tree, { from, until })],
    warnings: until < speechEnd ? [WARNING.earlyTranscript] : [],
  };
}
