// Hand-made calls with round usage, and a price list that makes their cost easy to work out.
import type { Span } from "../lib/spans/span";
import { request, span, turn } from "./kit-spans";

export const PRICES = {
  currency: "EUR",
  models: [
    { model: "ears", perAudioSecond: 0.001 },
    { model: "brain", perMillionInputTokens: 100, perMillionOutputTokens: 100 },
    {
      model: "brain",
      provider: "acme",
      perMillionInputTokens: 10,
      perMillionCachedTokens: 1,
      perMillionOutputTokens: 50,
    },
    { model: "own-brain", perGpuHour: 36, requestsPerGpu: 4 },
    { model: "voice", perMillionCharacters: 100 },
  ],
};

const from = (model: string) => ({ "gen_ai.provider.name": "acme", "gen_ai.request.model": model });
const TOKENS = {
  "gen_ai.usage.input_tokens": 1000,
  "gen_ai.usage.cache_read.input_tokens": 500,
  "gen_ai.usage.output_tokens": 50,
};

/**
 * Ten seconds from `at`. ASR costs 0.002 and TTS 0.01. "brain" costs 0.005 + 0.0005 for its prompt and 0.0025 for its
 * output, and "own-brain" 0.001 for its 400 ms.
 */
function exchange(
  at: number,
  model: string,
  { tokens = TOKENS as object, firstAudio = 2800, output = {}, more = [] as Span[] } = {},
) {
  return turn(
    {
      speech: [at, at + 2000],
      audio: [at + firstAudio, at + 10_000],
      attributes: { "voice.output.generated_ms": 8000, ...output },
    },
    request("asr", at + 2000, at + 2100, { ...from("ears"), "voice.usage.audio_seconds": 2 }),
    request("llm", at + 2100, at + 2400, { ...from(model), ...tokens }),
    request("tts", at + 2400, at + 2600, { ...from("voice"), "voice.usage.characters": 100 }),
    ...more,
  );
}

const call = (service: string, traceDigit: string, spans: Span[]): Span[] =>
  spans.map((one) => ({ ...one, traceId: traceDigit.repeat(32), resource: { "service.name": service } }));

/** "shop" costs 0.06 in half a minute, with one turn of dead air and one barge-in. "kiosk" costs a known 0.037. */
export const PRICED_CALLS = [
  ...call("shop", "a", [
    ...exchange(0, "brain"),
    ...exchange(10_000, "brain", { firstAudio: 5000 }),
    ...exchange(20_000, "brain", {
      output: { "voice.output.heard_ms": 6000, "voice.output.unheard_ms": 2000, "voice.output.unheard_characters": 0 },
      more: [
        span("voice.overlap", 28_600, 29_900, {
          at: { audio_stopped: 28_800 },
          attributes: { "voice.overlap.words": 3 },
        }),
      ],
    }),
  ]),
  ...call("kiosk", "b", [
    ...exchange(0, "own-brain"),
    ...exchange(10_000, "brain", { tokens: {} }),
    ...exchange(20_000, "new-brain"),
  ]),
];
