import { z } from "zod";
import { InputError } from "../../lib/base/errors";
import { encodeJson } from "../../lib/otlp/encode";

import type { Span } from "../../lib/spans/span";
import { countOf } from "../../lib/base/wording";
import { DEFAULT_SETTINGS } from "../../lib/settings";
import { turnsBuilt } from "../client/built-turns";
import { postToServer } from "../client/server-client";
import { tracedCall } from "../client/traced-call";
import { listFiles, readSpans } from "../files/otlp-files";
import { sortFiles, spansOfRecordings, type FindCall } from "../files/recordings";
import type { RecordingOptions } from "../options/recording-flags";
import { SpanCensus } from "../output/span-census";
import { createProgress, printable, printableLines } from "../output/terminal";

export interface ImportOptions extends RecordingOptions {
  url: string;
}

const SPANS_PER_REQUEST = 2000;
const RECORDINGS_PER_REQUEST = 50;
const MOST_REQUEST_CHARACTERS = 16_000_000;

const exportReply = z.object({
  partialSuccess: z.object({ rejectedSpans: z.coerce.number(), errorMessage: z.string() }).optional(),
});

export async function importFiles(paths: string[], options: ImportOptions): Promise<void> {
  const { url, conversation } = options;
  const { traces: files, recordings } = await sortFiles(await listFiles(paths));
  const progress = createProgress();
  const notify = (notice: string): void => {
    progress.clear();
    console.error(printable(notice));
  };
  const census = new SpanCensus();
  let [sent, filesRead] = [0, 0];
  let unsent: Span[] = [];

  const send = async (spans: Span[]): Promise<void> => {
    const body = encodeJson(spans);
    if (body.length > MOST_REQUEST_CHARACTERS && spans.length > 1) {
      await send(spans.slice(0, spans.length >> 1));
      return send(spans.slice(spans.length >> 1));
    }
    const { partialSuccess } = await postToServer(url, "/v1/traces", exportReply, {
      body,
      headers: { "content-type": "application/json" },
    });
    if (partialSuccess)
      notify(`The server rejected ${countOf(partialSuccess.rejectedSpans, "span")}: ${partialSuccess.errorMessage}`);
    sent += spans.length - (partialSuccess?.rejectedSpans ?? 0);
    progress.update(`Sent ${countOf(sent, "span")}, ${filesRead} of ${countOf(files.length, "file")} read`);
  };

  try {
    for (const file of files) {
      for await (const spans of readSpans(file, notify)) {
        census.add(spans);

        unsent = unsent.concat(spans);
        while (unsent.length >= SPANS_PER_REQUEST) await send(unsent.splice(0, SPANS_PER_REQUEST));
      }
      filesRead++;
    }
    if (unsent.length > 0) await send(unsent);

    // A recording may be of a call that has only just been sent.
    if (recordings.length > 0 && sent > 0) await turnsBuilt(url);
    const findCall: FindCall = (id) => tracedCall(url, id, conversation === undefined);
    const heard = await spansOfRecordings(recordings, options, {
      thresholds: DEFAULT_SETTINGS.thresholds,
      findCall,
      notify,
    });
    census.add(heard);
    while (heard.length > 0) await send(heard.splice(0, RECORDINGS_PER_REQUEST));
  } catch (error) {
    if (!(error instanceof InputError) || sent === 0) throw error;
    throw new InputError(
      `${error.message}\n${countOf(sent, "span")} had been sent. Importing them again does no harm.`,
    );
  } finally {
    progress.clear();
  }
  if (sent === 0)
    throw new InputError(
      census.total > 0 || files.length === 0 ? "Nothing was imported." : census.explainNoTurns(paths),
    );
  console.log(
    `Imported ${files.length > 0 ? countOf(sent, "span") : `the turns of ${countOf(sent, "recording")}`} into ${url}.`,
  );
  // An engine's spans are worth storing without turns, since they join calls that are there already.
  if (!census.hasVoiceSpans) console.error(printableLines(census.explainNoTurns(paths)));
}
