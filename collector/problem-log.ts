import type { Logger } from "pino";
import { Counter, type Registry } from "prom-client";
import type { Connections } from "../db/connections";
import { insertProblems } from "../db/problems";
import { describeProblem, PROBLEM_REASONS, type Problem, type ProblemReason } from "../lib/problems";

const FLUSH_MS = 1000;

/** Counts all that is refused or dropped: in /metrics at once, and in the log and storage once a second. */
export class ProblemLog {
  #unsaved = new Map<ProblemReason, Problem>();
  #timer: NodeJS.Timeout | undefined;
  #closed = false;
  readonly #times: Counter<"reason">;
  readonly #spans: Counter<"reason">;

  constructor(
    private readonly db: Connections,
    private readonly log: Logger,
    registry: Registry,
  ) {
    const labelled = { labelNames: ["reason"] as const, registers: [registry] };
    this.#times = new Counter({
      name: "turnscope_problems_total",
      help: "Requests refused in whole or part, and traces that could not be read.",
      ...labelled,
    });
    this.#spans = new Counter({
      name: "turnscope_spans_refused_total",
      help: "Spans rejected, or sent back to be retried.",
      ...labelled,
    });
    for (const reason of PROBLEM_REASONS) [this.#times, this.#spans].forEach((counter) => counter.inc({ reason }, 0));
  }

  count(reason: ProblemReason, spans: number, example: string): void {
    this.#times.inc({ reason });
    this.#spans.inc({ reason }, spans);
    this.#remember({ reason, times: 1, spans, example: example.slice(0, 500) });
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.flush();
  }

  async flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const problems = [...this.#unsaved.values()];
    this.#unsaved = new Map();
    for (const problem of problems) this.log.warn(`${describeProblem(problem)}: ${problem.example}`);
    // Storage itself may be the problem; then the tally waits for it.
    await insertProblems(this.db, problems, Date.now()).catch(() =>
      problems.forEach((problem) => this.#remember(problem)),
    );
  }

  #remember(problem: Problem): void {
    const { times = 0, spans = 0 } = this.#unsaved.get(problem.reason) ?? {};
    this.#unsaved.set(problem.reason, { ...problem, times: times + problem.times, spans: spans + problem.spans });
    if (!this.#closed) this.#timer ??= setTimeout(() => void this.flush(), FLUSH_MS);
  }
}
