import { ATTRIBUTE } from "../../kit/convention";
import { labelAt, type Span } from "../spans/span";
import { answeringWait, type TimelineTurn } from "./timeline";
import { PROVIDER_STAGES } from "./turn";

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

const RESOURCE_ENTRIES = Object.entries(RESOURCE_DIMENSIONS);
const STAGE_NAMES = PROVIDER_STAGES.map((stage) => [stage, `${stage}Model`, `${stage}Provider`] as const);

const isLlm = ({ stage, auxiliary }: { stage: string; auxiliary?: boolean }): boolean => stage === "llm" && !auxiliary;

/** The dimensions that every source gets in the same way: from its resource and from its requests. */
export function commonDimensions(turn: TimelineTurn): Record<string, string> {
  const dimensions: Record<string, string> = {};
  const set = (name: string, value: string | null | undefined): void => {
    if (value) dimensions[name] ??= value;
  };
  for (const [name, keys] of RESOURCE_ENTRIES) {
    for (const key of keys) set(name, labelAt(turn.resource, key));
  }
  for (const [stage, model, provider] of STAGE_NAMES) {
    const wait = answeringWait(turn.waits, stage) ?? turn.waits.find((candidate) => candidate.stage === stage);
    set(model, wait?.label);
    set(provider, wait?.provider);
    if (wait?.engine?.region !== dimensions.region) set(`${stage}Region`, wait?.engine?.region);
  }
  set("failure", turn.failure);
  set("tool", turn.waits.find((wait) => wait.stage === "tool")?.label);
  // A source that cannot time its requests may still count their tokens.
  const prompts = turn.waits.length > 0 ? turn.waits.filter(isLlm).map(({ usage }) => usage) : turn.usage.filter(isLlm);
  const prompt = prompts.find(({ inputTokens }) => inputTokens);
  if (prompt?.inputTokens) {
    set("promptSize", promptSize(prompt.inputTokens));
    if (prompt.cachedTokens !== null) set("cacheMiss", String(prompt.cachedTokens < prompt.inputTokens / 2));
  }
  return dimensions;
}

/** In the order of their names. The first that has a name gives its value. */
export function mergedByName(...layers: Record<string, string>[]): Record<string, string> {
  const merged = new Map<string, string>();
  for (const layer of layers) for (const name in layer) if (!merged.has(name)) merged.set(name, layer[name] ?? "");
  const inOrder: Record<string, string> = {};
  for (const name of [...merged.keys()].sort()) inOrder[name] = merged.get(name) ?? "";
  return inOrder;
}

/** In thousands of tokens, doubling. */
function promptSize(tokens: number): string {
  const least = 2 ** Math.floor(Math.log2(tokens / 1000));
  return least < 1 ? "0-1k" : least >= 64 ? "64k+" : `${least}k-${2 * least}k`;
}

export const isSimulated = (span: Span): boolean => labelAt(span.resource, ATTRIBUTE.simulated) === "true";
