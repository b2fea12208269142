import { countByText } from "../base/collections";
import { formatMs, FRAMEWORK_CAVEAT, unmeasuredShare } from "../base/wording";
import { isIncomplete } from "../overview/coverage";
import { isFromFramework } from "../turns/instrumentation";
import { compareRuns, unseenRiseMs } from "./baseline";
import type { Finding, Status } from "./finding";
import { checkAccuracy, checkOutage, checkP99 } from "./limits";
import type { Rules } from "./rules";
import { factsOf, type CheckedTurn, type Run, type RunFacts } from "./run";

/** Runs whose shares of client reports differ by more than this did not measure the same thing. */
const LIKE_BASES = 0.2;

export interface Verdict {
  status: Status;
  run: RunFacts;
  baseline: RunFacts | null;
  checks: Finding[];
  /** Sentences with no text from spans. */
  notes: string[];
  /** Why turns of the run are unmeasured, commonest first. From a saved run, this is text of that file. */
  unmeasured: { text: string; count: number }[];
}

const userTurns = (turns: Run): Run => turns.filter((turn) => turn.initiator === "user");

function clientShare(run: Run): number {
  const measured = run.filter((turn) => turn.latencyMs !== null);
  return measured.filter((turn) => turn.latencyBasis !== "server").length / measured.length;
}

function atTheAgent(turn: CheckedTurn): CheckedTurn {
  const outsideMs = (turn.stagesMs.transport ?? 0) + (turn.stagesMs.playout ?? 0);
  const inside = (ms: number | null): number | null => (ms === null ? null : ms - outsideMs);
  const stagesMs = { ...turn.stagesMs, transport: null, playout: null };
  return { ...turn, latencyMs: inside(turn.latencyMs), answerMs: inside(turn.answerMs), stagesMs };
}

const frameworkShare = (run: Run): number => run.filter(isFromFramework).length / run.length;

/** The unmeasured turns may be the slowest, so nothing passes on the rest. What fails on them still fails. */
function withholdPass(finding: Finding, run: RunFacts, baseline: RunFacts | null): Finding {
  const incomplete = [run, finding.against === "baseline" ? baseline : null].find(
    (facts) => facts && isIncomplete(facts.coverage),
  );
  if (!incomplete || finding.status === "fail") return finding;
  const where = incomplete === run ? "this run" : "the baseline";
  const message = `In ${where}, ${unmeasuredShare(incomplete.coverage)} could not be measured, so the rest may not be representative.`;
  return { ...finding, status: "too_few", message };
}

export function checkRun(turns: Run, rules: Rules): Verdict {
  const { p99Ms, minAccuracy, budget } = rules;
  const run = userTurns(turns);
  const baseline = rules.baseline && userTurns(rules.baseline);
  const facts = { run: factsOf(run), baseline: baseline ? factsOf(baseline) : null };
  const findings = [
    ...(p99Ms === undefined ? [] : [checkP99(run, p99Ms, budget)]),
    ...(minAccuracy === undefined ? [] : [checkAccuracy(run, minAccuracy, budget)]),
    checkOutage(run, rules.maxNoAudio),
  ];
  const notes: string[] = [];
  if (facts.run.services.length > 1)
    notes.push(
      "Several services are checked as one, so a problem in a small one can go unnoticed. Pick one with --filter service=NAME.",
    );
  if (p99Ms !== undefined && clientShare(run) < 0.5)
    notes.push("Latency is measured at the agent, without the network and playout: callers wait longer than shown.");
  if (p99Ms !== undefined && run.some(isFromFramework)) notes.push(FRAMEWORK_CAVEAT);

  if (baseline) {
    const isUnlike = Math.abs(clientShare(run) - clientShare(baseline)) > LIKE_BASES;
    const [before, after] = isUnlike ? [baseline.map(atTheAgent), run.map(atTheAgent)] : [baseline, run];
    const compared = compareRuns(before, after, rules.toleranceMs, budget);
    findings.push(...compared);
    if (isUnlike) notes.push("One run has more client reports than the other, so both are compared at the agent.");
    if (Math.abs(frameworkShare(run) - frameworkShare(baseline)) > LIKE_BASES)
      notes.push(
        "One run has more turns timed by the framework's own spans, which understate latency. Save a new baseline.",
      );
    const unseenMs = compared.every(({ status }) => status === "pass") ? unseenRiseMs(before, after) : null;
    if (unseenMs !== null && unseenMs > rules.toleranceMs)
      notes.push(
        `Mean latency could still be up to ${formatMs(unseenMs)} worse. More calls would narrow the confidence interval.`,
      );
  }
  const checks = findings.map((finding) => withholdPass(finding, facts.run, facts.baseline));
  const status = (["fail", "too_few"] as const).find((worst) => checks.some((check) => check.status === worst));
  const unmeasured = countByText(run.flatMap((turn) => turn.unmeasured ?? []));
  return { status: status ?? "pass", ...facts, checks, notes, unmeasured };
}
