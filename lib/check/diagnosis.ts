// Searches a run that failed on latency for a change or a dimension value behind its slow turns, as a page does.
import { diagnose } from "../changes/current";
import { findChanges } from "../changes/find";
import { tableOfTurns } from "../changes/turn-table";
import { whatHappened } from "../changes/wording";
import type { Verdict } from "./check";
import type { Finding } from "./finding";
import type { Rules } from "./rules";
import type { Run } from "./run";

const isOnLatency = ({ status, unit, name }: Finding): boolean =>
  status === "fail" && unit === "ms" && !name.startsWith("answer");

/** The baseline is left out: everything differs between two runs, from the instance to the hour. */
export async function withDiagnoses(verdict: Verdict, turns: Run, { budget }: Pick<Rules, "budget">): Promise<Verdict> {
  if (!verdict.checks.some(isOnLatency)) return verdict;
  const table = tableOfTurns(turns.filter(({ initiator }) => initiator === "user"));
  const found = await findChanges(table);
  const history = { table, found, rows: table.rows, inRange: found, sampledShare: 1 };
  const checks = verdict.checks.map(async (finding): Promise<Finding> => {
    const { cause, reference, against } = finding;
    if (!isOnLatency(finding) || !cause) return finding;
    const isBad = table.waitMs.map((ms) => (ms === null ? null : Number(ms > (reference ?? 0))));
    const { change, causes = [] } =
      (await diagnose(history, { isBad, budget, fits: () => true, latelyMs: Infinity })) ?? {};
    const isOwn = change && against === "limit";
    const told = isOwn ? { stage: change.stage, text: `In the course of the run: ${whatHappened(change)}` } : {};
    return { ...finding, cause: { ...cause, ...told, ...(causes.length > 0 && { values: causes }) } };
  });
  return { ...verdict, checks: await Promise.all(checks) };
}
