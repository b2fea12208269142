import type { ReactNode } from "react";
import { sum } from "../../lib/base/collections";
import { formatMs, STAGE_LABELS, stageLabel } from "../../lib/base/wording";
import { STAGES, type Stage } from "../../lib/turns/turn";
import styles from "./stage.module.css";

export const stageColour = (stage: Stage): string => `var(--stage-${stage})`;

export const ColouredName = ({ colour, children }: { colour: string; children: string }): ReactNode => (
  <span className={styles.name}>
    <span className={styles.swatch} style={{ background: colour }} />
    {children}
  </span>
);

interface Naming {
  /** Of the turns whose figure is named. */
  asrIncludesSilence?: boolean;
}

export const StageName = ({ stage, asrIncludesSilence = false }: Naming & { stage: Stage }): ReactNode => (
  <ColouredName colour={stageColour(stage)}>{stageLabel(stage, { asrIncludesSilence })}</ColouredName>
);

/** The legend of the stages that have a part in any of these bars. */
export const stageEntries = (bars: (Record<Stage, number | null> | null)[]): { label: string; colour: string }[] =>
  STAGES.filter((stage) => bars.some((bar) => bar?.[stage])).map((stage) => ({
    label: STAGE_LABELS[stage],
    colour: stageColour(stage),
  }));

interface StageBarProps extends Naming {
  /** Shares or means, which add up. Never percentiles. */
  sharesMs: Record<Stage, number | null>;
  /** The time that the full width stands for; by default, the total. */
  scaleMs?: number;
  /** Makes it large, labels the larger parts, and marks the budget if there is one. */
  budgetMs?: number | null;
}

export function StageBar({ sharesMs, scaleMs, budgetMs, asrIncludesSilence = false }: StageBarProps): ReactNode {
  const label = (stage: Stage): string => stageLabel(stage, { asrIncludesSilence });
  const parts = STAGES.map((stage) => ({ stage, ms: sharesMs[stage] ?? 0 })).filter(({ ms }) => ms > 0);
  const fullMs = Math.max(scaleMs ?? sum(parts.map(({ ms }) => ms)), budgetMs ?? 0, 1);
  const describe = ({ stage, ms }: (typeof parts)[number]): string => `${label(stage)} ${formatMs(ms)}`;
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
              {label(part.stage)} <span>{formatMs(part.ms)}</span>
            </small>
          )}
        </span>
      ))}
      {typeof budgetMs === "number" && (
        <i className={styles.budget} style={{ left: `${100 * budgetShare}%` }}>
          <small style={budgetShare > 0.5 ? { right: 6 } : { left: 6 }}>Budget {formatMs(budgetMs)}</small>
        </i>
      )}
    </div>
  );
}
