import type { ReactNode } from "react";
import type { Standing } from "../../lib/api/overview-routes";
import { formatMs } from "../../lib/base/wording";
import { proposedStagesMs, proposedTotalMs } from "../../lib/budget/budget";
import { serviceLabel } from "../../lib/overview/now";
import { useIsAdmin } from "../access/session";
import { fetchApi } from "../hooks/use-api";
import { useChange } from "../hooks/use-change";
import { useView } from "../hooks/use-view";
import { Explain, Failure } from "../ui/panel";
import styles from "./budget.module.css";

/** For a service that has no budget, one from its own turns. */
export function BudgetOffer({ service, latencyMs: { p95 }, origin }: Standing): ReactNode {
  const [view, isAdmin] = [useView(), useIsAdmin()];
  const totalMs = typeof view.budget === "number" ? view.budget : proposedTotalMs(p95 ?? 0);
  const save = useChange(async () => {
    const { summary } = await fetchApi("breakdown", { ...view.filter, service });
    const stagesMs = proposedStagesMs(totalMs, summary.stagesMs);
    await fetchApi("editBudget", { service }, { body: { budget: { totalMs, stagesMs } } });
    view.choose({ budget: null });
  });
  if (origin !== "default" || p95 === null || typeof view.budget === "string") return null;
  return (
    <div role="group" aria-label="Suggested budget" className={`row tight ${styles.offer}`}>
      <span>
        {view.budget ? `Trying ${formatMs(totalMs)}.` : "No budget is set."}{" "}
        <Explain name="Suggested budget">
          The P95 of {serviceLabel(service)} in this range, rounded up. Trying it changes only this view. Setting it
          changes it for everyone, and divides it among the stages by their own P95s.
        </Explain>
      </span>
      {!view.budget && <button onClick={() => view.choose({ budget: totalMs })}>Try {formatMs(totalMs)}</button>}
      {isAdmin && (
        <button
          className="primary"
          disabled={save.isPending}
          onClick={() => save.mutate()}
          aria-label={`Set it to ${formatMs(totalMs)}`}
        >
          Set it
        </button>
      )}
      <Failure what="Not saved" error={save.error} />
    </div>
  );
}
