// What each call of a run says.
import { sum } from "../lib/base/collections";
import type { Target } from "../lib/test-calls/target";
import type { Script } from "./script";
import { GREETING_MS, isUserTurn, loadScript } from "./script-file";
import { builtInPath, QUESTIONS, readUtterance } from "./utterance";

/** `check` compares whole calls, so many short ones tell it more than a few long ones. */
const PLAIN_CALL_TURNS = 4;

export const turnsIn = ({ steps }: Script): number => sum(steps.map((step) => Number(isUserTurn(step))));

/** The script up to that many user turns, with the asides that follow the last. It starts over if it is too short. */
export function withTurns(script: Script, turns: number): Script {
  const isWhole = turns === turnsIn(script);
  const steps = Array.from({ length: Math.ceil(turns / turnsIn(script)) }, () => script.steps).flat();
  let seen = 0;
  return isWhole ? script : { ...script, steps: steps.filter((step) => (seen += Number(isUserTurn(step))) <= turns) };
}

export async function plainConversation(): Promise<Script> {
  const questions = await Promise.all(QUESTIONS.map((name) => readUtterance(builtInPath(name))));
  return { greetingMs: GREETING_MS, steps: questions.map((samples) => ({ say: [samples] })) };
}

export interface RunSize {
  /** At once. */
  calls: number;
  /** In all. */
  turns?: number;
  script?: string;
}

/** A script for each call. Without `turns`, each line plays the user's script once, or makes two plain calls. */
export async function planCalls(
  { calls, turns, script: file }: RunSize,
  protocol: Target["protocol"],
): Promise<Script[]> {
  const script = file === undefined ? await plainConversation() : await loadScript(file, protocol);
  const length = file === undefined ? PLAIN_CALL_TURNS : turnsIn(script);
  const total = turns ?? calls * length * (file === undefined ? 2 : 1);
  // Calls are shortened if there would otherwise be too few for the lines.
  const count = Math.max(Math.ceil(total / length), Math.min(calls, total));
  return Array.from({ length: count }, (_, call) => {
    if (file !== undefined && count === Math.ceil(total / length))
      return withTurns(script, Math.min(length, total - call * length));
    const first = file === undefined ? (call * length) % script.steps.length : 0;
    const steps = [...script.steps.slice(first), ...script.steps.slice(0, first)];
    return withTurns({ ...script, steps }, Math.floor(total / count) + Number(call < total % count));
  });
}
