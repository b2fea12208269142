// A service's span holds only the last value of each metric, and ends by its processing time or when another starts.
import { isPresent } from "../../base/collections";
import { clampedEndMs, hadAttribute, labelAt, startMs, type Span } from "../../spans/span";
import type { SpanTree } from "../../spans/span-tree";
import { TOLERANCE_MS, type RequestUsage, type Wait } from "../../turns/timeline";
import type { ProviderStage } from "../../turns/turn";
import { plausibleMs, secondsAsMs } from "../durations";
import { momentAfter, waitFor } from "../requests";
import { tokensOf, unlessAllZero, usageOf, type TokenKeys } from "../usage";

export const STT = "pipecat.stt";
export const LLM = "pipecat.llm";
export const TTS = "pipecat.tts";
export const isTool = (span: Span): boolean => span.name.startsWith("pipecat.tool.");

const TOKEN_KEYS: TokenKeys = {
  inputTokens: ["llm.token_count.prompt"],
  cachedTokens: ["llm.token_count.prompt_details.cache_read"],
  outputTokens: ["llm.token_count.completion"],
};

export const durationAt = (span: Span, key: string): number | null => plausibleMs(secondsAsMs(span, key));

export function firstByteAt(request: Span): number | null {
  const ttfbMs = durationAt(request, "service.ttfb_seconds");
  return ttfbMs === null ? null : momentAfter(request.startUs, ttfbMs);
}

export function transcriptAt(stt: Span): number | null {
  const afterMs = durationAt(stt, "stt.time_to_last_transcription_seconds");
  return afterMs === null ? null : momentAfter(stt.startUs, afterMs);
}

/** A recogniser's time to first byte runs from the end of speech to its last transcript. */
export function speechEndIn(stt: Span): number | null {
  const [transcribed, ttfbMs] = [transcriptAt(stt), durationAt(stt, "service.ttfb_seconds")];
  return transcribed === null || !ttfbMs ? null : Math.round(transcribed - ttfbMs);
}

function readLabels({ attributes }: Span): Pick<Wait, "label" | "provider"> {
  const known = (...keys: string[]): string | null =>
    keys.map((key) => labelAt(attributes, key)).find((label) => isPresent(label) && label !== "unknown") ?? null;
  return { label: known("metrics.model", "llm.model_name", "tool.name"), provider: known("llm.provider") };
}

export function readUsage(stage: ProviderStage, span: Span): RequestUsage {
  const { label, provider } = readLabels(span);
  const amounts = stage === "llm" ? unlessAllZero(tokensOf(span, TOKEN_KEYS)) : {};
  return { ...usageOf(stage, [], amounts), model: label, provider };
}

export function readAsrWait(stt: Span, speechEnd: number | null, vadSilenceMs: number, tree: SpanTree): Wait {
  const until = transcriptAt(stt);
  const timing =
    speechEnd === null || until === null ? { until: null } : { from: Math.min(speechEnd + vadSilenceMs, until), until };
  return waitFor("asr", stt, tree, { ...timing, ...readLabels(stt) });
}

/** The waits of a turn's LLM, tool and TTS spans, which come in order of their starts. */
export function readRequestWaits(requests: readonly Span[], firstAudio: number | null, tree: SpanTree): Wait[] {
  const firstTts = requests.find((span) => span.name === TTS);
  return requests.map((span) => {
    const labels = readLabels(span);
    if (isTool(span)) {
      // The span only marks the result. The tool ran from the end of the response that called it.
      const caller = requests.findLast((other) => other.name === LLM && other.startUs < span.startUs);
      const end = startMs(span);
      const timing = caller ? { from: Math.min(clampedEndMs(caller), end), until: end } : { until: null };
      return waitFor("tool", span, tree, { ...timing, end, ...labels });
    }
    const ready = firstByteAt(span);
    if (span.name === TTS) {
      // Sentences share one span, so a time that ends after the audio began is a later sentence's.
      const isLater = span === firstTts && ready !== null && ready > (firstAudio ?? Infinity) + TOLERANCE_MS;
      return waitFor("tts", span, tree, { until: isLater ? null : ready, ...labels });
    }
    const usage = readUsage("llm", span);
    const gaveOutput =
      hadAttribute(span, "output.value") || Boolean(usage.outputTokens) || tree.children(span.spanId).some(isTool);
    const until = gaveOutput ? ready : clampedEndMs(span);
    return waitFor("llm", span, tree, { until, abandoned: !gaveOutput, usage, ...labels });
  });
}
