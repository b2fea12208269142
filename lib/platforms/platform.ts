import type { z } from "zod";
import { InputError } from "../base/errors";
import type { Message } from "../otlp/fields";
import type { CallReport } from "./call-report";

/** How a webhook shows that it comes from the platform. */
export type Proof =
  | { secret: string }
  /** The hexadecimal HMAC-SHA256 of the body between `before` and `after`. */
  | { digest: string; before?: string; after?: string; signedAtMs: number; validForMs: number };

export interface ApiRequest {
  path: string;
  query?: Record<string, string | number | undefined>;
  /** Makes it a POST. */
  body?: Message;
}

export interface ListedCall {
  id: string;
  /** The time that the list is ordered and filtered by. */
  atMs: number;
  agentId: string | null | undefined;
  isOver: boolean;
  /** Where the list holds the whole call. */
  call?: Message;
}

export interface Page {
  calls: ListedCall[];
  /** Undefined on the last page. */
  cursor: string | undefined;
}

/** All that Turnscope knows about one hosted platform. */
export interface Platform {
  type: string;
  label: string;
  /** What to do on the platform's side, for the set-up screen. */
  setUp: string;
  /** Its webhooks are signed with an API key, and not with a secret of their own. */
  signsWithApiKey?: true;
  /** Null if the headers hold none. */
  proofIn(header: (name: string) => string | undefined): Proof | null;
  /** The calls in a saved call, a saved list or a webhook's body: none for another event. Null if it is not this platform's. */
  callsIn(value: Message): unknown[] | null;
  /** Null for a call that is not over, or was no voice call. */
  translate(call: unknown): CallReport | null;
  api: {
    url: string;
    headers(apiKey: string): Record<string, string>;
    /** Newest first. */
    list(fromMs: number, toMs: number, cursor: string | undefined): ApiRequest;
    readPage(reply: unknown): Page;
    get(id: string): ApiRequest;
    /** For a platform whose reports' own links to recordings may be private. */
    recording?(id: string): ApiRequest;
  };
}

/** Far beyond any call. It bounds the work of placing its turns. */
export const MOST_ENTRIES = 4000;

/** The error names the place, and never the value, which may be something that was said. */
export function parseAs<Value>(what: string, schema: z.ZodType<Value>, value: unknown): Value {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const [issue] = error.issues;
  throw new InputError(`${what} cannot be read, at ${issue?.path.join(".") || "its top"}: ${issue?.message}`);
}
