import type { ReactNode } from "react";
import { sum } from "../lib/collections";
import { STAGES, type Stage } from "../lib/turn";
import { formatMs, STAGE_LABELS } from "../lib/wording";
import styles from "./stage.module.css";

export const stageColour = (stage: Stage): string => `var(--stage-${stage})`;

export const ColouredName = ({ colour, children }: { colour: string; children: string }): ReactNode => (
  <span className={styles.name}>
    <span className={styles.swatch} style={{ background: colour }} />
    {children}
  </span>
);

export const StageName = ({ stage }: { stage: Stage }): ReactNode => (
  <ColouredName colour={stageColour(stage)}>{STAGE_LABELS[stage]}</ColouredName>
);

interface StageBarProps {
  /** Shares or means, which add up. Never percentiles. */
  sharesMs: Record<Stage, number | null>;
  /** The time that the full width stands for; by default, the total. */
  scaleMs?: number;
  /** Marks the budget and labels the larger parts. */
  budgetMs?: number;
}

export function StageBar({ sharesMs, scaleMs, budgetMs }: StageBarProps): ReactNode {
  const parts = STAGES.map((stage) => ({ stage, ms: sharesMs[stage] ?? 0 })).filter(({ ms }) => ms > 0);
  const fullMs = Math.max(scaleMs ?? sum(parts.map(({ ms }) => ms)), budgetMs ?? 0, 1);
  const describe = ({ stage, ms }: (typeof parts)[number]): string => `${STAGE_LABELS[stage]} ${formatMs(ms)}`;
  const budgetShare = (budgetMs ?? 0) / fullMs;
  return (
    <div
      role="img"
      aria-label={parts.map(describe).join(", ") || "No wait"}
      className={budgetMs === undefined ? styles.bar : `${styles.bar} ${styles.large}`}
    >
      {parts.map((part) => (
        <span
          key={part.stage}
          title={describe(part)}
          style={{ width: `${(100 * part.ms) / fullMs}%`, background: stageColour(part.stage) }}
        >
          {budgetMs !== undefined && (
            <small>
              {STAGE_LABELS[part.stage]} <span>{formatMs(part.ms)}</span>
            </small>
          )}
        </span>
      ))}
      {budgetMs !== undefined && (
        <i className={styles.budget} style={{ left: `${100 * budgetShare}%` }}>
          <small style={budgetShare > 0.5 ? { right: 6 } : { left: 6 }}>Budget {formatMs(budgetMs)}</small>
        </i>
      )}
    </div>
  );
}
