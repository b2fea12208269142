// The bounds that docs/methods/accuracy.md promises, applied to the verdicts on many calls.
import { type Comparison, type Figure, FIGURES, type Verdict } from "./judge";
import type { Instrumentation } from "./saved-call";

interface Bound {
  withinMs: number;
  /** The share of turns that must be within it. */
  share: number;
}

const all = (withinMs: number): Bound => ({ withinMs, share: 1 });
const BOUNDS: Record<Instrumentation, Partial<Record<Figure, Bound>>> = {
  framework: { firstAudio: all(300) },
  "add-on": { latency: { withinMs: 40, share: 0.95 }, stop: all(60), asr: all(30), llm: all(30), tts: all(30) },
};

export interface Scorecard {
  owed: number;
  /** The answers whose latency was held to the recording. */
  timed: number;
  /** Each fault, and each figure outside its bound. */
  misses: string[];
  /** Each promise that does not hold. */
  failures: string[];
  /** The headline figures, as lines of a table. */
  table: string[];
}

const isWithin = ({ expectedMs, foundMs }: Comparison, { withinMs }: Bound): boolean =>
  foundMs !== null && Math.abs(foundMs - expectedMs) <= withinMs;

/** By nearest rank. */
const percentile = (values: number[], share: number): number | undefined =>
  values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];

const formatRow = (name: string, ...cells: (string | number | undefined)[]): string =>
  name.padEnd(12) + cells.map((cell) => String(cell ?? "").padStart(14)).join("");

export function scoreVerdicts(verdicts: Verdict[], kind: Instrumentation): Scorecard {
  const owed = verdicts.filter(({ isOwed }) => isOwed).length;
  const faults = verdicts.flatMap(({ label, faults }) => faults.map((fault) => `${label}: ${fault}`));
  const misses = [...faults];
  const failures = [...faults];
  const table = [
    `${owed} utterances were owed an answer, and ${verdicts.filter(({ isMissing }) => isMissing).length} are missing.`,
    `${verdicts.filter(({ isUnseen }) => isUnseen).length} more left no span.`,
    formatRow("Error (ms)", "reported", "median", "P95 of size", "largest", "within bound"),
  ];

  for (const figure of FIGURES) {
    const compared = verdicts.flatMap(({ label, comparisons }) =>
      comparisons.filter((comparison) => comparison.figure === figure).map((comparison) => ({ label, ...comparison })),
    );
    const bound = BOUNDS[kind][figure];
    const outside = bound ? compared.filter((comparison) => !isWithin(comparison, bound)) : [];
    const within = bound && `${compared.length - outside.length} in ${bound.withinMs} ms`;
    for (const { label, foundMs, expectedMs } of outside) {
      misses.push(`${label}: ${figure} is ${foundMs ?? "not reported"}, and the truth ${expectedMs}`);
    }
    if (bound && compared.length - outside.length < bound.share * compared.length) {
      failures.push(`${figure}: ${outside.length} of ${compared.length} are not within ${bound.withinMs} ms`);
    }
    const errors = compared.flatMap(({ foundMs, expectedMs }) => (foundMs === null ? [] : foundMs - expectedMs));
    const sizes = errors.map(Math.abs);
    const spread = [percentile(errors, 0.5), percentile(sizes, 0.95), percentile(sizes, 1)];
    table.push(formatRow(figure, `${errors.length} of ${compared.length}`, ...spread, within));
  }
  const timed = verdicts.filter(({ comparisons }) => comparisons.some(({ figure }) => figure === "latency")).length;
  return { owed, timed, misses, failures, table };
}

export const formatScorecard = (title: string, { misses, table }: Scorecard): string =>
  [`== ${title}`, ...misses, ...table].join("\n");
