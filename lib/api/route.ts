import { z } from "zod";
import { PRESET_NAMES } from "../budget/budget";

/** One route of the API. Its handler, the dashboard's types and the OpenAPI file all come from this. */
export interface Route {
  method: "GET" | "POST" | "PUT" | "DELETE";
  path: string;
  summary: string;
  /** The least role that may ask. Without one, viewers read and admins do the rest. */
  role?: "anyone" | "viewer" | "admin";
  /** The query's and the path's parameters. */
  input: z.ZodType;
  /** A JSON request body, which the handler gets as its second argument. */
  body?: z.ZodType;
  reply: z.ZodType;
  /** Makes the reply a file of this type. Its `reply` is then `download`. */
  mediaType?: string;
}

export const roleFor = ({ role, method }: Route): NonNullable<Route["role"]> =>
  role ?? (method === "GET" ? "viewer" : "admin");

/** What the handler of a file gives. Pieces are sent as they come. */
export const download = z.custom<{ fileName: string; content: string | AsyncIterable<string | Uint8Array> }>();

export const budgetParameter = z
  .union([z.enum(PRESET_NAMES), z.coerce.number().min(1).max(1e9)], {
    error: `use one of ${PRESET_NAMES.join(", ")}, or a number of milliseconds`,
  })
  .optional()
  .describe("A preset to use instead of the service's budget, or a total in milliseconds.");
