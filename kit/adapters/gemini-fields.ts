import type { Usage } from "../stage-facts.js";
import { pcm16, type AudioFormat } from "./audio-format.js";
import { textAt } from "./fields.js";

/** The audio in a blob, which may as well hold an image. */
export function readAudio(blob: unknown, defaultRate: number): { base64: string; format: AudioFormat } | undefined {
  const [base64, mimeType = ""] = [textAt(blob, "data"), textAt(blob, "mimeType")];
  const format = pcm16(Number(/rate=(\d+)/.exec(mimeType)?.[1] ?? defaultRate));
  return base64 && format && mimeType.startsWith("audio/pcm") ? { base64, format } : undefined;
}

/** The `turnCompleteReason`, if it is a refusal or a fault. */
export function readFailure(content: unknown): string | undefined {
  const reason = textAt(content, "turnCompleteReason");
  return reason === "NEED_MORE_INPUT" || reason === "TURN_COMPLETE_REASON_UNSPECIFIED" ? undefined : reason;
}

export function addUsage(earlier: Usage | undefined, later: Usage): Usage {
  const total = { ...later };
  for (const [name, count] of Object.entries(earlier ?? {}) as [keyof Usage, number | undefined][])
    if (count !== undefined) total[name] = count + (total[name] ?? 0);
  return total;
}
