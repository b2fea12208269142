/** One thing that the caller does, and how it then listens. A step with no sound and no keys stays silent. */
export interface Step {
  /** Samples to play, or words for espeak-ng. In a list, a number is a pause of that many ms. */
  say?: string | (Int16Array | string | number)[];
  /** A burst of noise this long. */
  noiseMs?: number;
  /** Keypad digits. */
  press?: string;
  /** Talks over the agent, this long after its answer to the step before began. Otherwise the step waits for silence. */
  overAfterMs?: number;
  /** How many stretches of the agent's speech to wait for: 2 for a filler and an answer. The default is 1. */
  answers?: number;
  /** How long a silence to bear while waiting for them. The default is 10 s. */
  patienceMs?: number;
}

export interface Script {
  /** How long to wait for the agent to speak first. The default is 10 s. */
  greetingMs?: number;
  steps: Step[];
}

/** When a step was played, in ms since the recording began. */
export interface PlayedStep {
  startMs: number;
  endMs: number;
}
