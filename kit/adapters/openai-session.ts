// OpenAI's session settings and responses, which the GA and beta APIs lay out differently.
import type { Usage } from "../stage-facts.js";
import { pcm16, PCMA, PCMU, type AudioFormat } from "./audio-format.js";
import { amountAt, field, listAt, textAt } from "./fields.js";

export interface Session {
  model?: string;
  voice?: string;
  input: AudioFormat;
  output: AudioFormat;
  /** The silence that `audio_end_ms` includes. Only `server_vad` has a fixed one. */
  silenceMs?: number;
  /** The server answers each commit of its own unasked. */
  createsResponse: boolean;
  /** Speech cancels the answer. */
  interrupts: boolean;
}

const PCM: AudioFormat = { codec: "pcm16", sampleRate: 24_000 };
export const DEFAULT_SESSION: Session = { input: PCM, output: PCM, createsResponse: true, interrupts: true };

/** Only the settings that this `session` object names. */
export function readSession(session: unknown): Partial<Session> {
  const detection = field(session, "audio", "input", "turn_detection") ?? field(session, "turn_detection");
  const named = Object.entries({
    model: textAt(session, "model"),
    voice: textAt(session, "audio", "output", "voice") ?? textAt(session, "voice"),
    input: formatOf(session, "input"),
    output: formatOf(session, "output"),
  }).filter(([, value]) => value !== undefined);
  return {
    ...Object.fromEntries(named),
    ...(detection !== undefined && {
      silenceMs: textAt(detection, "type") === "server_vad" ? amountAt(detection, "silence_duration_ms") : undefined,
      createsResponse: field(detection, "create_response") !== false,
      interrupts: field(detection, "interrupt_response") !== false,
    }),
  };
}

function formatOf(session: unknown, way: "input" | "output"): AudioFormat | undefined {
  const format = field(session, "audio", way, "format");
  switch (textAt(format, "type") ?? textAt(session, `${way}_audio_format`)) {
    case "audio/pcm":
    case "pcm16":
      return pcm16(amountAt(format, "rate") ?? PCM.sampleRate);
    case "audio/pcmu":
    case "g711_ulaw":
      return PCMU;
    case "audio/pcma":
    case "g711_alaw":
      return PCMA;
    default:
      return undefined;
  }
}

/** A text response outside the conversation, such as a summary, is no answer to the user. */
export function isAside(response: unknown): boolean {
  const modalities = [...listAt(response, "output_modalities"), ...listAt(response, "modalities")];
  const isOutside = field(response, "conversation") === "none" || field(response, "conversation_id") === null;
  return isOutside && modalities.length > 0 && !modalities.includes("audio");
}

export const readUsage = (usage: unknown): Usage => ({
  inputTokens: amountAt(usage, "input_tokens"),
  cachedTokens: amountAt(usage, "input_token_details", "cached_tokens"),
  audioInputTokens: amountAt(usage, "input_token_details", "audio_tokens"),
  cachedAudioTokens: amountAt(usage, "input_token_details", "cached_tokens_details", "audio_tokens"),
  audioOutputTokens: amountAt(usage, "output_token_details", "audio_tokens"),
  outputTokens: amountAt(usage, "output_tokens"),
  reasoningTokens: amountAt(usage, "output_token_details", "reasoning_tokens"),
});
