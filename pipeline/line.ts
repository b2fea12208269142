import type { Clock, PlaybackReport } from "@turnscope/kit";

/** What reaches the agent from a caller. */
export interface AgentEnd {
  soundStarted(): void;
  /** `speech` is what a recogniser would make of the sound; it is empty for a cough. */
  soundEnded(speech: string): void;
  played(answerId: number, report: PlaybackReport): void;
  hungUp(): void;
}

/** What reaches a caller from the agent. */
export interface CallerEnd {
  answerStarted(answerId: number): void;
  answerEnded(): void;
}

/** Joins the two ends through a network that takes `delayMs` each way. */
export function line(
  clock: Clock,
  delayMs: number,
  agent: () => AgentEnd,
  caller: () => CallerEnd,
): { toAgent: AgentEnd; toCaller: CallerEnd } {
  const later = (deliver: () => void): void => void clock.after(delayMs, deliver);
  return {
    toAgent: {
      soundStarted: () => later(() => agent().soundStarted()),
      soundEnded: (speech) => later(() => agent().soundEnded(speech)),
      played: (answerId, report) => later(() => agent().played(answerId, report)),
      hungUp: () => later(() => agent().hungUp()),
    },
    toCaller: {
      answerStarted: (answerId) => later(() => caller().answerStarted(answerId)),
      answerEnded: () => later(() => caller().answerEnded()),
    },
  };
}
