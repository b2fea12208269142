import { PLATFORMS } from "../platforms";
import type { Span } from "../spans/span";
import { addOnFor } from "./add-on";
import { kit } from "./kit";
import { livekit } from "./livekit";
import { openinference } from "./openinference";
import { pipecat } from "./pipecat";
import { reportsOf } from "./platform-report";
import { recording } from "./recording";
import type { Source } from "./source";

/** A trace with spans of several sources is read by the first. */
export const SOURCES: readonly Source[] = [
  addOnFor("pipecat"),
  addOnFor("livekit"),
  pipecat,
  livekit,
  kit,
  openinference,
  ...PLATFORMS.map(reportsOf),
  recording,
];

export const sourceOf = (span: Span): Source | undefined => SOURCES.find((source) => source.recognises(span));

export const LATE_SOURCES = SOURCES.filter(({ comesAfterCall }) => comesAfterCall).map(({ name }) => name);
