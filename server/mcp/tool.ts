import type { z } from "zod";
import { ApiError } from "../http/errors";
import type { ApiParts } from "../http/parts";
import type { Query, Read, ReadRoute } from "./reader";

export interface ToolContext {
  parts: ApiParts;
  read: Read;
  /** With no slash at its end. */
  dashboardUrl: string;
}

export interface Answer {
  /** Our own words. Text from spans never goes in them. */
  notes?: (string | false)[];
  [field: string]: unknown;
}

export interface Tool {
  title: string;
  description: string;
  /** The route whose parameters are the tool's arguments. */
  route: ReadRoute;
  /** Parameters that the tool does not offer. */
  without?: readonly string[];
  /** Arguments that it adds, or holds to tighter limits. */
  own?: z.ZodRawShape;
  answer: (query: Query, context: ToolContext) => Promise<Answer>;
}

/** `details` are sent as fields beside the message, since they can hold text from spans. */
export class ToolError extends ApiError {
  constructor(
    message: string,
    readonly details: Record<string, unknown>,
  ) {
    super("invalid_request", message);
  }
}

export function linkTo({ dashboardUrl }: ToolContext, page: string, query: Query): URL {
  const pairs = Object.entries(query).flatMap(([name, values = []]) => [values].flat().map((value) => [name, value]));
  return new URL(`${dashboardUrl}${page}?${new URLSearchParams(pairs).toString()}`);
}
