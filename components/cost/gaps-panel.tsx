import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { countOf, formatShare } from "../../lib/base/wording";
import { linesToAdd, whyNotPriced } from "../../lib/cost/wording";
import { Code, Panel } from "../ui/panel";
import styles from "./cost.module.css";

/** Why the amounts are lower bounds, and what would complete them. */
export function GapsPanel({ models, hasPrices, turns, pricedTurns, turnsWithoutUsage }: ReplyOf<"cost">): ReactNode {
  if (pricedTurns === turns) return null;
  const lines = linesToAdd(models, hasPrices);
  const reasons = new Set([
    ...models.flatMap((row) => ((hasPrices || row.model === null) && whyNotPriced(row)) || []),
    ...(turnsWithoutUsage > 0 ? [`${countOf(turnsWithoutUsage, "turn")} reported no request.`] : []),
  ]);
  return (
    <div id="not-priced">
      <Panel
        title={hasPrices ? "What is not priced" : "Add your prices"}
        about={
          hasPrices
            ? `${formatShare(pricedTurns / turns)} of turns are fully priced. The requests below are not free, but no amount includes them, so those marked ≥ are lower bounds.`
            : "Prices apply to the turns already stored, with no rebuild."
        }
      >
        <div className="columns">
          <div className="stack">
            {reasons.size > 0 && (
              <ul className={styles.gaps}>
                {[...reasons].map((reason) => (
                  <li key={reason}>{reason}</li>
                ))}
              </ul>
            )}
            {lines && (
              <p className="muted">
                Add these lines {hasPrices ? "under the models in" : "to"} <code>turnscope.yaml</code>, put in each{" "}
                <code>PRICE</code>, and restart Turnscope. For a model on your own GPUs, give <code>perGpuHour</code>{" "}
                and <code>requestsPerGpu</code> instead.
              </p>
            )}
          </div>
          {lines && <Code label="Lines to add">{lines}</Code>}
        </div>
      </Panel>
    </div>
  );
}
