import type { FastifyReply, FastifyRequest } from "fastify";
import type { z } from "zod";
import type { Connections } from "../../db/clickhouse/connections";
import type { DataKeeping } from "../../lib/api/data-routes";
import type { Route } from "../../lib/api/route";
import type { ReplyOf } from "../../lib/api/routes";
import type { Settings } from "../../lib/settings";
import type { Problem } from "../../lib/spans/problems";
import type { Shard } from "../../lib/spans/shard";

/** A handler's `this`, for the few that need more than their input. */
export interface HttpContext {
  request: FastifyRequest;
  reply: FastifyReply;
}

export interface ApiParts {
  db: Connections;
  settings: Settings;
  takesSimulated: () => boolean;
  unsavedProblems: () => Problem[];
  data: DataKeeping;
  /** The builder's, if it runs in this process. */
  shard: Shard | undefined;
  /** The time before which all spans have their turns, or 0. */
  builtUntilMs: () => Promise<number>;
  /** Absent when the builder runs in another process. */
  rebuildPage: ((cursor: string | null) => Promise<ReplyOf<"rebuild">>) | undefined;
}

export type HandlersOf<Routes extends Record<string, Route>> = {
  [Name in keyof Routes]: (
    input: z.output<Routes[Name]["input"]>,
    body: Routes[Name] extends { body: infer Body extends z.ZodType } ? z.output<Body> : undefined,
  ) => Promise<z.output<Routes[Name]["reply"]>>;
};
