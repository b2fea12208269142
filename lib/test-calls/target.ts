// Where a test call goes. Any of it may be a secret, so no advice repeats it.
import { z } from "zod";

export const PROTOCOLS = ["twilio", "pipecat"] as const;
export const SAMPLE_RATES = { least: 8000, usual: 16_000, most: 48_000 };
/** OpenTelemetry's batches leave every 5 s. */
export const SPAN_WAIT = "12s";

const URL_ADVICE = "use a ws or wss address with no # in it, such as wss://agent.example.com/ws";

export const targetSchema = z.strictObject({
  url: z
    .string(URL_ADVICE)
    .trim()
    .refine((url) => /^wss?:\/\/[^#]+$/i.test(url) && URL.canParse(url), URL_ADVICE)
    .describe("The agent's WebSocket. Here and in headers and parameters, {callId} stands for the call's id."),
  protocol: z.enum(PROTOCOLS),
  headers: z
    .record(
      z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "use a header's name, such as Authorization"),
      z.string().regex(/^[\t -~]*$/, "use one line of ASCII for a header's value"),
    )
    .optional()
    .describe("Sent with the WebSocket's handshake."),
  parameters: z
    .record(z.string(), z.string())
    .optional()
    .describe("Twilio's custom parameters, or for Pipecat the query string."),
  sampleRate: z
    .int()
    .min(SAMPLE_RATES.least)
    .max(SAMPLE_RATES.most)
    .optional()
    .describe(`For Pipecat, the agent's audio_in_sample_rate. By default ${SAMPLE_RATES.usual}.`),
});
export type Target = z.infer<typeof targetSchema>;
