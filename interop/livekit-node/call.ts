// What the scripted parts share: whose turn it is, and when they saw things happen (Unix ms).
import { Future } from "@livekit/agents";
import type { Cue, Scenario, TurnScript } from "./scripts.js";

export interface Interval {
  start: number;
  end: number;
}

/** Something that the microphone picked up. */
export interface Sound extends Interval {
  hasWords: boolean;
}

/** An unbroken stretch of audio from the speaker. */
export interface Playback extends Interval {
  isPreamble: boolean;
  stoppedEarly: boolean;
}

/** Something for the agent to say. */
export interface Line {
  turn: Turn;
  text: string;
  isPreamble: boolean;
}

export class Turn {
  readonly cues: Record<Cue, Future> = {
    speech_end: new Future(),
    answer_start: new Future(),
    answer_end: new Future(),
  };
  readonly speech: Sound[] = [];
  readonly playback: Playback[] = [];
  transcribed?: number;
  llm?: Interval;
  tool?: Interval;
  tts?: Interval;

  constructor(readonly script: TurnScript) {}
}

export class Call {
  readonly turns: Turn[];
  readonly sounds: Sound[] = [];
  /** TTS fills its audio with the line's index, so the speaker knows what it plays. */
  readonly lines: Line[] = [];
  current: Turn;

  constructor(scenario: Scenario) {
    this.turns = scenario.turns.map((script) => new Turn(script));
    const [first] = this.turns;
    if (!first) throw new Error("a scenario needs at least one turn");
    this.current = first;
    for (const turn of this.turns) {
      const { preamble, reply } = turn.script;
      if (preamble) this.lines.push({ turn, text: preamble, isPreamble: true });
      this.lines.push({ turn, text: reply, isPreamble: false });
    }
  }

  line(index: number | undefined): Line {
    const line = this.lines[index ?? -1];
    if (!line) throw new Error("the agent said something that is not in the script");
    return line;
  }
}
