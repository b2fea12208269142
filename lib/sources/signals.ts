// What a service's spans tell, what they leave out, and how to get the rest.
import { PLATFORM_TYPES } from "../platforms";

export const SIGNALS = [
  "latency",
  "client",
  "endpointing",
  "asr",
  "llm",
  "tts",
  "queue",
  "bargeIns",
  "otherOverlaps",
  "version",
] as const;
export type Signal = (typeof SIGNALS)[number];

/** Some turns always lack a figure, as when a caller hangs up. Below this share, the set-up is at fault. */
const ENOUGH_COVERAGE = 0.9;

interface Advice {
  label: string;
  /** What the turns are counted among. */
  among: string;
  /** By source. `other` stands for the rest. */
  fix: Record<string, string> & { other: string };
}

const MEASURED = "measured turns";
const CASCADE = "measured cascade turns";
const HEARD: Signal[] = ["client", "bargeIns", "otherOverlaps"];
const NOT_IN_SPANS = "This source's spans do not show it.";

const providerTime = (label: string, stage: string): Advice => ({
  label,
  among: stage === "llm" ? MEASURED : CASCADE,
  fix: {
    kit: `Wrap the request in turn.${stage}().`,
    pipecat: "Set enable_metrics=True, turn report_only_initial_ttfb off, and use Pipecat 1.2 or later.",
    other: "Upgrade LiveKit Agents. In Node, call provider.register().",
  },
});

export const ADVICE: Record<Signal, Advice> = {
  latency: {
    label: "Latency",
    among: "utterances with audio",
    fix: { other: "The reasons above say what to change." },
  },
  client: {
    label: "Latency at the client, or as recorded",
    among: MEASURED,
    fix: {
      kit: "Measure with @turnscope/kit/browser, and pass its reports to call.clientReport(). Until then, callers wait longer than shown.",
      other: `${NOT_IN_SPANS} Callers wait longer than shown.`,
    },
  },
  endpointing: {
    label: "Endpointing",
    among: MEASURED,
    fix: {
      kit: "Call turn.committed() when the agent decides that the user has finished.",
      pipecat: "Set enable_metrics=True.",
      other: "Use local turn detection.",
    },
  },
  asr: providerTime("ASR time", "asr"),
  llm: providerTime("LLM time", "llm"),
  tts: providerTime("TTS time", "tts"),
  queue: {
    label: "Queue time",
    among: MEASURED,
    fix: {
      kit: "Send stage.headers() to vLLM or SGLang and export their spans here, or pass queueMs to stage.usage(). Hosted APIs report no queue.",
      other: "Pass traceparent to vLLM or SGLang, and export their spans here. Hosted APIs report no queue.",
    },
  },
  bargeIns: {
    label: "Barge-ins",
    among: "answers",
    fix: { kit: "Record them with turn.overlap().", other: "The spans of these answers' audio did not arrive." },
  },
  otherOverlaps: {
    label: "False and missed barge-ins",
    among: "answers",
    fix: {
      kit: "Record every sound over an answer with turn.overlap(), and its words. An adapter needs the user's audio and transcripts.",
      other: `${NOT_IN_SPANS} The Python add-on records them.`,
    },
  },
  version: {
    label: "Release",
    among: "turns",
    fix: { other: "Set service.version on the resource, so that releases can be marked and compared." },
  },
};

export const fixFor = (signal: Signal, source: string): string => {
  const { fix } = ADVICE[signal];
  if (PLATFORM_TYPES.includes(source) && signal !== "latency")
    return `The platform's reports do not give it for these turns.${HEARD.includes(signal) ? " Where it has stereo recordings, set recordingHosts." : ""}`;
  if (source === "recording") return "A recording does not show it. Trace the agent, and import with --conversation.";
  return (Object.hasOwn(fix, source) ? fix[source] : undefined) ?? fix.other;
};

export const isMissing = ({ reported, of }: { reported: number; of: number }): boolean =>
  reported < of * ENOUGH_COVERAGE;
