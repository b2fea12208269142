// The Python add-on writes the kit's convention from inside Pipecat or LiveKit. Where a call has its spans, they alone are
// read, so a call that also has the framework's gives each turn once.
import { ATTRIBUTE, EVENT, SPAN } from "../../kit/convention";
import { labelAt, numberAt, type Span } from "../spans/span";
import { SpanTree } from "../spans/span-tree";
import { SHORTEST_UTTERANCE_MS, type TimelineTurn } from "../turns/timeline";
import { kit, readKitTurns, wasTakenUp } from "./kit";
import { MISTAKE } from "./kit-mistakes";
import { joinRecommits } from "./recommits";
import type { Source } from "./source";

/** Less than this is within what a busy agent always has. */
const NOTABLE_LAG_MS = 250;

const LAG_WARNINGS = Object.entries({
  [ATTRIBUTE.loopLagMs]: `The agent's event loop was blocked for over ${NOTABLE_LAG_MS} ms in this turn, which delays every stage. Move blocking work off the loop, or give the agent more CPU.`,
  [ATTRIBUTE.inputLagMs]: `The caller's audio reached the agent's voice detector over ${NOTABLE_LAG_MS} ms late in this turn. Check the agent's CPU and the network.`,
});

const NO_SPEECH =
  "The add-on heard no end of speech before this answer: the voice detector missed it, or the input was typed. Use a local VAD, or make it more sensitive.";

export const addOnFor = (framework: string): Source => ({
  ...kit,
  name: framework,
  instrumentation: "add-on",
  recognises: (span) => span.attributes[ATTRIBUTE.framework] === framework && kit.recognises(span),
  keptStrings: [...kit.keptStrings, ATTRIBUTE.framework],
  progressSpanName: SPAN.waiting,
  callOf: (span) => labelAt(span.attributes, ATTRIBUTE.conversationId),
  read: readAddOn,
});

function readAddOn(received: SpanTree): TimelineTurn[] {
  const standIns = findOpenTurns(received);
  const tree = standIns.size > 0 ? new SpanTree([...received.spans, ...standIns.values()], received.whole) : received;
  const turns = readKitTurns(tree, isUtterance);
  for (const turn of turns) {
    const attributes = tree.get(turn.key)?.attributes ?? {};
    for (const [key, warning] of LAG_WARNINGS)
      if ((numberAt(attributes, key) ?? 0) > NOTABLE_LAG_MS) turn.warnings.push(warning);
    if (standIns.has(turn.key) && turn.answered !== false) turn.closedAt = null;
    if (turn.unmeasured !== MISTAKE.noSpeechEnd) continue;
    turn.unmeasured = NO_SPEECH;
    turn.warnings = turn.warnings.map((warning) => (warning === MISTAKE.noSpeechEnd ? NO_SPEECH : warning));
  }
  return joinRecommits(
    turns,
    ({ key }) => tree.get(key)?.events.some(({ name }) => name === EVENT.speechStart) ?? true,
  );
}

/** While a turn hangs, each `voice.waiting` span says what its own span would if it ended then. */
function findOpenTurns(tree: SpanTree): Map<string, Span> {
  const standIns = new Map<string, Span>();
  for (const waiting of tree.named(SPAN.waiting)) {
    const { parentId, events, startUs } = waiting;
    if (parentId === null || tree.get(parentId)) continue;
    const firstUs = Math.min(startUs, ...events.map(({ timeUs }) => timeUs));
    standIns.set(parentId, { ...waiting, name: SPAN.turn, spanId: parentId, parentId: null, startUs: firstUs });
  }
  return standIns;
}

/** The add-on sees speech that the framework never took up. That is owed an answer too, unless it was only a sound. */
function isUtterance(turn: TimelineTurn): boolean {
  const { committed, answered, noReplyMeant, speechStart, speechEnd, waits } = turn;
  if (committed !== null || answered !== false || speechStart === null) return wasTakenUp(turn);
  if (noReplyMeant || speechEnd === null) return false;
  return (
    speechEnd - speechStart >= SHORTEST_UTTERANCE_MS || waits.some(({ abandoned, failed }) => failed || !abandoned)
  );
}
