export type { AdapterOptions } from "./dialogue.js";
export type { GeminiLiveAdapter } from "./gemini.js";
export type { OpenAIRealtimeAdapter } from "./openai.js";
export {
  traceGeminiLive,
  traceOpenAIRealtime,
  traceTwilio,
  traceTwilioToGemini,
  traceTwilioToOpenAI,
  type Bridge,
  type GeminiOptions,
} from "./trace.js";
export type { TurnStages, TwilioCascadeAdapter } from "./twilio-cascade.js";
export type { TwilioAdapter } from "./twilio.js";
