import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { providerCosts } from "../../lib/cost/cost";
import { NumberHeadings, Panel, Scrolling } from "../ui/panel";
import styles from "./cost.module.css";
import { COST_HEADINGS, CostCells } from "./money";

export const ProvidersPanel = ({ models, currency }: ReplyOf<"cost">): ReactNode => (
  <Panel title="By provider" hint="The models above, added up for each provider, to hold against its bill.">
    <Scrolling label="Cost by provider">
      <table className={styles.figures}>
        <thead>
          <tr>
            <th>Provider</th>
            <NumberHeadings titles={COST_HEADINGS} />
          </tr>
        </thead>
        <tbody>
          {providerCosts(models).map(({ provider, cost }) => (
            <tr key={provider ?? ""}>
              <th scope="row">
                <span className={styles.name}>{provider ?? "Not named"}</span>
              </th>
              <CostCells cost={cost} currency={currency} why="not priced" />
            </tr>
          ))}
        </tbody>
      </table>
    </Scrolling>
  </Panel>
);
