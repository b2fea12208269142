// Reads the calls of scenarios.json.
import { readFileSync } from "node:fs";
import { z } from "zod";

/** A step begins waitMs after this moment of the turn before it. */
const step = z.strictObject({ cue: z.enum(["speech_end", "answer_start", "answer_end"]), waitMs: z.number() });

const turnScript = step.extend({
  kind: z.string(),
  opening: z.enum(["user", "generate", "say"]),
  phrases: z.array(z.string()),
  phraseMs: z.number(),
  pauseMs: z.number(),
  asrMs: z.number(),
  hookMs: z.number(),
  llmMs: z.number(),
  llmFailsAfterMs: z.number().nullable(),
  tool: z.enum(["look_up", "transfer"]).nullable(),
  toolMs: z.number(),
  preamble: z.string().nullable(),
  ttsMs: z.number(),
  reply: z.string(),
  /** A wordless sound, timed from the start of the answer. */
  noise: z.strictObject({ afterMs: z.number(), lengthMs: z.number() }).nullable(),
});

const file = z.object({
  defaults: turnScript.partial(),
  scenarios: z.record(z.string(), z.object({ turns: z.array(turnScript.partial()), hangUp: step })),
});

export type Step = z.infer<typeof step>;
export type Cue = Step["cue"];
export type TurnScript = z.infer<typeof turnScript>;

export interface Scenario {
  turns: TurnScript[];
  hangUp: Step;
}

export function loadScenarios(): Map<string, Scenario> {
  const text = readFileSync(new URL("scenarios.json", import.meta.url), "utf8");
  const { defaults, scenarios } = file.parse(JSON.parse(text));
  return new Map(
    Object.entries(scenarios).map(([name, { turns, hangUp }]) => [
      name,
      { turns: turns.map((turn) => turnScript.parse({ ...defaults, ...turn })), hangUp },
    ]),
  );
}
