import { InputError } from "../../lib/base/errors";
import type { Span } from "../../lib/spans/span";
import { countOf } from "../../lib/base/wording";
import { DEFAULT_SETTINGS } from "../../lib/settings";
import { turnsBuilt } from "../client/built-turns";
import { sendSpans } from "../client/send-spans";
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
    sent += await sendSpans(url, spans, notify);
    progress.update(
      files.length > 0
        ? `Sent ${countOf(sent, "span")}, ${filesRead} of ${countOf(files.length, "file")} read`
        : `Sent ${countOf(sent, "recording")}`,
    );
  };

  try {
    for (const file of files) {
      for await (const spans of readSpans(file, notify, options.service)) {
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
  const what =
    files.length === 0
      ? `the turns of ${countOf(sent, "recording")}`
      : countOf(sent, census.hasOnlyReports ? "call" : "span");
  console.log(`Imported ${what} into ${url}.`);
  // An engine's spans are worth storing without turns, since they join calls that are there already.
  if (!census.hasVoiceSpans) console.error(printableLines(census.explainNoTurns(paths)));
}
