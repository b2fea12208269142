// A speech-to-speech model's turns. A reply's span starts at the end of speech as the local VAD saw it, or else when the
// provider said so. Its time to first byte starts at some later moment, so only the turn span gives the first audio.
import { clampedEndMs, endMs, hadAttribute, startMs, type Span } from "../../spans/span";
import { blankTurn, type Wait } from "../../turns/timeline";
import { plausibleMs } from "../durations";
import { spanWarnings, waitFor } from "../requests";
import { isFirstTurn, reportedLatencyMs, wasInterrupted, type PipecatCall } from "./call";
import type { Reading } from "./exchange-turn";
import { audioReadyAt, gaveText, ttfbMs } from "./stage-spans";
import { pipecatTokens } from "./usage";
import { UNMEASURED } from "./warnings";

const isResponse = (span: Span): boolean => span.name === "llm_response";
const isTool = (span: Span): boolean => span.name === "llm_tool_call";

export function readRealtime(call: PipecatCall): Reading[] {
  const groups: { spans: Span[]; answersSpeech: boolean }[] = [];
  for (const span of call.replies.toSorted((a, b) => a.startUs - b.startUs || Number(isTool(a)) - Number(isTool(b)))) {
    const current = groups.at(-1);
    const last = current?.spans.at(-1);
    // With input transcription off, only the new turn span shows that the user spoke.
    const turnSpan = call.turnOf(span);
    const opensTurn =
      call.isInTurn(span) &&
      span.parentId !== last?.parentId &&
      (turnSpan === undefined ? last !== undefined : !isFirstTurn(turnSpan) || reportedLatencyMs(turnSpan) !== null);
    const answersSpeech = isResponse(span) && (opensTurn || hadAttribute(span, "input_modality"));
    if (current && !answersSpeech && (!isResponse(span) || current.spans.some(isTool))) current.spans.push(span);
    else if (isResponse(span)) groups.push({ spans: [span], answersSpeech });
  }
  return groups.flatMap(({ spans: [first, ...rest], answersSpeech }, position) => {
    const next = groups[position + 1];
    const isSuperseded = next?.answersSpeech === true && next.spans[0]?.parentId === first?.parentId;
    return first ? [readReply(first, rest, answersSpeech, isSuperseded && call.isInTurn(first), call)] : [];
  });
}

function readReply(
  first: Span,
  rest: Span[],
  answersSpeech: boolean,
  isSuperseded: boolean,
  call: PipecatCall,
): Reading {
  const spans = [first, ...rest];
  const span = call.turnOf(first);
  const turnSpan = isSuperseded ? undefined : span;
  const latencyMs = turnSpan && answersSpeech ? reportedLatencyMs(turnSpan) : null;
  const speechEnd = answersSpeech ? startMs(first) : null;
  const firstAudio = speechEnd !== null && latencyMs !== null ? Math.round(speechEnd + latencyMs) : null;

  const gaveAudio = (part: Span): boolean =>
    isResponse(part)
      ? part.attributes["gen_ai.output.type"] === "speech" || (gaveText(part) && ttfbMs(part) !== null)
      : audioReadyAt(part) !== null;
  const isOver = isSuperseded || call.endedAt !== null;
  const wasHeard = !isSuperseded && (spans.some(gaveAudio) || (turnSpan !== undefined && call.botSpokeIn(turnSpan)));
  const voice = spans.find((part) => part.name === "tts");
  const waits = spans.map((part) => readWait(part, spans, voice ? startMs(voice) : firstAudio, wasHeard, call));
  const [firstWait] = waits;

  return {
    span,
    requests: spans,
    turn: {
      ...blankTurn(first, answersSpeech ? "user" : "agent"),
      start: Math.min(
        startMs(first),
        answersSpeech && turnSpan && !isFirstTurn(turnSpan) ? startMs(turnSpan) : Infinity,
      ),
      closedAt: turnSpan && wasInterrupted(turnSpan) ? endMs(turnSpan) : call.endedAt,
      speechEnd,
      committed: firstWait && speechEnd !== null && firstWait.from > speechEnd ? firstWait.from : null,
      answered: wasHeard || (isOver ? false : null),
      unmeasured: wasHeard && (turnSpan || call.endedAt !== null) ? UNMEASURED.realtime : null,
      firstAudio,
      lastAudio: turnSpan && call.wasBargedInto(turnSpan) ? endMs(turnSpan) : null,
      playedOut: turnSpan !== undefined && !wasInterrupted(turnSpan),
      waits,
      dimensions: { architecture: "speech_to_speech" },
      warnings: spanWarnings(spans),
    },
  };
}

function readWait(part: Span, spans: Span[], outputAt: number | null, wasHeard: boolean, call: PipecatCall): Wait {
  if (isTool(part)) return waitFor("tool", part, call.tree, { until: clampedEndMs(part) });
  if (!isResponse(part)) return waitFor("tts", part, call.tree, { until: audioReadyAt(part) });

  const usage = pipecatTokens(part);
  const ttfb = plausibleMs(ttfbMs(part));
  const tool = spans.find((other) => isTool(other) && startMs(other) >= startMs(part) && startMs(other) <= endMs(part));
  if (ttfb === null) {
    const abandoned = !tool && !wasHeard;
    const until = tool ? startMs(tool) : abandoned ? clampedEndMs(part) : null;
    return waitFor("llm", part, call.tree, { until, abandoned, usage });
  }
  // The model's time ends at the first audio, where this reply gave it.
  const gaveFirstAudio = outputAt !== null && outputAt >= startMs(part) && outputAt <= endMs(part) + ttfb;
  const until = gaveFirstAudio ? outputAt : Math.round(startMs(part) + ttfb);
  return waitFor("llm", part, call.tree, { from: Math.max(Math.round(until - ttfb), startMs(part)), until, usage });
}
