// "Download trace" in Grafana writes OTLP back from the table that it drew, and loses some things on the way.
import { isMessage, messagesIn, type Message } from "../fields";
import { spansIn, unwrapDuration } from "./plain-values";

const GROUPS = "instrumentationLibrarySpans";

/** Tempo's own API has the same keys, but its times are strings. */
export function isGrafanaDownload({ batches }: Message): boolean {
  const [first] = spansIn(batches, GROUPS);
  return typeof first?.startTimeUnixNano === "number";
}

export function convertGrafanaDownload(download: Message): Message {
  // All of a service's spans are put under the scope of its first, which may be a web framework's.
  for (const batch of messagesIn(download.batches, "batches"))
    for (const group of messagesIn(batch[GROUPS], GROUPS)) delete group.instrumentationLibrary;

  for (const span of spansIn(download.batches, GROUPS)) {
    const { startTimeUnixNano: start, endTimeUnixNano: end } = span;
    if (typeof start === "number" && typeof end === "number")
      span.endTimeUnixNano = start + unwrapDuration(end - start);
    for (const event of messagesIn(span.events, "events")) {
      // Older versions keep an event's name among its attributes.
      const named = messagesIn(event.attributes, "attributes").find(({ key }) => key === "message")?.value;
      if (!event.name && isMessage(named)) event.name = named.stringValue;
    }
  }
  return download;
}
