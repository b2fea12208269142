import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { errorSchema, ROUTES } from "../../lib/api/routes";
import { codeOf, InputError, messageOf } from "../../lib/base/errors";
import { withToken } from "../../runtime/client-token";

const RETRYABLE = [429, 502, 503, 504];
const MOST_ATTEMPTS = 30;

const failureSchema = z.union([errorSchema.transform(({ error }) => error), z.object({ message: z.string() })]);

export const postToServer = <Reply>(
  url: string,
  path: string,
  reply: z.ZodType<Reply>,
  request: RequestInit = {},
): Promise<Reply> => askServer(url, path, reply, { ...request, method: "POST" });

/** Fails unless the server would store simulated calls. */
export async function checkTakesSimulated(url: string): Promise<void> {
  if ((await askServer(url, ROUTES.status.path, ROUTES.status.reply)).takesSimulated) return;
  throw new InputError(
    `The Turnscope at ${url} is for real data, so it takes no simulated calls. ` +
      `Give the --url of "turnscope demo", or of "turnscope serve" on a new --data-dir.`,
  );
}

/** Asks a running Turnscope, waiting while it asks for a retry. */
export async function askServer<Reply>(
  url: string,
  path: string,
  reply: z.ZodType<Reply>,
  request: RequestInit = {},
): Promise<Reply> {
  for (let attempt = 1; ; attempt++) {
    const response = await fetchFromServer(url, path, request);
    const body: unknown = await response.json().catch(() => null);
    const parsed = reply.safeParse(body);
    if (response.ok && parsed.success) return parsed.data;
    if (!RETRYABLE.includes(response.status) || attempt === MOST_ATTEMPTS) throw refusalBy(url, response.status, body);
    await sleep(1000 * Math.min(Number(response.headers.get("retry-after")) || 1, 30));
  }
}

/** One request with the --token, for a body or a reply that is a stream. The status is the caller's to check. */
export const fetchFromServer = (url: string, path: string, request: RequestInit = {}): Promise<Response> =>
  fetch(url + path, withToken(request)).catch((error: unknown) => {
    const cause = error instanceof Error ? (error.cause ?? error) : error;
    const reason = codeOf(cause) ?? messageOf(cause);
    const advice = /CERT|VERIFY/.test(reason)
      ? "Its certificate must name that host. If a private authority signed it, name that authority's file in NODE_EXTRA_CA_CERTS."
      : 'Start it with "turnscope serve", or give its address with --url.';
    throw new InputError(`Cannot reach Turnscope at ${url} (${reason}). ${advice}`);
  });

/** `body` is the reply's JSON, or null. */
export function refusalBy(url: string, status: number, body: unknown): InputError {
  const reason = failureSchema.safeParse(body).data?.message ?? "it does not answer like Turnscope";
  const advice = status === 401 ? " Give a token with --token or TURNSCOPE_TOKEN." : "";
  return new InputError(`${url} replied ${status}: ${reason}${advice}`);
}
