import type { Turnscope } from "@turnscope/kit";
import { cascadeDial } from "./agent/session";
import { GREETING, INSTRUCTIONS, TOOLS } from "./agent/shop";
import type { CascadeEngines } from "./engines/engine";
import type { Desk } from "./server";
import { realClock } from "./time";

export interface RealDeskParts {
  engines: CascadeEngines;
  endpointingMs: number;
  dashboardUrl: string;
  /** Each mode reports as a service of its own. */
  turnscopes: Record<"streaming" | "sequential", Turnscope>;
}

/** The reference agent on real engines: the place to start copying from. */
export const realDesk = ({ engines, endpointingMs, dashboardUrl, turnscopes }: RealDeskParts): Desk => ({
  setup: {
    dashboardUrl,
    modes: ["streaming", "sequential"],
    models: [engines.asr, engines.llm, engines.tts].flatMap(({ about }) => about.model ?? []),
  },
  agentFor({ mode, strategy }) {
    const isSequential = mode === "sequential";
    const turnscope = isSequential ? turnscopes.sequential : turnscopes.streaming;
    return cascadeDial(turnscope, { transport: "websocket", tags: { mode } }, realClock, {
      engines,
      isSequential,
      strategy,
      endpointingMs,
      greeting: GREETING,
      instructions: () => INSTRUCTIONS,
      tools: TOOLS,
    });
  },
});
