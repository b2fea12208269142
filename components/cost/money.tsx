// The cells that the cost tables share.
import Link from "next/link";
import type { CSSProperties, ReactNode } from "react";
import { sum } from "../../lib/base/collections";
import { STAGE_LABELS } from "../../lib/base/wording";
import { UNITS, type Cost } from "../../lib/cost/cost";
import { atLeast, formatMoney, UNIT_LABELS } from "../../lib/cost/wording";
import { PROVIDER_STAGES, type ProviderStage } from "../../lib/turns/turn";
import { Tiles } from "../ui/panel";
import { stageColour } from "../ui/stage";
import styles from "./cost.module.css";

export const Unpriced = ({ children = "unpriced" }: { children?: string }): ReactNode => (
  <span className={styles.unpriced}>{children}</span>
);

/** Tiles in which the longest of `values` still fits. */
export const FittedTiles = ({ values, children }: { values: (string | null)[]; children: ReactNode }): ReactNode => (
  <div
    className={styles.fitted}
    style={{ "--longest": Math.max(...values.map((value) => value?.length ?? 0), 8) } as CSSProperties}
  >
    <Tiles>{children}</Tiles>
  </div>
);

export const TurnsLink = ({ href, children }: { href: string; children: string }): ReactNode => (
  <Link href={href} prefetch={false} className={styles.name} title={children}>
    {children}
  </Link>
);

export const COST_HEADINGS = UNITS.map((unit) => UNIT_LABELS[unit]);

/** A cell for each of `COST_HEADINGS`. `why` stands in for them when nothing could be priced. */
export function CostCells({ cost, currency, why }: { cost: Cost; currency: string; why?: string }): ReactNode {
  if (cost.total === null) {
    return (
      <>
        <td className="number">
          <Unpriced>{why}</Unpriced>
        </td>
        <td colSpan={UNITS.length - 1} />
      </>
    );
  }
  return UNITS.map((unit) => {
    const amount = cost[unit];
    return (
      <td key={unit} className="number">
        {amount === null ? (
          <i className="muted">{unit === "perCleanTurn" ? "none clean" : "no length"}</i>
        ) : (
          atLeast(formatMoney(amount, currency), cost.isLowerBound)
        )}
      </td>
    );
  });
}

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
