import { mkdir, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { encodeWav } from "../../caller/audio";
import { failureSpan, type TestCall } from "../../caller/test-call";
import { fileError } from "../../lib/base/file-error";
import { encodeJson } from "../../lib/otlp/encode";
import type { Span } from "../../lib/spans/span";

export const makeFolder = (folder: string): Promise<unknown> =>
  mkdir(folder, { recursive: true }).catch((error: unknown) => Promise.reject(fileError(folder, error)));

export async function saveCall(folder: string, call: TestCall, span: Span): Promise<void> {
  const path = join(folder, call.callSid);
  try {
    // Audio cannot show a failure, and `check` on the folder must count it.
    if (call.failure) await writeFile(`${path}.failure.otlp.json`, encodeJson([failureSpan(call, span)]));
    if (call.played.length === 0) return;
    await writeFile(`${path}.wav`, encodeWav(call.recording));
    // A recording is taken to have ended at its file's date.
    await utimes(`${path}.wav`, new Date(), span.endUs / 1e6);
  } catch (error) {
    throw fileError(folder, error);
  }
}
