// Holds Turnscope's turns against the recordings of `simulate --record`, and against what the callers really did.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gapNear, soundsIn, type Sound } from "./waveform";

interface Act extends Sound {
  kind: "question" | "lead_in" | "nudge" | "nod" | "cough";
}

/** What it came to at the caller's end, and what Turnscope said. */
export type Pair = [truth: string, reported: string];

export interface Proof {
  /** Turnscope's latency, less the gap in the caller's recording. */
  latencyErrorsMs: number[];
  /** Its gap at the agent, less the gap in the recording made there. */
  gapErrorsMs: number[];
  /** Turns with a latency whose answer the caller did not stay to hear. */
  unheard: number;
  /** Utterances that the caller heard answered, and that have no latency. */
  missing: number;
  outcomes: Pair[];
  overlaps: Pair[];
}

const NONE = "none";
/** A turn's time is on the agent's side of the network, so it is matched to the speech that ended just before. */
const [EARLIEST_MS, LATEST_MS] = [-40, 500];

export function prove(folder: string, turns): Proof {
  const proof: Proof = { latencyErrorsMs: [], gapErrorsMs: [], unheard: 0, missing: 0, outcomes: [], overlaps: [] };
  for (const file of readdirSync(folder).filter((name) => name.endsWith(".json"))) {
    const id = file.replace(/\.json$/, "");
    const { startedAt, acts, cutsMs } = JSON.parse(readFileSync(join(folder, file), "utf8"));
    const ofCall = turns
      .filter((turn) => turn.conversationId === id)
      .map((turn) => ({ ...turn, atMs: Date.parse(turn.at) - Date.parse(startedAt) }));
    const atCaller = soundsIn(join(folder, `${id}.wav`));
    const atAgent = soundsIn(join(folder, `${id}.at-agent.wav`));

    for (const turn of ofCall.filter(({ latencyMs }) => latencyMs !== null)) {
      const [heard, sent] = [gapNear(atCaller.channels, turn.atMs), gapNear(atAgent.channels, turn.atMs)];
      if (heard === undefined) proof.unheard++;
      else proof.latencyErrorsMs.push(turn.latencyMs - heard);
      if (sent !== undefined) proof.gapErrorsMs.push(turn.gapMs - sent);
    }
    const call = { acts, cutsMs, agent: atCaller.channels[1], lengthMs: atCaller.lengthMs };
    compareOutcomes(call, ofCall, proof);
    compareOverlaps(call, ofCall, proof);
  }
  return proof;
}

interface Call {
  acts: Act[];
  cutsMs: number[];
  agent: Sound[];
  lengthMs: number;
}

const isSpeech = ({ kind }: Act) => kind !== "nod" && kind !== "cough";

function compareOutcomes(call: Call, turns, proof: Proof) {
  const unmatched = new Set(turns.filter((turn) => turn.initiator === "user"));
  const utterances = call.acts.filter(isSpeech);
  for (const [index, act] of utterances.entries()) {
    const turn = [...unmatched].find(({ atMs }) => atMs > act.untilMs + EARLIEST_MS && atMs < act.untilMs + LATEST_MS);
    unmatched.delete(turn);
    const truth = outcomeOf(act, utterances[index + 1], call);
    if (truth !== NONE && truth !== "unanswered" && (turn?.latencyMs ?? null) === null) proof.missing++;
    if (truth !== NONE || turn?.outcome) proof.outcomes.push([truth, turn?.outcome ?? NONE]);
  }
  for (const turn of unmatched) if (turn.outcome) proof.outcomes.push([NONE, turn.outcome]);
}

/** By what the caller meant, where Turnscope has only timing: it knows which sentences were unfinished. */
function outcomeOf(act: Act, next: Act | undefined, { agent, acts, lengthMs }: Call): string {
  const answer = agent.filter(({ fromMs }) => fromMs > act.untilMs && fromMs < (next?.untilMs ?? Infinity));
  const spokeAgainMs = next?.fromMs ?? lengthMs;
  if (answer.length === 0) return act.kind !== "lead_in" && spokeAgainMs - act.untilMs > 2000 ? "unanswered" : NONE;
  if (act.kind === "lead_in") return "cut_off";
  if (next && next.fromMs < answer[0].fromMs + 300) return "collision";

  const causedByCaller = (ms: number) => acts.some((sound) => sound.fromMs < ms && ms < sound.untilMs + 500);
  const stallsMs = answer
    .filter(({ untilMs }) => !causedByCaller(untilMs))
    .map((sound) => {
      const resumedMs = answer[answer.indexOf(sound) + 1]?.fromMs ?? (next?.kind === "nudge" ? next.fromMs : 0);
      return Math.min(resumedMs, spokeAgainMs) - sound.untilMs;
    });
  return Math.max(answer[0].fromMs - act.untilMs, ...stallsMs) > 2000 ? "dead_air" : "clean";
}

function compareOverlaps(call: Call, turns, proof: Proof) {
  const answered = turns.filter((turn) => turn.answered);
  for (const [index, turn] of answered.entries()) {
    const untilMs = answered[index + 1]?.atMs ?? Infinity;
    const reported: string[] = turn.overlaps.map(({ kind }) => kind);
    const truths = call.acts
      .filter(({ fromMs }) => fromMs > turn.atMs && fromMs < untilMs)
      .map((act) => overlapOf(act, call))
      .filter((kind) => kind !== NONE);
    const differing = truths.filter((truth) => {
      if (!reported.includes(truth)) return true;
      proof.overlaps.push([truth, reported.splice(reported.indexOf(truth), 1)[0]]);
    });
    while (differing.length > 0 || reported.length > 0)
      proof.overlaps.push([differing.shift() ?? NONE, reported.shift() ?? NONE]);
  }
}

function overlapOf(act: Act, { agent, cutsMs }: Call): string {
  const playing = agent.find(({ fromMs, untilMs }) => fromMs <= act.fromMs && act.fromMs < untilMs);
  if (!playing) return NONE;
  const wasCut = cutsMs.some((ms) => ms > act.fromMs && Math.abs(ms - playing.untilMs) < 300);
  if (wasCut && playing.untilMs < act.untilMs + 600) return isSpeech(act) ? "barge_in" : "false_barge_in";
  if (playing.untilMs < Math.min(act.untilMs, act.fromMs + 600)) return NONE;
  return act.untilMs - act.fromMs >= 600 ? "missed" : "backchannel";
}

export const shareWithin = (errorsMs: number[], limitMs: number) =>
  errorsMs.filter((ms) => Math.abs(ms) <= limitMs).length / errorsMs.length;

export const agreement = (pairs: Pair[]) => pairs.filter(([truth, said]) => truth === said).length / pairs.length;

/** How often each pair occurs, keyed as "truth → reported". */
export function tallyOf(pairs: Pair[]) {
  const tally: Record<string, number> = {};
  for (const pair of pairs.map((names) => names.join(" → ")).sort()) tally[pair] = (tally[pair] ?? 0) + 1;
  return tally;
}
