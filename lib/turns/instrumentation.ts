// Whether a Pipecat or LiveKit turn was timed by its framework's own spans, or by the add-on, which hears the audio.
import type { Turn } from "./turn";

export const FRAMEWORKS = ["pipecat", "livekit"];
export const ADD_ON = "add-on";

/** By the source too, since a turn whose spans expired before there was an add-on does not have the dimension. */
export const isFromFramework = ({
  source,
  dimensions,
  latencyBasis,
}: Pick<Turn, "source" | "dimensions" | "latencyBasis">): boolean =>
  FRAMEWORKS.includes(source) && dimensions.instrumentation !== ADD_ON && latencyBasis !== "recording";
