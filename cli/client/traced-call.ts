import { ROUTES } from "../../lib/api/routes";
import type { Traced } from "../../lib/sources/recording/fit";
import { fetchFromServer, refusalBy } from "./server-client";

/** A call's turns on a server, or none if it has no such call. `mayBeHidden` also takes a token that cannot read for that. */
export async function tracedCall(url: string, conversationId: string, mayBeHidden = false): Promise<Traced[]> {
  const { path, reply } = ROUTES.conversation;
  const response = await fetchFromServer(url, `${path}?${new URLSearchParams({ conversationId }).toString()}`);
  const body: unknown = await response.json().catch(() => null);
  if (response.status === 404 || (mayBeHidden && response.status === 403)) return [];
  const call = reply.safeParse(body);
  if (!call.success) throw refusalBy(url, response.status, body);
  return call.data.turns;
}
