// A check's verdict for a terminal, and for a pull request.
import { countOf, formatCount, formatMs, formatShare, incompleteCaveat, STAGE_LABELS } from "../../lib/base/wording";
import type { Verdict } from "../../lib/check/check";
import type { Finding, Status } from "../../lib/check/finding";
import type { RunFacts } from "../../lib/check/run";
import { isIncomplete } from "../../lib/overview/coverage";
import { code, plain, type Quote } from "./quote";
import { bold, bullets, table, wrap } from "./text-layout";

const HEADLINES: Record<Status, string> = { pass: "Passed", fail: "Failed", too_few: "Too few measured turns to tell" };
const RESULTS: Record<Status, string> = { pass: "pass", fail: "FAIL", too_few: "too few" };
const HEADER = ["Check", "This run", "Compared with", "Turns", "Result", "Stage"];
const ALIGNMENT = "lrlrll";
const MOST_SERVICES = 5;
const MOST_REASONS = 5;
const LONGEST_REASON = 400;

function cells({ name, label, against, unit, value, reference, turns, status, cause }: Finding): string[] {
  const format = unit === "ms" ? formatMs : formatShare;
  const kind = against === "baseline" ? "baseline" : name === "accuracy" ? "at least" : "at most";
  const shown = value === null && turns > 0 ? "no audio" : format(value);
  const stage = cause?.stage ? STAGE_LABELS[cause.stage] : "";
  return [label, shown, `${kind} ${format(reference)}`, formatCount(turns), RESULTS[status], stage];
}

function describe(title: string, { userTurns, calls, services, simulated }: RunFacts, quote: Quote): string {
  const named = [
    ...services.slice(0, MOST_SERVICES).map((name) => quote(name)),
    ...(services.length > MOST_SERVICES ? ["…"] : []),
  ];
  const of = named.length > 0 ? ` of ${named.join(", ")}` : "";
  return `${title}: ${countOf(userTurns, "user turn")} in ${countOf(calls, "call")}${of}${simulated ? " (simulated)" : ""}.`;
}

/** The first row that decided the verdict leads. The others follow as details. */
function sections(verdict: Verdict, quote: Quote): { lead: string; runs: string; details: string[] } {
  const { status, checks, run, baseline, notes, unmeasured } = verdict;
  const explain = ({ message, cause }: Finding): string => {
    const values = cause?.values?.map(({ name, value }) => quote(`${name}=${value}`)).join(" with ");
    return [message, cause?.text, values && `The likely cause is ${values}.`].filter(Boolean).join(" ");
  };
  const [first, ...others] = checks.filter((check) => check.status === status && status !== "pass");
  const examples = first?.cause?.calls ?? [];
  const passed = baseline
    ? "All limits are met, and nothing is significantly worse than the baseline."
    : "All limits are met.";
  const lead = first ? explain(first) : passed;
  return {
    lead,
    runs: [describe("This run", run, quote), ...(baseline ? [describe("Baseline", baseline, quote)] : [])].join(" "),
    details: [
      ...new Set(others.map(explain).filter((detail) => detail !== lead)),
      ...(status === "fail" && isIncomplete(run.coverage) ? [incompleteCaveat(run.coverage)] : []),
      ...unmeasured
        .slice(0, MOST_REASONS)
        .map(({ text, count }) => `${countOf(count, "turn")} unmeasured: ${quote(text, LONGEST_REASON)}`),
      ...(examples.length > 0 ? [`Calls to look at: ${examples.map((call) => quote(call)).join(", ")}`] : []),
      ...notes,
    ],
  };
}

export function checkTable(verdict: Verdict): string {
  const { lead, runs, details } = sections(verdict, plain);
  return [
    wrap(`${HEADLINES[verdict.status]}. ${lead}`).map(bold),
    table(HEADER, ALIGNMENT, verdict.checks.map(cells)),
    wrap(runs),
    bullets("Details", details),
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

export function checkMarkdown(verdict: Verdict): string {
  const { lead, runs, details } = sections(verdict, code);
  const rule = HEADER.map((_, column) => (ALIGNMENT[column] === "r" ? "--:" : "---"));
  const rows = verdict.checks.map((check) =>
    cells(check).map((cell) => (check.status === "fail" && cell !== "" ? `**${cell}**` : cell)),
  );
  return [
    `### Turnscope check: ${HEADLINES[verdict.status].toLowerCase()}`,
    lead,
    [HEADER, rule, ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n"),
    runs,
    details.map((detail) => `- ${detail}`).join("\n"),
  ]
    .filter((block) => block !== "")
    .join("\n\n");
}
