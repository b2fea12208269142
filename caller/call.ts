import { ActivityDetector } from "./activity";
import { type Recording, toMs } from "./audio";
import { type LateFrame, Line, type LineOptions } from "./line";
import type { PlayedStep, Script, Step } from "./script";
import { LineError } from "./socket";
import { makeNoise, synthesise } from "./speech";

/** The caller takes its turn after this much silence. */
const QUIET_MS = 1200;
const PATIENCE_MS = 10_000;
const KEY_INTERVAL_MS = 200;
/** An agent that never stops talking does not hold the caller for ever. */
const LONGEST_ANSWER_MS = 120_000;

export interface CallOptions extends LineOptions, Script {
  /** Called as each step begins, and as each phrase in it does. */
  onStep?: (index: number) => void;
  onPhrase?: (text: string) => void;
}

export interface Call {
  recording: Recording;
  /** Fewer than the script's steps if the agent hung up. */
  played: PlayedStep[];
  lateFrames: LateFrame[];
  keysMs: number[];
  failure?: LineError;
}

type Action = { samples: Int16Array; text?: string } | { pauseMs: number } | { digit: string };

async function prepareActions({ say = [], noiseMs, press = "" }: Step): Promise<Action[]> {
  const actions: Action[] = noiseMs ? [{ samples: makeNoise(noiseMs) }] : [];
  for (const part of [say].flat()) {
    if (typeof part === "string") actions.push({ samples: await synthesise(part), text: part });
    else actions.push(typeof part === "number" ? { pauseMs: part } : { samples: part });
  }
  for (const digit of press) actions.push({ pauseMs: KEY_INTERVAL_MS }, { digit });
  return actions;
}

/** Keeps the line's frames flowing, and notes when the agent speaks. */
class Listener {
  readonly #activity = new ActivityDetector();

  constructor(readonly line: Line) {}

  async waitFor(ms: number): Promise<void> {
    const endMs = this.line.elapsedMs + ms;
    await this.#waitUntil(() => this.line.elapsedMs >= endMs);
  }

  /** Listens to the answer to `step`, until it is time for `next`. Says whether it was answered. */
  async awaitCue({ answers = 1, patienceMs = PATIENCE_MS }: Step, next: Step | undefined): Promise<boolean> {
    const sinceMs = this.line.elapsedMs;
    await this.#waitUntil(() => {
      const nowMs = this.line.elapsedMs;
      const { startsMs, lastHeardMs } = this.#activity.since(sinceMs);
      const silentMs = nowMs - Math.max(sinceMs, lastHeardMs);
      if (nowMs - sinceMs >= patienceMs + LONGEST_ANSWER_MS) return true;
      if (startsMs.length < answers) return silentMs >= Math.max(patienceMs, lastHeardMs > sinceMs ? QUIET_MS : 0);
      if (next?.overAfterMs === undefined) return silentMs >= QUIET_MS;
      return nowMs - (startsMs[answers - 1] ?? sinceMs) >= next.overAfterMs;
    });
    return answers === 0 || this.#activity.since(sinceMs).startsMs.length > 0;
  }

  async #waitUntil(isDone: () => boolean): Promise<void> {
    while (this.line.isOpen && !isDone()) this.#activity.push(await this.line.exchangeFrame());
  }
}

async function perform(action: Action, listener: Listener, onPhrase: CallOptions["onPhrase"]): Promise<void> {
  if ("digit" in action) return listener.line.press(action.digit);
  if ("pauseMs" in action) return listener.waitFor(action.pauseMs);
  if (action.text !== undefined) onPhrase?.(action.text);
  listener.line.say(action.samples);
  await listener.waitFor(toMs(action.samples.length));
}

/** Calls an agent, waits for its greeting, plays the steps in real time and hangs up. Throws if it cannot connect. */
export async function placeCall({ steps, greetingMs, onStep, onPhrase, ...lineOptions }: CallOptions): Promise<Call> {
  // Synthesis would hold up the frames, so it is all done first.
  const prepared: { step: Step; actions: Action[] }[] = [];
  for (const step of steps) prepared.push({ step, actions: await prepareActions(step) });

  const line = await Line.connect(lineOptions);
  const listener = new Listener(line);
  const played: PlayedStep[] = [];
  let wasAnswered = await listener.awaitCue({ patienceMs: greetingMs }, steps[0]);
  for (const [index, { step, actions }] of prepared.entries()) {
    if (!line.isOpen) break;
    const startMs = line.elapsedMs;
    onStep?.(index);
    for (const action of actions) await perform(action, listener, onPhrase);
    played.push({ startMs, endMs: line.elapsedMs });
    wasAnswered = await listener.awaitCue(step, steps[index + 1]);
  }
  // An agent may hang up once it has answered.
  const wasDropped =
    !line.isOpen && !(wasAnswered && (played.length === steps.length || (played.length > 0 && line.wasHungUp)));
  const failure = line.failure ?? (wasDropped ? new LineError("dropped", "The agent dropped the call.") : undefined);
  return { recording: line.hangUp(), played, lateFrames: line.lateFrames, keysMs: line.keysMs, failure };
}
