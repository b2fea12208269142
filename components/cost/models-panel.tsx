import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { formatShare } from "../../lib/base/wording";
import type { Cost, ModelCost } from "../../lib/cost/cost";
import { modelName, shareOf } from "../../lib/cost/wording";
import { PROVIDER_STAGES, type ProviderStage } from "../../lib/turns/turn";
import { useView } from "../hooks/use-view";
import { NumberHeadings, Panel, Scrolling } from "../ui/panel";
import { StageName } from "../ui/stage";
import styles from "./cost.module.css";
import { COST_HEADINGS, CostCells, SplitBar, TurnsLink } from "./money";

export const keyOf = ({ stage, provider, model }: ModelCost): string => JSON.stringify([stage, provider, model]);

/** A stage's models, the dearest first. */
export const modelsOf = (models: ModelCost[], stage: ProviderStage): ModelCost[] =>
  models.filter((row) => row.stage === stage).sort((a, b) => (b.cost.total ?? -1) - (a.cost.total ?? -1));

export function ModelLink({ row }: { row: ModelCost }): ReactNode {
  const { stage, model, provider } = row;
  const href = useView().turnsLink({ [`${stage}Model`]: model ?? "", [`${stage}Provider`]: provider ?? "" });
  return (
    <>
      <TurnsLink href={href}>{modelName(row)}</TurnsLink>{" "}
      <span className={`${styles.detail} ${styles.name}`}>{provider}</span>
    </>
  );
}

export function ModelsPanel({ cost, stages, models, currency }: ReplyOf<"cost">): ReactNode {
  const share = (part: Cost, stage?: ProviderStage): ReactNode => {
    const fraction = shareOf(part, cost);
    return (
      <>
        <td className={`number ${styles.shareCell}`}>{fraction !== null && formatShare(fraction)}</td>
        <td className={styles.barCell}>
          {stage && <SplitBar amounts={{ [stage]: part.total }} scale={cost.total ?? 0} currency={currency} />}
        </td>
      </>
    );
  };
  const whyOf = (rows: ModelCost[]): string => (rows.every(({ price }) => price) ? "usage not reported" : "unpriced");
  return (
    <Panel
      title="By stage and model"
      hint="Unit costs are over all turns, so the rows add up. A model leads to the turns that it answered."
    >
      <Scrolling label="Cost by stage and model">
        <table className={styles.figures}>
          <thead>
            <tr>
              <th>Stage, model and provider</th>
              <NumberHeadings titles={COST_HEADINGS} />
              <th colSpan={2} className={styles.shareCell}>
                {cost.isLowerBound ? "Share of what is priced" : "Share"}
              </th>
            </tr>
          </thead>
          {PROVIDER_STAGES.map((stage) => {
            const [part, rows] = [stages[stage], modelsOf(models, stage)];
            return (
              part && (
                <tbody key={stage}>
                  <tr className={styles.stageRow}>
                    <th scope="row">
                      <StageName stage={stage} />
                    </th>
                    <CostCells cost={part} currency={currency} why={whyOf(rows)} />
                    {share(part, stage)}
                  </tr>
                  {rows.map((row) => (
                    <tr key={keyOf(row)} className={`muted ${styles.modelRow}`}>
                      <th scope="row">
                        <ModelLink row={row} />
                      </th>
                      <CostCells cost={row.cost} currency={currency} why={whyOf([row])} />
                      {share(row.cost)}
                    </tr>
                  ))}
                </tbody>
              )
            );
          })}
          <tfoot>
            <tr>
              <th scope="row">All stages</th>
              <CostCells cost={cost} currency={currency} />
              <td colSpan={2} />
            </tr>
          </tfoot>
        </table>
      </Scrolling>
    </Panel>
  );
}
