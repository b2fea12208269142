// The agent's side of a LiveKit trace. A speech is one thing that the agent set out to say, tool steps included:
//   agent_turn (one per step, or one for all steps) > llm_node, function_tool, tts_node, agent_speaking
import { countBefore, greatest, groupBy, isPresent } from "../../base/collections";
import { endMs, endsBeforeItStarts, labelAt, startMs, type Span } from "../../spans/span";
import type { SpanTree } from "../../spans/span-tree";
import { plausibleMs, secondsAsMs } from "../durations";

export interface Speech {
  /** Its first span; for a speech whose agent_turn is still open, that span's first child. */
  first: Span;
  key: string;
  start: number;
  end: number;
  /** Its agent_turn spans. None while it is going on, and none for say() in Node. */
  steps: Span[];
  parts: Span[];
  /** The stretches in which it was heard. */
  audio: Span[];
  /** LiveKit's own figure from the end of speech to the first audio. */
  reportedGapMs: number | null;
  wasHeard: boolean;
  /** Its agent_turn has not arrived, so more may come. */
  isOpen: boolean;
}

const E2E_LATENCY = "lk.e2e_latency";
const STEP_NAMES = ["agent_turn", "assistant_turn", "realtime_assistant_turn"];
const VOICE_NAMES = ["tts_node", "agent_speaking"];
const PART_NAMES = [...VOICE_NAMES, "llm_node", "function_tool", "realtime_inference"];
/** The step after a tool call starts as the one before it ends. */
const STEP_GAP_MS = 1000;
/** A paused say() that resumes does so within LiveKit's false interruption timeout. */
const LONGEST_PAUSE_MS = 5000;
/** Paused audio can come back for an instant just before it is cleared. */
const BLIP_MS = 50;

const isStep = (span: Span): boolean => STEP_NAMES.includes(span.name);
const isGenerating = (part: Span): boolean => !VOICE_NAMES.includes(part.name);
const isInterrupted = (step: Span): boolean => step.attributes["lk.interrupted"] === true;

export function readSpeeches(tree: SpanTree, sounds: Span[]): Speech[] {
  const allParts = tree.named(...PART_NAMES).filter((span) => span.parentId !== null);
  // say() inside a tool speaks for that tool's step.
  const byStep = groupBy(allParts, (part) => tree.closest(part, isStep));
  const speeches = joinSteps(tree.named(...STEP_NAMES)).map((steps) =>
    speechOf(
      steps,
      steps.flatMap((step) => byStep.get(step) ?? []),
      false,
      sounds,
    ),
  );

  for (const [parentId, parts] of groupBy(byStep.get(undefined) ?? [], (part) => part.parentId)) {
    // The session's span comes last, and until then only its user_turns tell it from a step that is still open.
    const isSession = tree.children(parentId ?? "").some(({ name }) => name === "user_turn");
    const isGeneration = !tree.get(parentId) && !isSession && parts.some(isGenerating);
    if (isGeneration) speeches.push(speechOf([], parts, true));
    else speeches.push(...splitSayings(parts).map((saying) => speechOf([], saying, !saying.some(isAudio))));
  }
  return speeches.filter(isPresent).sort((a, b) => a.first.startUs - b.first.startUs);
}

function joinSteps(steps: Span[]): Span[][] {
  const joined: Span[][] = [];
  const latest = new Map<string, Span[]>();
  for (const step of steps) {
    const speechId = labelAt(step.attributes, "lk.speech_id") ?? step.spanId;
    const earlier = latest.get(speechId);
    if (earlier?.some((other) => startMs(step) <= endMs(other) + STEP_GAP_MS)) {
      earlier.push(step);
    } else {
      const speech = [step];
      joined.push(speech);
      latest.set(speechId, speech);
    }
  }
  return joined;
}

/** Node's say() has no agent_turn: all such speech hangs off one parent, and each synthesis starts a new one. */
function splitSayings(parts: Span[]): Span[][] {
  const sayings: Span[][] = [];
  for (const part of parts) {
    const current = sayings.at(-1);
    if (isAudio(part) && current?.some((other) => startMs(part) <= endMs(other) + LONGEST_PAUSE_MS)) current.push(part);
    else sayings.push([part]);
  }
  return sayings;
}

const isAudio = (span: Span): boolean => span.name === "agent_speaking";

function speechOf(steps: Span[], allParts: Span[], isOpen: boolean, sounds: Span[] = []): Speech | null {
  const first = steps[0] ?? allParts[0];
  if (!first) return null;
  const parts = allParts.filter((part) => !wasDiscarded(part, steps));
  const isBlip = (span: Span, position: number): boolean =>
    position > 0 && !endsBeforeItStarts(span) && endMs(span) - startMs(span) < BLIP_MS;
  const isGeneration = steps.length === 0 && allParts.some(isGenerating);
  const timedSteps = steps.filter(
    (step) => E2E_LATENCY in step.attributes && (parts.some(isAudio) || !timesItsCancellation(step, sounds)),
  );
  return {
    first,
    key: (isGeneration ? first.parentId : null) ?? first.spanId,
    start: startMs(first),
    end: greatest([...steps, ...allParts].map(endMs)) ?? startMs(first),
    steps,
    parts,
    audio: parts.filter(isAudio).filter((span, position) => !isBlip(span, position)),
    reportedGapMs: timedSteps.map((step) => plausibleMs(secondsAsMs(step, E2E_LATENCY))).find(isPresent) ?? null,
    wasHeard: parts.some(isAudio) || timedSteps.length > 0,
    isOpen,
  };
}

/** Newer versions keep a discarded preemptive attempt in the step that replaced it, and mark only the moment. */
const wasDiscarded = (part: Span, steps: Span[]): boolean =>
  !isAudio(part) &&
  steps.some((step) =>
    step.events.some((event) => event.name === "preemptive_generation_discarded" && part.startUs < event.timeUs),
  );

export const partsNamed = (speech: Speech, name: string): Span[] => speech.parts.filter((part) => part.name === name);
export const firstAudioOf = (speech: Speech): number | null => (speech.audio[0] ? startMs(speech.audio[0]) : null);
export const ranTool = (speech: Speech): boolean => partsNamed(speech, "function_tool").length > 0;
export const wasInterrupted = (speech: Speech): boolean => speech.steps.some(isInterrupted);

/** Node also times a reply that was held back for the user and then cancelled, up to the moment of the cancel. */
function timesItsCancellation(step: Span, sounds: Span[]): boolean {
  const speechEnd = endMs(step) - (secondsAsMs(step, E2E_LATENCY) ?? 0);
  const sound = sounds[countBefore(sounds, startMs, speechEnd) - 1];
  return isInterrupted(step) && sound !== undefined && Math.abs(endMs(sound) - speechEnd) <= BLIP_MS;
}

export const realtimeRequests = (speech: Speech): Span[] => {
  const inferences = partsNamed(speech, "realtime_inference");
  const isRealtime = (step: Span): boolean =>
    step.name === "realtime_assistant_turn" ||
    Object.keys(step.attributes).some((key) => key.startsWith("lk.realtime_model_metrics"));
  return inferences.length > 0 ? inferences : speech.steps.filter(isRealtime);
};

export const anyWasHeard = (speeches: Speech[]): boolean => speeches.some((speech) => speech.wasHeard);
