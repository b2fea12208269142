import type { llm } from "@livekit/agents";
import { sleep } from "./clock.js";

const INFERENCE_MS = 40;

/** An end-of-turn model that goes by punctuation. */
export const scriptedTurnDetector = {
  model: "scripted-turn-detector",
  provider: "scripted",
  supportsLanguage: () => Promise.resolve(true),
  unlikelyThreshold: () => Promise.resolve(0.5),

  async predictEndOfTurn(chatCtx: llm.ChatContext): Promise<number> {
    await sleep(INFERENCE_MS);
    const text = chatCtx.items.findLast((item) => item.type === "message")?.textContent ?? "";
    return /[.?]$/.test(text) ? 0.9 : 0.1;
  },
};
