import type { Turnscope } from "../start.js";
import { Dialogue, type AdapterOptions } from "./dialogue.js";
import { GeminiLiveAdapter } from "./gemini.js";
import { OpenAIRealtimeAdapter } from "./openai.js";
import { TwilioCascadeAdapter } from "./twilio-cascade.js";
import { TwilioAdapter } from "./twilio.js";

export interface GeminiOptions extends AdapterOptions {
  /** The server never names it. */
  model?: string;
}

/** The two connections of one call. */
export interface Bridge<Model> {
  phone: TwilioAdapter;
  model: Model;
}

export function traceOpenAIRealtime(turnscope: Turnscope, options: AdapterOptions = {}): OpenAIRealtimeAdapter {
  return new OpenAIRealtimeAdapter(direct(turnscope, options), false);
}

export function traceGeminiLive(turnscope: Turnscope, options: GeminiOptions = {}): GeminiLiveAdapter {
  return new GeminiLiveAdapter(direct(turnscope, options), false, options.model);
}

/** For a pipeline of your own behind Twilio. */
export function traceTwilio(turnscope: Turnscope, options: AdapterOptions = {}): TwilioCascadeAdapter {
  return new TwilioCascadeAdapter(new Dialogue(turnscope, { transport: "pstn", ...options }));
}

export function traceTwilioToOpenAI(turnscope: Turnscope, options: AdapterOptions = {}): Bridge<OpenAIRealtimeAdapter> {
  const dialogue = bridged(turnscope, options);
  return { phone: new TwilioAdapter(dialogue), model: new OpenAIRealtimeAdapter(dialogue, true) };
}

export function traceTwilioToGemini(turnscope: Turnscope, options: GeminiOptions = {}): Bridge<GeminiLiveAdapter> {
  const dialogue = bridged(turnscope, options);
  return { phone: new TwilioAdapter(dialogue), model: new GeminiLiveAdapter(dialogue, true, options.model) };
}

function direct(turnscope: Turnscope, options: AdapterOptions): Dialogue {
  const dialogue = new Dialogue(turnscope, { transport: "websocket", architecture: "speech_to_speech", ...options });
  dialogue.open();
  return dialogue;
}

/** Not yet open: Twilio's `start` message brings the call's id. */
const bridged = (turnscope: Turnscope, options: AdapterOptions): Dialogue =>
  new Dialogue(turnscope, { transport: "pstn", architecture: "speech_to_speech", ...options });
