import { z } from "zod";
import { InputError } from "../../lib/base/errors";
import { encodeJson } from "../../lib/otlp/encode";
import type { Span } from "../../lib/spans/span";
import { postToServer } from "../client/server-client";

const exportReply = z.object({ partialSuccess: z.object({ errorMessage: z.string() }).optional() });

export async function sendSpans(url: string, spans: Span[]): Promise<void> {
  const request = { body: encodeJson(spans), headers: { "content-type": "application/json" } };
  const { partialSuccess } = await postToServer(url, "/v1/traces", exportReply, request);
  if (partialSuccess) throw new InputError(`${url} did not take a call as it was: ${partialSuccess.errorMessage}`);
}
