import { sum } from "../../base/collections";
import { clampedEndMs, endMs, hadAttribute, startMs, type Span } from "../../spans/span";
import type { SpanTree } from "../../spans/span-tree";
import { TOLERANCE_MS, type Wait } from "../../turns/timeline";
import { waitFor } from "../requests";
import type { Exchange } from "./exchanges";
import { textLength } from "./facts";
import {
  audioReadyAt,
  endedAtFirstByte,
  firstByteAt,
  gainedToolResult,
  gaveText,
  gaveTokens,
  hasTranscriptTime,
  isInstant,
  isToolCall,
  repeatsTtfb,
  spokenCharacters,
  ttfbMs,
  wasCutShort,
} from "./stage-spans";
import { pipecatTokens } from "./usage";
import { WARNING } from "./warnings";

export interface Waits {
  waits: Wait[];
  warnings: string[];
}

/** Requests with no speech or tool between them: only one of them can have made what came next. */
function groupRivals({ llms, ttses }: Exchange): Span[][] {
  const groups: Span[][] = [];
  for (const llm of llms.filter((request) => gaveText(request) || isToolCall(request))) {
    const group = groups.at(-1) ?? [];
    const hasLedOn = (rival: Span): boolean =>
      endMs(rival) <= startMs(llm) + TOLERANCE_MS
        ? isToolCall(rival) || gainedToolResult(rival, llm) || wasSpokenBetween(rival, llm, ttses)
        : false;
    if (group.length === 0 || group.some(hasLedOn)) groups.push([llm]);
    else group.push(llm);
  }
  return groups;
}

const wasSpokenBetween = (earlier: Span, later: Span, ttses: readonly Span[]): boolean =>
  ttses.some((tts) => startMs(tts) >= startMs(earlier) && startMs(tts) <= startMs(later) + TOLERANCE_MS);

/** A classifier or guardrail beside the model whose words were spoken, which is known by the length of its text. */
function findAuxiliary(exchange: Exchange): Set<Span> {
  const groups = groupRivals(exchange);
  return new Set(
    groups.flatMap((rivals, position) => {
      const [from = 0, to = Infinity] = [rivals[0], groups[position + 1]?.[0]].map((llm) => llm && startMs(llm));
      const spoken = exchange.ttses.filter((tts) => startMs(tts) >= from && startMs(tts) < to);
      const characters = sum(spoken.map((tts) => spokenCharacters(tts) ?? Infinity)) || Infinity;
      const misfit = (llm: Span): number => Math.abs((textLength(llm, "output") ?? 0) - Math.min(characters, 1e6));
      const maker = rivals.find(isToolCall) ?? rivals.toSorted((a, b) => misfit(a) - misfit(b))[0];
      return rivals.filter((llm) => llm !== maker);
    }),
  );
}

export function llmAndToolWaits(exchange: Exchange, earlierLlm: Span | undefined, tree: SpanTree): Waits {
  const { llms, ttses, wasRestarted } = exchange;
  const auxiliary = findAuxiliary(exchange);
  const found: Waits = { waits: [], warnings: [] };
  llms.forEach((llm, position) => {
    const next = llms
      .slice(position + 1)
      .find((later) => !auxiliary.has(later) && startMs(later) >= endMs(llm) - TOLERANCE_MS);
    // With usage metrics off there are no tokens, but nothing else ends a request without text and starts another.
    const endedWordless = hadAttribute(llm, "input") && !gaveText(llm) && !llm.failed && !wasRestarted;
    const calledTool =
      next !== undefined && !auxiliary.has(llm) && (isToolCall(llm) || endedWordless || gainedToolResult(llm, next));
    const gaveOutput =
      calledTool ||
      gaveText(llm) ||
      gaveTokens(llm) ||
      (!llm.failed && ttses.some((tts) => startMs(tts) >= startMs(llm) && startMs(tts) <= endMs(llm) + TOLERANCE_MS));
    const isRepeat = repeatsTtfb(llm, llms[position - 1] ?? earlierLlm);
    const abandoned = !gaveOutput && (llm.failed || isRepeat || endedAtFirstByte(llm));
    const until = abandoned ? clampedEndMs(llm) : isRepeat ? null : firstByteAt(llm);
    const usage = pipecatTokens(llm);
    found.waits.push(waitFor("llm", llm, tree, { until, abandoned, usage, auxiliary: auxiliary.has(llm) }));
    if (until === null) found.warnings.push(ttfbMs(llm) === null ? WARNING.noMetrics : WARNING.staleTtfb);

    // A tool may also speak for itself, with no second request.
    const spokenAfter = isToolCall(llm) && !next ? ttses.find((tts) => startMs(tts) > endMs(llm) + 100) : undefined;
    const resumed = calledTool ? next : spokenAfter;
    if (resumed) {
      const [from, end] = [Math.min(endMs(llm), startMs(resumed)), startMs(resumed)];
      const inferred = { spanId: null, failed: false, queueMs: null, engine: null, provider: null };
      found.waits.push(waitFor("tool", llm, tree, { from, until: end, end, ...inferred }));
    }
  });
  return found;
}

/**
 * Pipecat never marks a synthesis as failed: it is left to time out with no first byte. `isTimed` says that metrics
 * are on for every request, and `wasHeard` whether the bot spoke at all.
 */
export function ttsWaits({ ttses }: Exchange, wasHeard: boolean | null, isTimed: boolean, tree: SpanTree): Waits {
  const found: Waits = { waits: [], warnings: [] };
  const firstVoiced = ttses.find((tts) => audioReadyAt(tts) !== null);
  for (const tts of ttses) {
    const wasReplaced =
      firstVoiced !== undefined && endMs(tts) <= (audioReadyAt(firstVoiced) ?? 0) && tts !== firstVoiced;
    const timedOut = ttfbMs(tts) === null && !wasCutShort(tts) && !isInstant(tts) && isTimed;
    const failed = tts.failed || (timedOut && (wasHeard === false || wasReplaced));
    const wasCut = failed || wasCutShort(tts) || wasHeard === false;
    const gaveNothing = endedAtFirstByte(tts) && (ttfbMs(tts) !== null || wasHeard !== true || wasReplaced);
    const abandoned = wasCut && !isInstant(tts) && gaveNothing;
    const givenUpAt = Math.min(
      clampedEndMs(tts),
      wasReplaced ? Math.max(startMs(firstVoiced), startMs(tts)) : Infinity,
    );
    const until = abandoned ? givenUpAt : isInstant(tts) ? null : firstByteAt(tts);
    found.waits.push(waitFor("tts", tts, tree, { until, abandoned, failed }));
    if (until === null && tts === ttses[0] && !wasCut)
      found.warnings.push(isInstant(tts) ? WARNING.instantSpans : WARNING.noMetrics);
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
