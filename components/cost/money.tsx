// The cells that the cost tables share.
import type { ReactNode } from "react";
import { sum } from "../../lib/base/collections";
import { STAGE_LABELS } from "../../lib/base/wording";
import { UNITS, type Cost } from "../../lib/cost/cost";
import { atLeast, formatMoney, UNIT_LABELS } from "../../lib/cost/wording";
import { PROVIDER_STAGES, type ProviderStage } from "../../lib/turns/turn";
import { stageColour } from "../ui/stage";
import { Across, type Column } from "../ui/table";
import { Badge } from "../ui/verdict";
import styles from "./cost.module.css";

export const Unpriced = ({ children = "unpriced" }: { children?: string }): ReactNode => (
  <Badge tone="caution">{children}</Badge>
);

/** A column for each unit. A row's `why` stands in for them when nothing of it could be priced. */
export const costColumns = (currency: string): Column<{ cost: Cost; why?: string }>[] =>
  UNITS.map((unit) => ({
    title: UNIT_LABELS[unit],
    kind: "number",
    cell({ cost, why }) {
      const amount = cost[unit];
      if (cost.total === null) return new Across(UNITS.length, <Unpriced>{why}</Unpriced>);
      if (amount === null) return <span className="muted">{unit === "perCleanTurn" ? "none clean" : "no length"}</span>;
      return atLeast(formatMoney(amount, currency), cost.isLowerBound);
    },
  }));

interface SplitBarProps {
  amounts: Partial<Record<ProviderStage, number | null>>;
  /** The amount that the full width stands for. */
  scale: number;
  currency: string;
}

export function SplitBar({ amounts, scale, currency }: SplitBarProps): ReactNode {
  const parts = PROVIDER_STAGES.map((stage) => ({ stage, amount: amounts[stage] ?? 0 })).filter(
    ({ amount }) => amount > 0,
  );
  const total = sum(parts.map(({ amount }) => amount));
  if (total === 0 || scale === 0) return null;
  const label = parts.map(({ stage, amount }) => `${STAGE_LABELS[stage]} ${formatMoney(amount, currency)}`).join(", ");
  return (
    <div
      role="img"
      aria-label={label}
      title={label}
      className={styles.split}
      style={{ width: `${Math.min((100 * total) / scale, 100)}%` }}
    >
      {parts.map(({ stage, amount }) => (
        <span key={stage} style={{ flexGrow: amount / total, background: stageColour(stage) }} />
      ))}
    </div>
  );
}
