import { isAudible, type Recording, toMs } from "./audio";
import type { PlayedStep, Step } from "./script";
import { makeNoise, synthesise } from "./speech";
import { type LateFrame, type LineOptions, TwilioLine } from "./twilio-line";

/** A silence this long ends a stretch of the agent's speech. */
export const STRETCH_GAP_MS = 600;
/** The caller takes its turn after this much silence. */
const QUIET_MS = 1200;
const PATIENCE_MS = 10_000;
const KEY_INTERVAL_MS = 200;
/** An agent that never stops talking does not hold the caller for ever. */
const LONGEST_ANSWER_MS = 120_000;

export interface CallOptions extends LineOptions {
  steps: Step[];
  /** Called as each step begins, and as each phrase in it does. */
  onStep?: (index: number) => void;
  onPhrase?: (text: string) => void;
}

export interface Call {
  recording: Recording;
  /** Fewer than the script's steps if the agent hung up. */
  played: PlayedStep[];
  lateFrames: LateFrame[];
}

type Action = { samples: Int16Array; text?: string } | { pauseMs: number } | { digit: string };

async function prepareActions({ say = [], noiseMs, press = "" }: Step): Promise<Action[]> {
  const actions: Action[] = noiseMs ? [{ samples: makeNoise(noiseMs) }] : [];
  for (const part of [say].flat()) {
    actions.push(typeof part === "number" ? { pauseMs: part } : { samples: await synthesise(part), text: part });
  }
  for (const digit of press) actions.push({ pauseMs: KEY_INTERVAL_MS }, { digit });
  return actions;
}

/** Keeps the line's frames flowing, and notes when the agent speaks. */
class Listener {
  readonly #stretchStartsMs: number[] = [];
  #lastHeardMs = -Infinity;

  constructor(readonly line: TwilioLine) {}

  async waitFor(ms: number): Promise<void> {
    const endMs = this.line.elapsedMs + ms;
    await this.#waitUntil(() => this.line.elapsedMs >= endMs);
  }

  /** Listens to the answer to `step`, until it is time for `next`. */
  async awaitCue({ answers = 1, patienceMs = PATIENCE_MS }: Step, next: Step | undefined): Promise<void> {
    const sinceMs = this.line.elapsedMs;
    await this.#waitUntil(() => {
      const nowMs = this.line.elapsedMs;
      const starts = this.#stretchStartsMs.filter((startMs) => startMs >= sinceMs);
      const silentMs = nowMs - Math.max(sinceMs, this.#lastHeardMs);
      if (silentMs >= patienceMs || nowMs - sinceMs >= patienceMs + LONGEST_ANSWER_MS) return true;
      if (starts.length < answers) return false;
      if (next?.overAfterMs === undefined) return silentMs >= QUIET_MS;
      return nowMs - (starts[answers - 1] ?? sinceMs) >= next.overAfterMs;
    });
  }

  async #waitUntil(isDone: () => boolean): Promise<void> {
    while (this.line.isOpen && !isDone()) {
      if (!(await this.line.exchangeFrame()).some(isAudible)) continue;
      if (this.line.elapsedMs - this.#lastHeardMs > STRETCH_GAP_MS) this.#stretchStartsMs.push(this.line.elapsedMs);
      this.#lastHeardMs = this.line.elapsedMs;
    }
  }
}

async function perform(action: Action, listener: Listener, onPhrase: CallOptions["onPhrase"]): Promise<void> {
  if ("digit" in action) return listener.line.press(action.digit);
  if ("pauseMs" in action) return listener.waitFor(action.pauseMs);
  if (action.text !== undefined) onPhrase?.(action.text);
  listener.line.say(action.samples);
  await listener.waitFor(toMs(action.samples.length));
}

/** Calls an agent, waits for its greeting, plays the steps in real time and hangs up. */
export async function placeCall({ steps, onStep, onPhrase, ...lineOptions }: CallOptions): Promise<Call> {
  // Synthesis would hold up the frames, so it is all done first.
  const prepared: { step: Step; actions: Action[] }[] = [];
  for (const step of steps) prepared.push({ step, actions: await prepareActions(step) });

  const line = await TwilioLine.connect(lineOptions);
  const listener = new Listener(line);
  const played: PlayedStep[] = [];
  try {
    await listener.awaitCue({}, steps[0]);
    for (const [index, { step, actions }] of prepared.entries()) {
      if (!line.isOpen) break;
      const startMs = line.elapsedMs;
      onStep?.(index);
      for (const action of actions) await perform(action, listener, onPhrase);
      played.push({ startMs, endMs: line.elapsedMs });
      await listener.awaitCue(step, steps[index + 1]);
    }
  } catch (error) {
    line.hangUp();
    throw error;
  }
  return { recording: line.hangUp(), played, lateFrames: line.lateFrames };
}
