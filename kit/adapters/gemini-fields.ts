import type { Usage } from "../stage-facts.js";
import { pcm16, type AudioFormat } from "./audio-format.js";
import { amountAt, textAt } from "./fields.js";

/** The audio in a blob, which may as well hold an image. */
export function readAudio(blob: unknown, defaultRate: number): { base64: string; format: AudioFormat } | undefined {
  const [base64, mimeType = ""] = [textAt(blob, "data"), textAt(blob, "mimeType")];
  const format = pcm16(Number(/rate=(\d+)/.exec(mimeType)?.[1] ?? defaultRate));
  return base64 && format && mimeType.startsWith("audio/pcm") ? { base64, format } : undefined;
}

/** Gemini counts thoughts beside the response, and the convention counts them within it. */
export function readUsage(usage: unknown): Usage {
  const response = amountAt(usage, "responseTokenCount") ?? amountAt(usage, "candidatesTokenCount");
  const thoughts = amountAt(usage, "thoughtsTokenCount");
  return {
    inputTokens: amountAt(usage, "promptTokenCount"),
    cachedTokens: amountAt(usage, "cachedContentTokenCount"),
    outputTokens: response === undefined ? thoughts : response + (thoughts ?? 0),
    reasoningTokens: thoughts,
  };
}

/** The `turnCompleteReason`, if it is a refusal or a fault. */
export function readFailure(content: unknown): string | undefined {
  const reason = textAt(content, "turnCompleteReason");
  return reason === "NEED_MORE_INPUT" || reason === "TURN_COMPLETE_REASON_UNSPECIFIED" ? undefined : reason;
}
