import { ATTRIBUTE } from "../../kit/convention";
import { labelAt, type Span } from "../span";
import type { TimelineTurn } from "../timeline";
import { PROVIDER_STAGES } from "../turn";

export const SIMULATED_ATTRIBUTE = ATTRIBUTE.simulated;

/** Dimension name: the resource attributes that give it, the preferred one first. */
export const RESOURCE_DIMENSIONS: Record<string, string[]> = {
  service: ["service.name"],
  version: ["service.version"],
  environment: ["deployment.environment.name", "deployment.environment"],
  region: ["cloud.region"],
  instance: ["service.instance.id"],
  simulated: [ATTRIBUTE.simulated],
};

/** The dimensions that every source gets in the same way: from its resource and from its requests. */
export function commonDimensions(turn: TimelineTurn): Record<string, string> {
  const dimensions: Record<string, string> = {};
  const set = (name: string, value: string | null | undefined): void => {
    if (value) dimensions[name] ??= value;
  };
  for (const [name, keys] of Object.entries(RESOURCE_DIMENSIONS)) {
    for (const key of keys) set(name, labelAt(turn.resource, key));
  }
  for (const stage of PROVIDER_STAGES) {
    const waits = turn.waits.filter((wait) => wait.stage === stage);
    // After a fallback, the own duration is that of the request that answered, so the labels must be too.
    const wait = waits.find((candidate) => !candidate.abandoned) ?? waits[0];
    set(`${stage}Model`, wait?.label);
    set(`${stage}Provider`, wait?.provider);
  }
  set("tool", turn.waits.find((wait) => wait.stage === "tool")?.label);
  // A source that cannot time its requests may still count their tokens.
  const prompts = turn.waits.length > 0 ? turn.waits.map(({ stage, usage }) => ({ stage, ...usage })) : turn.usage;
  const prompt = prompts.find(({ stage, inputTokens }) => stage === "llm" && inputTokens);
  if (prompt?.inputTokens) {
    set("promptSize", promptSize(prompt.inputTokens));
    if (prompt.cachedTokens !== null) set("cacheMiss", String(prompt.cachedTokens < prompt.inputTokens / 2));
  }
  return dimensions;
}

/** In thousands of tokens, doubling. */
function promptSize(tokens: number): string {
  const least = 2 ** Math.floor(Math.log2(tokens / 1000));
  return least < 1 ? "0-1k" : least >= 64 ? "64k+" : `${least}k-${2 * least}k`;
}

export const isSimulated = (span: Span): boolean => labelAt(span.resource, ATTRIBUTE.simulated) === "true";
