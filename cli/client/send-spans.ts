import { z } from "zod";
import { countOf } from "../../lib/base/wording";
import { encodeJson } from "../../lib/otlp/encode";
import type { Span } from "../../lib/spans/span";
import { postToServer } from "./server-client";

const MOST_REQUEST_CHARACTERS = 16_000_000;

const exportReply = z.object({
  partialSuccess: z.object({ rejectedSpans: z.coerce.number(), errorMessage: z.string() }).optional(),
});

/** Gives how many the server took. */
export async function sendSpans(url: string, spans: Span[], notify: (notice: string) => void): Promise<number> {
  const body = encodeJson(spans);
  if (body.length > MOST_REQUEST_CHARACTERS && spans.length > 1) {
    const half = spans.length >> 1;
    return (await sendSpans(url, spans.slice(0, half), notify)) + (await sendSpans(url, spans.slice(half), notify));
  }
  const headers = { "content-type": "application/json" };
  const { partialSuccess } = await postToServer(url, "/v1/traces", exportReply, { body, headers });
  if (partialSuccess)
    notify(`The server rejected ${countOf(partialSuccess.rejectedSpans, "span")}: ${partialSuccess.errorMessage}`);
  return spans.length - (partialSuccess?.rejectedSpans ?? 0);
}
