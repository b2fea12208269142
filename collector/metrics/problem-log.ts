import type { Logger } from "pino";
import { Counter, type Registry } from "prom-client";
import type { Connections } from "../../db/clickhouse/connections";
import { insertProblems } from "../../db/spans/problems";
import { messageOf } from "../../lib/base/errors";
import { describeProblem, PROBLEM_REASONS, tally, type Problem, type ProblemReason } from "../../lib/spans/problems";

const FLUSH_MS = 1000;

/** Counts all that is refused or dropped: in /metrics at once, and in the log and storage once a second. */
export class ProblemLog {
  #fresh: Problem[] = [];
  #unsaved: Problem[] = [];
  #flushing: Promise<void> | undefined;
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

  /** What storage does not hold yet, perhaps because storage is the problem. */
  get unsaved(): Problem[] {
    return this.#unsaved;
  }

  count(reason: ProblemReason, spans: number, example: string): void {
    this.#times.inc({ reason });
    this.#spans.inc({ reason }, spans);
    this.#fresh = tally([...this.#fresh, { reason, times: 1, spans, example: example.slice(0, 500) }]);
    this.#flushSoon();
  }

  countUnreadable(traceId: string, error: unknown): void {
    this.count("unreadable_trace", 0, `Trace ${traceId}: ${messageOf(error)}`);
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#timer);
    await this.#flushing;
    await this.#flush();
  }

  #flushSoon(): void {
    if (this.#closed) return;
    this.#timer ??= setTimeout(() => {
      this.#flushing = this.#flush().then(() => {
        this.#timer = undefined;
        if (this.#fresh.length + this.#unsaved.length > 0) this.#flushSoon();
      });
    }, FLUSH_MS);
  }

  async #flush(): Promise<void> {
    for (const problem of this.#fresh) this.log.warn(`${describeProblem(problem)}: ${problem.example}`);
    const problems = tally([...this.#unsaved, ...this.#fresh.splice(0)]);
    this.#unsaved = await insertProblems(this.db, problems, Date.now()).then(
      () => [],
      () => problems,
    );
  }
}
