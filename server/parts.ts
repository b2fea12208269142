import type { z } from "zod";
import type { Connections } from "../db/connections";
import type { Route } from "../lib/api/route";
import type { ReplyOf } from "../lib/api/routes";
import type { Problem } from "../lib/problems";
import type { Settings } from "../lib/settings";

export interface ApiParts {
  db: Connections;
  settings: Settings;
  takesSimulated: () => boolean;
  unsavedProblems: () => Problem[];
  /** Absent when the builder runs in another process. */
  rebuildPage: ((cursor: string | null) => Promise<ReplyOf<"rebuild">>) | undefined;
}

export type HandlersOf<Routes extends Record<string, Route>> = {
  [Name in keyof Routes]: (
    input: z.output<Routes[Name]["input"]>,
    body: Routes[Name] extends { body: infer Body extends z.ZodType } ? z.output<Body> : undefined,
  ) => Promise<z.output<Routes[Name]["reply"]>>;
};
