// Speech that gave no transcript has no span of its own, so a recogniser's outage would otherwise leave no turn.
import { greatest } from "../../base/collections";
import { endMs, startMs, type Span } from "../../spans/span";
import { blankTurn, SHORTEST_UTTERANCE_MS, type Interval, type TimelineTurn, type Wait } from "../../turns/timeline";
import { waitFor } from "../requests";
import { BOUNDARY_SLACK_MS, isFirstTurn, type PipecatCall } from "./call";
import type { Reading } from "./exchange-turn";
import { findEarlierSound } from "./onset";
import { UNMEASURED, WARNING } from "./warnings";

/** A caller who hung up sooner than this after a sound may still have been speaking. */
const SHORTEST_WAIT_BEFORE_HANG_UP_MS = 4000;

export function findUntranscribed(readings: readonly Reading[], call: PipecatCall): Reading[] {
  const found: Reading[] = [];
  const add = (span: Span | undefined, turn: TimelineTurn): void => void found.push({ span, turn, requests: [] });

  readings.forEach(({ span, requests: [first], soundEnd, turn }, position) => {
    // The latency of an idle prompt runs from the end of the sound that opened its turn.
    if (span && !isFirstTurn(span) && (soundEnd ?? 0) - startMs(span) >= SHORTEST_UTTERANCE_MS)
      add(undefined, lostUtterance(span, { from: startMs(span), to: soundEnd ?? 0 }, call));

    const utterance = first?.name === "stt" ? findEarlierSound(first)?.utterance : null;
    const wasShownByPrompt = (readings[position - 1]?.soundEnd ?? -Infinity) >= (utterance?.from ?? Infinity);
    if (first && utterance && !wasShownByPrompt && utterance.to < turn.start) {
      // The transcript's span is the next turn's key, and this one needs its own.
      add(undefined, { ...lostUtterance(first, utterance, call), key: first.spanId.split("").reverse().join("") });
    }
  });

  const lastHeard = greatest(
    readings.flatMap(({ turn }) => (turn.initiator === "user" ? [turn.speechEnd ?? turn.start] : [])),
  );
  const lastTranscript = greatest(call.tree.named("stt").map(endMs));
  const accountedUntil =
    greatest([lastHeard, lastTranscript, ...readings.map(({ soundEnd }) => soundEnd)]) ?? -Infinity;
  const holders = new Set(readings.map(({ span }) => span));
  for (const span of call.turns) {
    const isUnexplained =
      !isFirstTurn(span) && !holders.has(span) && !call.botSpokeIn(span) && !call.realtimeTurnIds.has(span.spanId);
    const waitedMs = (call.endedAt ?? -Infinity) - startMs(span);
    if (
      isUnexplained &&
      startMs(span) > accountedUntil + BOUNDARY_SLACK_MS &&
      waitedMs >= SHORTEST_WAIT_BEFORE_HANG_UP_MS
    )
      add(span, {
        ...blankTurn(span, "user"),
        speechStart: startMs(span),
        closedAt: call.endedAt,
        unmeasured: UNMEASURED.noTranscript,
        waits: [lostRecognition(span, startMs(span), call)],
      });
  }
  return found;
}

const lostRecognition = (evidence: Span, at: number, { tree }: PipecatCall): Wait =>
  waitFor("asr", evidence, tree, { spanId: null, from: at, until: at, end: at, abandoned: true, failed: false });

function lostUtterance(evidence: Span, { from, to }: Interval, call: PipecatCall): TimelineTurn {
  return {
    ...blankTurn(evidence, "user"),
    start: from,
    speechStart: from,
    speechEnd: to,
    closedAt: call.endedAt,
    answered: false,
    waits: [lostRecognition(evidence, to, call)],
    dimensions: { architecture: "cascade" },
    warnings: [WARNING.lostUtterance],
  };
}
